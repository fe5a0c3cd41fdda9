"""Length as the SummAE paper counts it, on unclipped text."""

import re

WORD = re.compile(r"\w+")


def word_count(text: str) -> int:
    return len(WORD.findall(text))


def sentence_count(text: str) -> int:
    return text.count(".") + text.count("?") + text.count("!")
