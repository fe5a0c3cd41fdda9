"""The account of what was taken off a file's predictions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rocsumm.extraction.answers import Answer
from rocsumm.reporting.formatting import quote


@dataclass(frozen=True)
class Extracted:
    rows: int = 0
    """How many predictions changed."""
    kinds: Mapping[str, int] = field(default_factory=dict)
    """How many had each kind of wrapping."""
    example: Mapping[str, str] | None = None
    """The `id`, `raw` and `summary` of the first."""

    @classmethod
    def of(cls, raw: Mapping[str, str], answers: Sequence[Answer]) -> "Extracted":
        changed = [(id, one) for id, one in zip(raw, answers, strict=True) if one.kinds]
        kinds = Counter(kind for _, answer in changed for kind in answer.kinds)
        examples = ({"id": id, "raw": raw[id], "summary": answer.text} for id, answer in changed)
        return cls(len(changed), dict(kinds.most_common()), next(examples, None))

    @classmethod
    def joined(cls, seeds: Sequence["Extracted"]) -> "Extracted":
        kinds = sum((Counter(one.kinds) for one in seeds), Counter[str]())
        example = next((one.example for one in seeds if one.example), None)
        return cls(sum(one.rows for one in seeds), dict(kinds.most_common()), example)

    def notes(self) -> list[str]:
        if not self.rows:
            return []
        kinds = ", ".join(f"{kind} {rows:,}" for kind, rows in self.kinds.items())
        notes = [f"Extracted: the answer of {self.rows:,} ({kinds})"]
        if example := self.example:
            raw, summary = (quote(example[key], 70) for key in ("raw", "summary"))
            notes.append(f"For example, {raw} was scored as {summary}")
        return notes
