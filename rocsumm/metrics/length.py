"""Length as the SummAE paper counts it, on unclipped text."""

import re
from collections.abc import Sequence

import numpy as np

from rocsumm.metrics.metric import Metric, Scores
from rocsumm.stats.intervals import Floats

WORD = re.compile(r"\w+")
_WORD_OR_SPACE = bytes(ord("w" if WORD.match(chr(byte)) else " ") for byte in range(256))


def word_count(text: str) -> int:
    if text.isascii():  # the same count, many times as fast
        return (b" " + text.encode().translate(_WORD_OR_SPACE)).count(b" w")
    return len(WORD.findall(text))


def sentence_count(text: str) -> int:
    return text.count(".") + text.count("?") + text.count("!")


def lengths_of(texts: Sequence[str]) -> Floats:
    """(text, words and sentences)"""
    return np.array([(word_count(text), sentence_count(text)) for text in texts], np.float64)


class Length(Metric):
    """The length of the scored text, for intervals and paired tests on it."""

    name = "length"
    columns = ("words", "sentences")
    higher_is_better = None
    needs_references = False

    def label(self, column: str) -> str:
        return f"{column.capitalize()} scored"

    def score(self, *, predictions: Sequence[str], **texts: object) -> Scores:
        return dict(zip(self.columns, lengths_of(predictions).T, strict=True))
