"""Length as the SummAE paper counts it, on unclipped text."""

import re
from collections.abc import Sequence

import numpy as np

from rocsumm.stats.intervals import Floats
from rocsumm.tokens import spaced

WORD = re.compile(r"\w+")


def word_count(text: str) -> int:
    if text.isascii():  # the same count, four times as fast
        return len(spaced(text.replace("_", "a")).split())
    return len(WORD.findall(text))


def sentence_count(text: str) -> int:
    return text.count(".") + text.count("?") + text.count("!")


def lengths_of(texts: Sequence[str]) -> Floats:
    """(text, words and sentences)"""
    return np.array([(word_count(text), sentence_count(text)) for text in texts], np.float64)
