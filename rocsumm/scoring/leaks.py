"""Detect summaries that were written with access to the references, even if words are reordered."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import chain

from rocsumm.metrics.rouge import Rouge
from rocsumm.tasks.documents import Split

LEAKED = "leaked_references"
"""The name that `Result.flags` gets if the summaries seem to be written from the references."""
_MOST_SOURCES = 0.05  # a stem in a larger share of the sources is one that any writer would use
_FEWEST_GUESSES = 50  # fewer are too little evidence
_MOST_RIGHT_GUESSES = 0.5  # as a share of all guesses


class LeakCheck:
    """Detects leaked references from a system's "guesses": its rare stems that the source lacks.

    An honest writer's guesses are seldom in another writer's summary. If most of a system's guesses
    are in the references, it has seen them.
    """

    def __init__(self, split: Split, rouge: Rouge) -> None:
        self.split = split
        self._rouge = rouge

    def guesses(self, summaries: Sequence[str]) -> tuple[int, int]:
        """Count the summaries' rare stems that their sources lack: (those in a reference, all).

        `summaries` has one summary for each document.
        """
        right = 0
        total = 0
        for summary, source_stems, references in zip(
            summaries, self._source_stems, self.split.references, strict=True
        ):
            guessed = (self._stems(summary) - self._common_stems).difference(source_stems)
            if guessed:
                right += len(guessed & self._stems(" ".join(references)))
                total += len(guessed)
        return right, total

    def is_leaked(self, summaries: Sequence[str]) -> bool:
        """Whether most of the summaries' rare stems that the sources lack are in the references.

        It is False if there are too few of those stems to tell.
        """
        right, total = self.guesses(summaries)
        return total >= _FEWEST_GUESSES and right > _MOST_RIGHT_GUESSES * total

    @cached_property
    def _source_stems(self) -> list[tuple[str, ...]]:
        """Each source's distinct stems. Tuples take far less memory than sets."""
        return [tuple(self._stems(example.text)) for example in self.split.examples]

    @cached_property
    def _common_stems(self) -> set[str]:
        sources_with = Counter(chain.from_iterable(self._source_stems))
        most = _MOST_SOURCES * len(self._source_stems)
        return {stem for stem, sources in sources_with.items() if sources > most}

    def _stems(self, text: str) -> set[str]:
        return set(map(self._rouge.stem, self._rouge.protocol.tokenizer.tokens(text)))
