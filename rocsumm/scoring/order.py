"""Notice predictions without ids that have slipped against their documents."""

from collections.abc import Sequence

import numpy as np

from rocsumm.documents import Split
from rocsumm.scoring.rouge import Floats
from rocsumm.tokens import tokens

_WINDOW = 8
_ADVICE = "Give each prediction its id, or check the order against `rocsumm data export`."


def order_warning(texts: Sequence[str], split: Split) -> str:
    if len(texts) < 3:
        return ""
    predicted = [set(tokens(text)) for text in texts]
    expected = [set(tokens(" ".join(example.references))) for example in split.examples]

    def overlap(shift: int) -> Floats:
        others = expected[shift:] + expected[:shift]
        return np.array(
            [len(a & b) / max(len(a), 1) for a, b in zip(predicted, others, strict=True)]
        )

    own, window = overlap(0), min(_WINDOW, len(texts) - 1)
    neighbours = {shift: overlap(shift) for shift in (1, -1, 2, -2)}
    for shift, other in neighbours.items():
        # A lost line shifts only what follows it, so look for a stretch and not at the mean.
        gains = np.lib.stride_tricks.sliding_window_view(other - own, window)
        slipped = (gains > 0).all(axis=1) & (np.median(gains, axis=1) > 0.25)
        if slipped.any():
            return (
                f"The predictions look shifted by {'a line' if abs(shift) == 1 else 'two lines'} "
                f"from about line {slipped.argmax() + 1}: they match the document "
                f"{'after' if shift > 0 else 'before'} their own. {_ADVICE}"
            )
    # Documents that are much alike all match well, so the mean is not enough.
    wins, losses = (own > neighbours[1]).sum(), (own < neighbours[1]).sum()
    if len(texts) >= 20 and 0 < own.mean() < 1.25 * neighbours[1].mean() and wins < 3 * losses:
        return (
            "The predictions match their own documents no better than any other, so they may be "
            f"out of order, or for another split. {_ADVICE}"
        )
    return ""
