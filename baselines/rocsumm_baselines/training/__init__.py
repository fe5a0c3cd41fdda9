"""The training loop of all the PyTorch models. `ranker.py` trains the sentence ranker."""
