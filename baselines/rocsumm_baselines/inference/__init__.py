"""Using a model once it is trained: loading, exporting, and choosing what it summarizes."""
