"""The rules that a task is scored by."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from rocsumm.errors import InputError
from rocsumm.reporting.formatting import quote

MEASURES = ("precision", "recall", "f1")
CONVENTIONS = {"rouge-score": "porter", "rouge155": "rouge155"}  # and the stemmer of each
_END = re.compile(r"[.?!]")


@dataclass(frozen=True)
class Protocol:
    """Everything besides the data that decides a score."""

    variants: tuple[str, ...]
    headline: tuple[str, ...]
    clip_words: int | None
    """Score the first sentence, cut to this many words. None scores the whole text."""
    stemmer: str = "porter"
    reference_rule: str = "mean"
    version: int = 1

    @property
    def metrics(self) -> tuple[str, ...]:
        """Names such as `rouge1.recall`, in the order of a result's columns."""
        return tuple(f"{variant}.{measure}" for variant in self.variants for measure in MEASURES)

    @property
    def signature(self) -> str:
        """Its part of a result's signature. The rest of it is ROUGE's."""
        clipping = f"sentence+{self.clip_words}w" if self.clip_words else "none"
        return f"protocol:{self.version}|clip:{clipping}"

    def by_convention(self, name: str) -> "Protocol":
        if name not in CONVENTIONS:
            raise InputError(f"no convention {quote(name)}; choose from {', '.join(CONVENTIONS)}")
        return replace(self, stemmer=CONVENTIONS[name])

    def metric(self, name: str) -> str:
        """The proper spelling of a metric that a user typed."""
        return find_column(name, self.metrics)

    def clip(self, text: str) -> str:
        """The part of a prediction that is scored."""
        if (words := self.clip_words) is None:
            return text
        return " ".join(first_sentence(text).split(maxsplit=words)[:words])


ONE_SENTENCE = Protocol(("rouge1", "rouge2", "rougeL"), ("rouge1.recall", "rougeL.recall"), 20)
FULL_LENGTH = Protocol(
    ("rouge1", "rouge2", "rougeLsum"), ("rouge1.f1", "rouge2.f1", "rougeLsum.f1"), None
)


def find_columns(name: str, columns: Collection[str]) -> list[str]:
    """The column that a user typed, or all those of a metric, such as `rouge1`."""
    wanted = name.strip().lower()
    found = [one for one in columns if wanted in (one.lower(), one.lower().partition(".")[0])]
    if not found:
        raise InputError(f"no metric {quote(name)}; choose from {', '.join(columns)}")
    return found


def find_column(name: str, columns: Collection[str]) -> str:
    first, *others = find_columns(name, columns)
    if others:
        raise InputError(f"no metric {quote(name)}; choose from {', '.join([first, *others])}")
    return first


def first_sentence(text: str) -> str:
    """Up to the first `.`, `?` or `!`, even in "Mr." or "3.5": the published scores cut there."""
    end = _END.search(text)
    return text[: end.end()] if end else text
