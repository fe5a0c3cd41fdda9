"""Use a model: load a trained one, write predictions and how they were made, or export it."""
