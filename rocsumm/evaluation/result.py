"""Per-example scores with their diagnostics. Every reported figure derives from these."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from rocsumm.evaluation.audit import FLAGS
from rocsumm.extraction.report import Extracted
from rocsumm.metrics.length import word_count
from rocsumm.metrics.metric import Column
from rocsumm.metrics.novelty import Novelty, novelty_json
from rocsumm.metrics.rouge import MEASURE_LABELS, label
from rocsumm.reporting.formatting import count
from rocsumm.reporting.tables import Cell, Table, as_html, interval_cell
from rocsumm.stats.intervals import Floats, bootstrap_intervals
from rocsumm.tasks import TASKS, Protocol
from rocsumm.tasks.protocol import MEASURES, find_column

if TYPE_CHECKING:
    import pandas

FORMAT = 1
AS_GIVEN = "|text:as-given"
T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Scores are percentages. Metrics are named like `rouge1.recall`."""

    task: str
    split: str
    signature: str
    protocol: Protocol
    ids: tuple[str, ...]
    predictions: tuple[str, ...]
    clipped: tuple[str, ...]
    """The part of each prediction that was scored."""
    values: Floats  # (document, metric)
    lengths: Floats  # (document, words and sentences)
    novelty: Novelty | None = None
    clipped_novelty: Novelty | None = None
    flags: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    columns: tuple[str, ...] = field(default=(), kw_only=True)
    """The name of each column of `values`. By default, the protocol's metrics."""
    added: Mapping[str, Column] = field(default_factory=dict, kw_only=True)
    """The columns of other metrics than ROUGE."""
    raw: tuple[str, ...] = field(default=(), kw_only=True)
    """Each prediction as it was given. By default, `predictions`."""
    extracted: Extracted = field(default_factory=Extracted, kw_only=True)

    def __post_init__(self) -> None:
        vars(self)["columns"] = self.columns or self.protocol.metrics
        vars(self)["raw"] = self.raw or self.predictions

    @property
    def n(self) -> int:
        return len(self.ids)

    @cached_property
    def by_id(self) -> list[int]:
        """Row numbers in the order of their ids. Statistics use it to ignore a copy's order."""
        return sorted(range(self.n), key=self.ids.__getitem__)

    def label(self, metric: str, short: bool = False) -> str:
        """A column's heading."""
        name = self.columns[self._column(metric)]
        return self.added[name].label if name in self.added else label(name, short)

    def per_example(self, metric: str) -> Floats:
        """One metric for each of `ids`."""
        return self.values[:, self._column(metric)]

    def score(self, metric: str) -> float:
        return float(self._means[self._column(metric)])

    def interval(self, metric: str) -> tuple[float, float]:
        """The seeded 95% bootstrap interval over documents."""
        low, high = self._intervals[self._column(metric)].tolist()
        return low, high

    @property
    def scores(self) -> dict[str, dict[str, float]]:
        return nested(self.columns, self._means.tolist())

    @property
    def intervals(self) -> dict[str, dict[str, list[float]]]:
        return nested(self.columns, self._intervals.tolist())

    @property
    def metric_signatures(self) -> dict[str, str]:
        """For each metric but ROUGE, which `signature` covers."""
        return {name.partition(".")[0]: column.signature for name, column in self.added.items()}

    @property
    def length(self) -> dict[str, float]:
        words, sentences = self.lengths[self.by_id].mean(axis=0).tolist()
        return {"words": words, "sentences": sentences}

    def to_dict(self) -> dict[str, Any]:
        """What `rocsumm evaluate --json` prints."""
        novelties = {"novelty": self.novelty}
        if self.protocol.clip_words:
            novelties["clipped_novelty"] = self.clipped_novelty
        added = {
            "metric_signatures": self.metric_signatures,
            "added": {name: asdict(column) for name, column in self.added.items()},
        }
        return {
            "format": FORMAT,
            "task": self.task,
            "split": self.split,
            "n": self.n,
            "signature": self.signature,
            **(added if self.added else {}),
            "scores": self.scores,
            "intervals": self.intervals,
            "length": self.length,
            **{name: novelty_json(shares) for name, shares in novelties.items()},
            "extracted": asdict(self.extracted),
            "flags": list(self.flags),
            "warnings": list(self.warnings),
        }

    def to_rows(self) -> list[dict[str, Any]]:
        """One flat record for each example."""
        names = (*self.columns, "words", "sentences")
        numbers = np.hstack([self.values, self.lengths]).tolist()
        return [
            {"id": id, "summary": text, "clipped": clipped}
            | dict(zip(names, row, strict=True))
            | {"raw": raw}
            for id, text, clipped, row, raw in zip(
                self.ids, self.predictions, self.clipped, numbers, self.raw, strict=True
            )
        ]

    def to_frame(self) -> "pandas.DataFrame":
        """`to_rows` as a DataFrame."""
        import pandas

        return pandas.DataFrame(self.to_rows())

    def __repr__(self) -> str:
        headline = ", ".join(f"{name}={self.score(name):.2f}" for name in self.protocol.headline)
        flags = f", flags={list(self.flags)}" if self.flags else ""
        warnings = f", warnings={len(self.warnings)}" if self.warnings else ""
        return f"Result({self.task} {self.split}, n={self.n}, {headline}{flags}{warnings})"

    def _repr_html_(self) -> str:
        """For notebooks: the table of `rocsumm evaluate`."""
        return as_html(result_table(self))

    @cached_property
    def _means(self) -> Floats:
        means: Floats = self.values[self.by_id].mean(axis=0)
        return means

    @cached_property
    def _intervals(self) -> Floats:
        return bootstrap_intervals(self.values[self.by_id])

    def _column(self, metric: str) -> int:
        return self.columns.index(find_column(metric, self.columns))


