"""Tokenizers, and texts as batches of token ids."""
