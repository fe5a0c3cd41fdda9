"""Count how often text around the answer, such as reasoning, was removed from predictions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os.path import commonprefix

from rocsumm.errors import count, quote
from rocsumm.text.answers.extract import VERSION, Answer

_QUOTED = 70  # how many characters of a text the report quotes


@dataclass(frozen=True)
class Extracted:
    """How many predictions had text around the answer removed, with one example.

    The removed text, such as reasoning or a preamble, is called wrapping.
    """

    rows: int = 0
    """How many predictions had text around the answer removed."""
    kinds: Mapping[str, int] = field(default_factory=dict)
    """For each kind of removed text, such as "reasoning", how many predictions had it."""
    example: Mapping[str, str] | None = None
    """The `id`, `raw` output and extracted `summary` of the first prediction that was changed."""
    version: int = VERSION
    """The version of the rules that found the answers."""

    @classmethod
    def of(cls, answers: Mapping[str, Answer]) -> "Extracted":
        """Count what was removed from these answers, which are given by id."""
        changed = {id: answer for id, answer in answers.items() if answer.removed}
        kinds = Counter(kind for answer in changed.values() for kind in answer.removed)
        example = None
        if changed:
            id, first = next(iter(changed.items()))
            example = {"id": id, "raw": first.raw, "summary": first.text}
        return cls(len(changed), dict(kinds.most_common()), example)

    @classmethod
    def joined(cls, seeds: Sequence["Extracted"]) -> "Extracted":
        """Add up the counts of a system's seeds."""
        kinds: Counter[str] = Counter()
        for seed in seeds:
            kinds.update(seed.kinds)
        return cls(
            rows=sum(seed.rows for seed in seeds),
            kinds=dict(kinds.most_common()),
            example=next((seed.example for seed in seeds if seed.example), None),
            version=min(seed.version for seed in seeds),
        )

    @property
    def signature(self) -> str:
        """The suffix, such as `|answers:2`, that a signature gets if extraction changed any text.

        Results that were stored under version 1 of the extraction rules have no suffix.
        """
        return f"|answers:{self.version}" if self.rows and self.version > 1 else ""

    def notes(self) -> list[str]:
        """Lines that tell the user what was removed: the counts, then an example. May be empty."""
        if not self.rows:
            return []
        kinds = ", ".join(f"{kind} {rows:,}" for kind, rows in self.kinds.items())
        notes = [f"Extracted: the answer of {count(self.rows, 'prediction')} ({kinds})"]
        if self.example:
            change = _change(self.example["raw"], self.example["summary"])
            notes.append(f"For example, in {quote(self.example['id'])}, {change}")
        return notes


def _change(raw: str, answer: str) -> str:
    """Describe how `answer` differs from `raw`, by quoting what was cut from each end.

    If the answer is not a substring of `raw`, as after decoding JSON escapes, quote both texts
    where they first differ.
    """
    if not answer:
        return f"all was cut: {quote(raw, _QUOTED)}"
    if answer not in raw:
        first_difference = len(commonprefix([raw, answer]))  # noqa: RUF071
        start = max(0, first_difference - _QUOTED // 3)
        return f"{quote(raw[start:], _QUOTED)} was read as {quote(answer[start:], _QUOTED)}"
    before, _, after = (part.strip() for part in raw.rpartition(answer))
    cuts = [
        f"{quote(piece, _QUOTED)} was cut from the {end}"
        for piece, end in ((before, "start"), (after, "end"))
        if piece
    ]
    return ", and ".join(cuts)
