"""Read the files that users bring, whatever saved them."""
