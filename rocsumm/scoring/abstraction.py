"""The figures of `rocsumm novelty`: how much systems and references copy, repeat and make up."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import cycle

from rocsumm.errors import InputError
from rocsumm.metrics.failures import Failures, failures, name_lexicon
from rocsumm.metrics.novelty import Novelty, novelty, novelty_json
from rocsumm.tasks.documents import Split
from rocsumm.text.protocol import Protocol

REFERENCES = "references"
"""The name under which the references are measured, as if they were one more system."""


@dataclass(frozen=True)
class Abstraction:
    """How far one system's summaries depart from their sources."""

    novelty: Novelty
    """For each n, the percentage of the summaries' n-grams that their sources lack."""
    clipped_novelty: Novelty | None
    """The novelty of only the scored part of each summary. None if whole summaries are scored."""
    failures: Failures
    """The percentages of summaries that repeat themselves, or hold what their source lacks."""

    def to_dict(self) -> dict[str, object]:
        """The figures as `rocsumm novelty --json` prints them for one system."""
        return {
            "novelty": novelty_json(self.novelty),
            "clipped_novelty": novelty_json(self.clipped_novelty),
            **asdict(self.failures),
        }


def abstraction(
    systems: Mapping[str, Sequence[str]], split: Split, protocol: Protocol
) -> dict[str, Abstraction]:
    """Measure the novelty and failures of each system, and of the references if there are any.

    `systems` has each system's summaries in the order of `split`. With several seeds, one seed's
    summaries follow another's. The references come last in the result, under `REFERENCES`.
    """
    sources = [example.text for example in split.examples]
    if not any(sources):
        raise InputError("novelty needs the sources: add a field `text` to the references")
    reference_pairs = [
        (reference, example.text) for example in split.examples for reference in example.references
    ]
    references = [reference for reference, _ in reference_pairs]
    names = name_lexicon(sorted(sources + references))

    def measure(pairs: Sequence[tuple[str, str]]) -> Abstraction:
        """Measure (summary, source) pairs."""
        clipped_novelty = None
        if protocol.clip_words:
            clipped = [(protocol.clip(summary), source) for summary, source in pairs]
            clipped_novelty = novelty(clipped, protocol.tokenizer)
        whole_novelty = novelty(pairs, protocol.tokenizer) or {}
        return Abstraction(whole_novelty, clipped_novelty, failures(pairs, names, protocol))

    rows = {name: measure(list(zip(texts, cycle(sources)))) for name, texts in systems.items()}
    if reference_pairs:
        rows[REFERENCES] = measure(reference_pairs)
    return rows
