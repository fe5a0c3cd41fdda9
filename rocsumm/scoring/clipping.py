"""ROCSumm scores the first sentence of a prediction, up to a number of words."""

import re

_END = re.compile(r"[.?!]")


def first_sentence(text: str) -> str:
    """Up to the first `.`, `?` or `!`, even in "Mr." or "3.5": the published scores cut there."""
    end = _END.search(text)
    return text[: end.end()] if end else text


def clip(text: str, words: int | None) -> str:
    if words is None:
        return text
    return " ".join(first_sentence(text).split(maxsplit=words)[:words])
