"""The training loop, and what it learns from and validates on."""
