"""Which of a system's summaries have which kind of failure, for the report of `--html`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rocsumm.llm.replies import CUT_OFF, REFUSED
from rocsumm.metrics.failures import FailureRates, repeats_trigram
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.result import Result

KINDS = {
    "refused": "Refused",
    "cut_off": "Cut off",
    "empty": "Empty",
    "unsupported_names": "Unsupported name",
    "unsupported_numbers": "Unsupported number",
    "repeats": "Repeats itself",
    "wrapped": "Wrapped",
    "clipped": "Clipped",
}
"""Each kind of failure, with its label.

`unsupported` means not in the source. A `wrapped` summary came with other text, such as a preamble,
that was removed. A `clipped` one was shortened by the protocol before scoring.
"""


@dataclass(frozen=True)
class Findings:
    """The failures in one seed's summaries."""

    failed: Mapping[str, frozenset[int]]
    """For each of `KINDS`, the summaries that have that failure, as indices into the split."""
    unsupported: Sequence[Sequence[str]]
    """For each summary, its names and numbers that the source lacks."""

    @classmethod
    def of(cls, result: Result, benchmark: Benchmark) -> "Findings":
        """Find which kinds of failure in `KINDS` each summary has.

        Names and numbers that the source lacks are looked for only if every document has a source.
        """
        lacking: Mapping[str, Sequence[Sequence[str]]] = {}
        if all(benchmark.sources):
            metric = FailureRates(result.protocol)
            lacking = metric.findings(predictions=result.clipped, sources=benchmark.sources)

        failed: dict[str, set[int]] = {kind: set() for kind in KINDS}
        unsupported = []
        for row in range(result.n):
            kinds = _kinds_in_text(result, row) + [kind for kind in lacking if lacking[kind][row]]
            for kind in kinds:
                failed[kind].add(row)
            unsupported.append([text for texts in lacking.values() for text in texts[row]])
        return cls({kind: frozenset(rows) for kind, rows in failed.items()}, unsupported)


def _kinds_in_text(result: Result, row: int) -> list[str]:
    """List one summary's failures, among the `KINDS` that can be detected without its source."""
    ending = result.endings.get(result.ids[row])
    answer = result.predictions[row]
    tokens = result.protocol.tokenizer.tokens(result.clipped[row])
    has_kind = {
        "refused": ending == REFUSED,
        "cut_off": ending == CUT_OFF,
        "empty": not tokens,
        "repeats": repeats_trigram(tokens),
        "wrapped": result.raw[row].strip() != answer.strip(),
        "clipped": result.is_clipped(row),
    }
    return [kind for kind in has_kind if has_kind[kind]]
