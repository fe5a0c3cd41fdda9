"""What the models that are built on `transformers` share."""