def nested(columns: Iterable[str], values: Iterable[T]) -> dict[str, dict[str, T]]:
    """`rouge1.recall` goes under `["rouge1"]["recall"]`."""
    groups: dict[str, dict[str, T]] = {}
    for column, value in zip(columns, values, strict=True):
        group, measure = column.split(".")
        groups.setdefault(group, {})[measure] = value
    return groups


def signature_notes(result: Result) -> list[str]:
    return [f"Signature: {one}" for one in (result.signature, *result.metric_signatures.values())]


def heading(result: Result) -> str:
    if result.split == "custom":
        return f"Your references, by the {result.task} protocol: {count(result.n, 'document')}"
    title = TASKS[result.task].title if result.task in TASKS else result.task
    return f"{title} {result.split}: {count(result.n, 'document')}"


def shown_novelty(result: Result) -> Novelty | None:
    """The novelty of the scored text. Words after the clip would change it at no cost."""
    return result.clipped_novelty if result.protocol.clip_words else result.novelty


def shown_metrics(result: Result) -> tuple[str, ...]:
    """The headline, and always an F1 beside it, since recall alone is easy to game."""
    return tuple(dict.fromkeys((*result.protocol.headline, "rouge1.f1", *result.added)))


def result_table(result: Result) -> Table:
    measure = result.protocol.headline[0].split(".")[1]
    others = [other for other in MEASURES if other != measure]
    rows: list[list[Cell]] = [
        [
            label(variant),
            result.score(f"{variant}.{measure}"),
            interval_cell(result.interval(f"{variant}.{measure}")),
            *(result.score(f"{variant}.{other}") for other in others),
        ]
        for variant in result.protocol.variants
    ]
    rows += [
        [column.label, result.score(name), interval_cell(result.interval(name)), None, None]
        for name, column in result.added.items()
    ]
    headline = ", ".join(f"{label(m)} {result.score(m):.2f}" for m in result.protocol.headline)
    notes = [
        f"Headline: {headline}",
        "Length: {words:.2f} words, {sentences:.2f} sentences".format(**result.length),
    ]
    notes += result.extracted.notes()
    pairs = zip(result.predictions, result.clipped, strict=True)
    if cut := sum(text != kept and text.split() != kept.split() for text, kept in pairs):
        words = sum(word_count(text, result.protocol) for text in result.clipped) / result.n
        notes.append(f"Clipped: {cut:,} of {result.n:,}, so {words:.2f} words were scored")
    if shares := shown_novelty(result):
        cells = ("-" if shares[n] is None else f"{shares[n]:.2f}" for n in (1, 2, 3, 4))
        notes.append(f"Novel 1- to 4-grams (%): {' / '.join(cells)}")
    notes += [f"Flag {flag}: {FLAGS[flag]}" for flag in result.flags] or ["Flags: none"]
    notes += [f"Warning: {text}" for text in result.warnings]
    names = [MEASURE_LABELS[name].capitalize() for name in (measure, *others)]
    return Table(
        [
            "Metric",
            f"{names[0]} or score" if result.added else names[0],
            "95% interval",
            *names[1:],
        ],
        rows,
        heading(result),
        [*notes, *signature_notes(result)],
    )
