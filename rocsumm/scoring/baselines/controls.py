"""Controls: rules that write no summary and still score well on ROCSumm.

They show how much ROUGE recall can be had by gaming the protocol, and so what a system must beat.
"""

import re
from collections.abc import Sequence

from rocsumm.metrics.length import WORD
from rocsumm.tasks.documents import Document
from rocsumm.text.tokens import ASCII

_WORD_LIMIT = 20  # ROCSumm scores only this many words
# The most frequent function words in the validation split's references.
_FUNCTION_WORDS = "a and to the was his her of for he in on had she it after but i with"


def first_20_words(story: Document) -> str:
    """The story's first 20 words without `.`, `?` or `!`, so that all count as one sentence."""
    return " ".join(_without_stops(story.text).split()[:_WORD_LIMIT])


def first_and_last(story: Document) -> str:
    """The story's first and last sentences, joined into one."""
    return f"{_without_stops(story.sentences[0])} and {story.sentences[-1]}"


def common_words(story: Document) -> str:
    """The story's first word, which is often a name, and then the commonest function words."""
    first_word = _without_stops(story.text).split()[:1]
    return " ".join([*first_word, _FUNCTION_WORDS])


def distinct_words(story: Document) -> str:
    """The story's first 20 distinct words, taking its sentences in the order 1, 5, 2, 4, 3."""
    text = " ".join([*story.sentences[:1], *_from_both_ends(story.sentences[1:])])
    words = list(dict.fromkeys(ASCII.tokens(text)))
    return " ".join(words[:_WORD_LIMIT])


def hyphenated_story(story: Document) -> str:
    """The whole story joined by hyphens: one word for the word limit, but many for ROUGE."""
    return "-".join(WORD.findall(story.text))


CONTROLS = {
    first_20_words: "The first 20 words, with no stops.",
    first_and_last: "The first sentence “and” the last.",
    common_words: "The first word, and 19 stock words.",
    distinct_words: "20 different words of the story.",
    hyphenated_story: "The story as one hyphenated word.",
}
"""Each rule that games the score, with the description that the leaderboard shows."""


def _without_stops(text: str) -> str:
    return re.sub(r"[.?!]", "", text)


def _from_both_ends(sentences: Sequence[str]) -> list[str]:
    """Reorder sentences as the last, the first, the last but one, and so on."""
    order = []
    for from_end, from_start in zip(reversed(sentences), sentences, strict=True):
        order += [from_end, from_start]
    return order[: len(sentences)]
