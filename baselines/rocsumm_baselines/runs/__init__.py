"""What training keeps on disk: run folders and their checkpoints."""
