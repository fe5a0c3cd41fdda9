"""Fine-tune a pre-trained encoder-decoder, such as BART or T5."""
