"""The reference models. They need the `models` extra; recipes and commands load without it."""
