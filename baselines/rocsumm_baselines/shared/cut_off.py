"""The string type that marks a summary as cut off at the token limit."""


class CutOff(str):
    """A summary that stopped at `decode.max_tokens`, before the model ended it.

    It behaves as any `str`. `inference/predict.py` checks for the type, to record the cut.
    """
