"""Metrics on pre-trained models. They import PyTorch only for a score that is not cached."""
