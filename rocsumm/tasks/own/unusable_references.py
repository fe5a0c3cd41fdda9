"""Refuse or leave out unusable references: those that are empty, or have no letter or digit.

No prediction could match such a reference, so keeping it would lower every score unnoticed.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rocsumm.errors import InputError, count, first_few, quote
from rocsumm.tasks.documents import Example, Split

_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


@dataclass(frozen=True)
class UnusableReference:
    """A reference that is empty or has no letter or digit. `str` gives the error message for it."""

    place: str
    """The file and line where the reference is."""
    text: str = ""

    def __str__(self) -> str:
        if self.text:
            fault = f"the reference {quote(self.text)} has no letter or digit"
        else:
            fault = "a reference is empty"
        return f"{self.place}: {fault}, so nothing could match it"


def has_letter_or_digit(text: str) -> bool:
    """Whether a text has a letter or a digit of any script, whichever tokenizer will score it."""
    return _LETTER_OR_DIGIT.search(text) is not None


def leave_out_unusable(
    split: Split, unusable: Mapping[str, Sequence[UnusableReference]], *, allowed: bool
) -> Split:
    """Remove the references that have no letter or digit, and the documents that then have none.

    `unusable` lists those references by their document's id. Unless `allowed`, the first of them is
    an error instead.
    """
    if not unusable:
        return split
    first = next(iter(unusable.values()))[0]
    kept: dict[str, Example] = {}
    for example in split.examples:
        references = tuple(filter(has_letter_or_digit, example.references))
        if references:
            kept[example.id] = replace(example, references=references)
    if not kept:
        raise InputError(str(first), "So no document has a reference.")
    if not allowed:
        raise InputError(f"{first}. To leave such references out, give --allow-missing")
    left_out = tuple(id for id in split.ids if id not in kept)
    warnings = list(split.warnings)
    if left_out:
        warnings.append(
            f"Left out {count(len(left_out), 'document')} of {len(split.ids):,} with no reference: "
            f"{first_few([unusable[id][0].place for id in left_out])}."
        )
    places = []
    for id in unusable:
        if id in kept:
            places += [reference.place for reference in unusable[id]]
    if places:
        warnings.append(
            f"Left out {count(len(places), 'reference')} with no letter or digit, where a document "
            f"has others: {first_few(places)}."
        )
    return replace(
        split,
        examples=tuple(kept.values()),
        warnings=tuple(warnings),
        ignored_ids=left_out,
        row_ids=split.ids,
    )
