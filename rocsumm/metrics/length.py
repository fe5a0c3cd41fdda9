"""The length of a text in words and sentences.

English is counted as the SummAE paper counts it. Other languages are counted by the protocol's
tokenizer and sentence splitter.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from stringzilla import count, translate

from rocsumm.metrics.metric import Metric, Values
from rocsumm.stats.arrays import Floats
from rocsumm.text.protocol import FULL_LENGTH, Protocol
from rocsumm.text.sentences import RULES, on_one_line
from rocsumm.text.tokens import ASCII

WORD = re.compile(r"\w+")
"""A word, as the SummAE paper counts them: a run of letters, digits and underscores."""
# A table for `translate` that turns each byte of a word into "w", and any other into a space.
_WORD_OR_SPACE = bytes(ord("w" if WORD.match(chr(byte)) else " ") for byte in range(256))


def word_count(text: str, protocol: Protocol) -> int:
    """Count the text's words: runs of word characters, or tokens if the tokenizer is not ASCII."""
    if protocol.tokenizer != ASCII:
        return len(protocol.tokenizer.tokens(text))
    if text.isascii():  # counting the starts of words gives the same, many times as fast
        return int(count(translate(f" {text}".encode(), _WORD_OR_SPACE), b" w"))
    return len(WORD.findall(text))


def sentence_count(text: str, protocol: Protocol) -> int:
    """Count the text's sentences. With the default splitter, this counts each `.`, `?` and `!`."""
    if protocol.splitter != RULES:
        return len(protocol.splitter.split(on_one_line(text)))
    return text.count(".") + text.count("?") + text.count("!")


def lengths_of(texts: Sequence[str], protocol: Protocol) -> Floats:
    """Count each text's words and sentences, as an array of the shape (text, 2)."""
    counts = [(word_count(text, protocol), sentence_count(text, protocol)) for text in texts]
    return np.array(counts, np.float64)


@dataclass(frozen=True)
class Length(Metric):
    """The metric `length`: the words and sentences in the part of each summary that is scored.

    As a `Metric`, length gets confidence intervals and paired tests.
    """

    protocol: Protocol = FULL_LENGTH
    name = "length"
    columns = ("words", "sentences")
    higher_is_better = None
    needs_references = False

    def label(self, column: str) -> str:
        return f"{column.capitalize()} scored"

    def for_protocol(self, protocol: Protocol) -> Metric:
        return Length(protocol)

    def score(self, *, predictions: Sequence[str], **unused: object) -> Values:
        words, sentences = lengths_of(predictions, self.protocol).T
        return {"words": words, "sentences": sentences}
