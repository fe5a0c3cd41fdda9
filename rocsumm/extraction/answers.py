"""Take everything off a model's output but its summary. Text with no wrapping stays as it is."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rocsumm.documents import Example
from rocsumm.extraction import layout, phrases
from rocsumm.extraction.markers import without_markers
from rocsumm.extraction.objects import object_text
from rocsumm.extraction.reasoning import tagged_answer, without_reasoning

_MOST_LAYERS = 30  # so that the time stays linear in a text that is nothing but wrapping
_SHORTEST_ECHO = 40
# Without a sign of markup, only the steps `_IN_PROSE` can find anything.
_MARKUP = re.compile(r"[<\[{*#=\\@\x1b\u25c1\u2581\u0120]")
_MARKED_LINE = re.compile(r"\n[\W\d_]")
_PREAMBLE, _LABEL, _NOTE, _OFFER = map(
    re.compile, (phrases.PREAMBLE, phrases.LABEL, phrases.NOTE, phrases.OFFER)
)
# Up to a colon. One word before it is more likely a speaker, unless the line ends there.
_OPENING = re.compile(
    r"[^:\uff1a\n]{1,200}+[:\uff1a]\**+(?= *\n)|[^:\n ]++ [^:\n]{1,100}+:\**+(?= )"
)


class Answer(NamedTuple):
    text: str
    kinds: tuple[str, ...] = ()
    """Of the wrapping that was taken off."""


@dataclass(frozen=True)
class Habits:
    """What many rows of one file share, and so is no part of any summary, in any language."""

    openings: frozenset[str] = frozenset()
    closings: frozenset[str] = frozenset()
    cued: bool = False
    """Whether nearly every row is a long text, a label such as "Summary:", and a shorter text."""

    @classmethod
    def of(cls, texts: Sequence[str], examples: Sequence[Example]) -> "Habits":
        def shared(parts: Iterator[str]) -> frozenset[str]:
            least = max(3, len(texts) / 10)
            return frozenset(part for part, times in Counter(parts).items() if times >= least)

        labelled = (text for text in texts if ":" in text or "\uff1a" in text)
        openings = shared(found[0] for found in map(_OPENING.match, labelled) if found)
        if openings:  # but not one that people write too, such as "Reason for visit:"
            references = (text for example in examples for text in example.references)
            openings -= {found[0] for found in map(_OPENING.match, references) if found}
        sample = texts[:: 1 + len(texts) // 50]
        cues = ((re.search(phrases.CUE, text), text) for text in sample if ":" in text)
        cued = sum(bool(cue and 2 * cue.start() > len(text)) for cue, text in cues)
        return cls(
            openings,
            shared(text.rpartition("\n\n")[2] for text in texts if "\n\n" in text),
            cued >= max(3, 0.8 * len(sample)),
        )


_NO_HABITS = Habits()


def extract_answers(texts: Sequence[str], examples: Sequence[Example]) -> Iterator[Answer]:
    """Extract the answer of each row of one file."""
    habits = Habits.of(texts, examples)
    for text, example in zip(texts, examples, strict=True):
        yield extract_answer(text, example.text, example.references, habits)


def extract_answer(
    text: str, source: str = "", references: Sequence[str] = (), habits: Habits = _NO_HABITS
) -> Answer:
    """Take off the wrapping, but nothing that the source or a reference has too."""
    if text in references:
        return Answer(text)
    peeler = _Peeler(source, references, habits)
    kinds: list[str] = []
    while len(kinds) < _MOST_LAYERS and (peeled := peeler.peel(text)):
        kind, text = peeled
        kinds.append(kind)
    return Answer(text, tuple(dict.fromkeys(kinds)))


@dataclass
class _Peeler:
    source: str
    references: Sequence[str]
    habits: Habits
    echoed: bool = False

    def peel(self, text: str) -> tuple[str, str] | None:
        """The outermost wrapping's kind, and what it holds."""
        marked = _MARKUP.search(text) or _MARKED_LINE.search(f"\n{text}")
        untagged = ":" in text or "```" in text or "assistantfinal" in text or "Thinking." in text
        for kind, step in _STEPS if marked or untagged else _IN_PROSE:
            if (inner := step(self, text)) != text:
                return kind, inner.strip()
        return None

    def is_content(self, piece: str) -> bool:
        piece = piece.strip()
        return piece in self.source or any(piece in text for text in self.references)

    def without_echo(self, text: str) -> str:
        rest = self._after_source(text) or self._after_cue(text) or self._after_turn(text)
        self.echoed |= bool(rest)
        return rest or text

    def _after_source(self, text: str) -> str:
        """What follows an echo of the whole source. Empty for an extract of all of it."""
        if not _SHORTEST_ECHO < len(self.source) < 1.1 * len(text):
            return ""
        source, whole = "".join(self.source.split()), "".join(text.split())
        if (start := whole.find(source)) < 0:
            return ""
        rest = re.sub(rf"\A(?:\s*+\S){{{start + len(source)}}}", "", text)
        cue = re.search(phrases.CUE, f"\n{rest}"[:300])
        rest = rest[max(cue.start() - 1, 0) :] if cue else rest
        return rest if re.search(r"\w", rest) else ""

    def _after_cue(self, text: str) -> str:
        """What follows an echoed prompt whose source was cut short, or is unknown."""
        if ":" not in text and "\uff1a" not in text and "TL;DR" not in text:
            return ""
        quotes = len(self.source) > _SHORTEST_ECHO and self.source[:_SHORTEST_ECHO] in text
        opening = text.partition("\n\n")[0][:300]
        prompted = (self.habits.cued and not self.echoed) or re.search(phrases.INSTRUCTION, opening)
        if prompted or quotes:
            after = text.index(self.source[:_SHORTEST_ECHO]) if quotes else 0
            cue = re.compile(phrases.CUE).search(text, after + _SHORTEST_ECHO)
            if cue and not self.is_content(cue[0]):
                echo = prompted or self._is_cut_source(text[after : cue.start()])
                return text[cue.start() :] if echo else ""
        return ""

    def _is_cut_source(self, text: str) -> bool:
        """Whether it is the source's start and little else. A summary may begin that way too."""
        own, source = "".join(text.split()), "".join(self.source.split())
        asks = re.search(phrases.INSTRUCTION, text.rstrip().rpartition("\n")[2][:300])
        return bool(asks) or source.startswith(own[: len(own) * 4 // 5])

    def _after_turn(self, text: str) -> str:
        """The last turn of a chat that was decoded with role names and no special tokens."""
        if not text.startswith(("system\n", "user\n", "assistant\n", "model\n")):
            return ""
        _, *turns = re.split(r"assistant\n|(?m:^model\n)", text)
        return turns[-1] if turns else ""

    def without_preamble(self, text: str) -> str:
        found = _OPENING.match(text) if self.habits.openings else None
        if found and found[0] in self.habits.openings and not self.is_content(found[0]):
            return text[found.end() :]
        return self._without_opening(_PREAMBLE, text)

    def without_label(self, text: str) -> str:
        return self._without_opening(_LABEL, text)

    def _without_opening(self, pattern: re.Pattern[str], text: str) -> str:
        if not (found := pattern.match(text)):
            return text
        rest = text[found.end() :]
        # With the words after it, since a source may well say "Sure!" somewhere.
        if self.is_content(text[: found.end() + 12].partition("\n")[0]):
            return text
        return rest if rest.strip() or ":" in found[0] else text

    def without_notes(self, text: str) -> str:
        line = text.rpartition("\n")
        paragraph = text.rpartition("\n\n")
        if (
            paragraph[0]
            and paragraph[2] in self.habits.closings
            and not self.is_content(paragraph[2])
        ):
            return paragraph[0]
        for before, _, end in (line, paragraph):
            if before and _NOTE.match(end) and not self.is_content(end):
                apart = text.endswith(f"\n\n{end}") or re.search(layout.ENDED, before[-9:])
                if apart:
                    return before
        offer = _OFFER.search(text, max(len(line[0]), len(text) - 300))
        return text[: offer.start(1)] if offer and not self.is_content(offer[1]) else text


_STEPS = (
    ("object", lambda _, text: object_text(text)),
    ("reasoning", lambda _, text: without_reasoning(text)),
    ("markers", lambda _, text: tagged_answer(without_markers(text))),
    ("echo", _Peeler.without_echo),
    ("fence", lambda _, text: layout.without_fences(text)),
    ("label", _Peeler.without_label),
    ("preamble", _Peeler.without_preamble),
    ("note", _Peeler.without_notes),
    ("list", lambda peeler, text: layout.without_list_marks(text, peeler.is_content)),
    ("heading", lambda peeler, text: layout.without_headings(text, peeler.is_content)),
)
_IN_PROSE = [step for step in _STEPS if step[0] in ("echo", "label", "preamble", "note")]
