"""The networks, their losses and their decoding."""
