"""Rules that write no summary and still score well. They are the mark that a system must beat."""

import re
from collections.abc import Callable

from rocsumm.documents import Document, Split
from rocsumm.scoring.length import WORD
from rocsumm.tokens import tokens

# The most frequent function words in the validation split's references.
FUNCTION_WORDS = "a and to the was his her of for he in on had she it after but i with"


def _without_stops(text: str) -> str:
    return re.sub(r"[.?!]", "", text)


def first_20_words(story: Document) -> str:
    return " ".join(_without_stops(story.text).split()[:20])


def first_and_last(story: Document) -> str:
    return f"{_without_stops(story.sentences[0])} and {story.sentences[-1]}"


def common_words(story: Document) -> str:
    return f"{_without_stops(story.text).split()[0]} {FUNCTION_WORDS}"


def distinct_words(story: Document) -> str:
    text = " ".join(story.sentences[index] for index in (0, 4, 1, 3, 2))
    return " ".join(list(dict.fromkeys(tokens(text)))[:20])


def hyphenated_story(story: Document) -> str:
    return "-".join(WORD.findall(story.text))


CONTROLS: tuple[Callable[[Document], str], ...] = (
    first_20_words,
    first_and_last,
    common_words,
    distinct_words,
    hyphenated_story,
)


def control_systems(split: Split) -> dict[str, list[str]]:
    return {rule.__name__: [rule(e.document) for e in split.examples] for rule in CONTROLS}
