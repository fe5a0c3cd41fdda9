"""Guess what a column holds from its name, or from one of its values."""

import re
from functools import lru_cache

_SUMMARY_WORDS = frozenset("summary summaries summ".split())
_PREDICTION_WORDS = frozenset(
    "candidate completion decoded gen generated generation hyp hypo hypothesis output outputs "
    "pred predict predicted prediction predictions preds response".split()
)
_REFERENCE_WORDS = frozenset(
    "abstract gold golden ground highlights human label labels ref reference references refs "
    "target targets tgt true truth".split()
)
_SOURCE_WORDS = frozenset(
    "article dialogue doc document input prompt source src story text texts".split()
)
_TEXT_WORDS = _SUMMARY_WORDS | _PREDICTION_WORDS | _REFERENCE_WORDS | _SOURCE_WORDS
_METADATA_WORDS = frozenset(
    "at count date dir file full id ids len length name path prompt raw score time tokens type "
    "words".split()
)
"""Words that mark a column as not the summary itself, as in `summary_length` or `raw_output`."""

_NAME = re.compile(r"[\w #()/%:.+-]{0,60}(?<![.:])")  # short, and does not end like a sentence
_MAX_WORDS_IN_NAME = 4


@lru_cache(maxsize=1024)
def _words(name: str) -> tuple[str, ...]:
    """Split a name in snake_case or camelCase into lower-case words."""
    return tuple(word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name))


def could_be_name(cell: str) -> bool:
    """Whether a cell is short and plain enough to be a column's name."""
    return _NAME.fullmatch(cell) is not None and len(cell.split()) <= _MAX_WORDS_IN_NAME


def names_text_column(cell: str) -> bool:
    """Whether a cell is a name that ends in a word such as `summary`, `target` or `article`."""
    if not could_be_name(cell):
        return False
    words = _words(cell)
    return bool(words) and words[-1] in _TEXT_WORDS


def suggests_prediction(name: str) -> bool:
    """Whether a column's name suggests a model's summaries, as `bart_output` does."""
    words = set(_words(name))
    if words & (_REFERENCE_WORDS | _METADATA_WORDS):
        return False
    return bool(words & (_SUMMARY_WORDS | _PREDICTION_WORDS))


def suggests_reference(name: str) -> bool:
    """Whether a column's name suggests references, as `gold_summary` does."""
    words = set(_words(name))
    if words & (_PREDICTION_WORDS | _METADATA_WORDS):
        return False
    return bool(words & _REFERENCE_WORDS)


def is_prose(value: object) -> bool:
    """Whether a value is a text of several words, or a list that starts with one."""
    first = value[0] if isinstance(value, list | tuple) and value else value
    return isinstance(first, str) and " " in first.strip()
