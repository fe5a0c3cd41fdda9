"""Meta-evaluation: measure how well each metric correlates with people's ratings."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from rocsumm.errors import InputError, count, quote
from rocsumm.metrics.copying import Copying
from rocsumm.metrics.metric import Metric, Values, describe
from rocsumm.metrics.registry import choose_metrics
from rocsumm.metrics.rouge import Rouge, label
from rocsumm.ratings.rated import RatedFields, RatedSummary, read_rated
from rocsumm.report.table import Cell, Formatted, Table, interval_cell
from rocsumm.scoring.pipeline import score_outputs
from rocsumm.scoring.warnings import unscored_warnings
from rocsumm.stats.correlation import Correlation, by_summary, by_system, pooled
from rocsumm.tasks import TaskArgument, get_task
from rocsumm.text.answers.extracted import Extracted
from rocsumm.text.protocol import Protocol

FORMAT = 1
"""The version of the JSON that `meta-evaluate --json` prints."""
LEVELS = {
    "summary": "Summary level: within each document, then averaged over n documents",
    "system": "System level: between the means of n systems",
    "pooled": "Pooled: over all n summaries",
}
"""The levels at which correlations are computed, each with its note under the table."""
Correlations = dict[tuple[str, str, str], Correlation]


@dataclass(frozen=True)
class MetaEvaluation:
    """The correlations between metrics and people's ratings, from `rocsumm.meta_evaluate`."""

    correlations: Correlations
    """Each correlation, under a key such as `("rouge1.f1", "fluency", "summary")`.

    The key is the metric's column, the rating's name, and the level: `summary`, `system` or
    `pooled`. The value has `spearman`, `kendall`, `spearman_interval`, `kendall_interval` and `n`.
    """
    labels: dict[str, str]
    """The name that the table shows for each column of a metric."""
    signatures: dict[str, str]
    """Each metric's signature, by the metric's name."""
    warnings: list[str]
    input_note: str = ""
    """A sentence that says which file was read, in which format, and how many summaries it has."""

    def to_dict(self) -> dict[str, Any]:
        """Return what `meta-evaluate --json` prints."""
        rows = [
            {"metric": column, "rating": rating, "level": level, **asdict(correlation)}
            for (column, rating, level), correlation in self.correlations.items()
        ]
        return {
            "format": FORMAT,
            "correlations": rows,
            "metric_signatures": self.signatures,
            "warnings": self.warnings,
        }

    def table(self) -> Table:
        """Return the table that `meta-evaluate` prints. Print it, or `render("latex")` it."""
        rows: list[list[Cell]] = []
        breaks = []  # the rows at which a new level or rating starts
        for (column, rating, level), correlation in self.correlations.items():
            if rows and rows[-1][:2] != [level, rating]:
                breaks.append(len(rows))
            spearman = _cells(correlation.spearman, correlation.spearman_interval)
            kendall = _cells(correlation.kendall, correlation.kendall_interval)
            rows.append([level, rating, self.labels[column], *spearman, *kendall, correlation.n])
        headings = ["Level", "Rating", "Metric"]
        headings += ["Spearman", "95% interval", "Kendall", "95% interval", "n"]
        levels = dict.fromkeys(level for _, _, level in self.correlations)
        notes = [f"{LEVELS[level]}." for level in levels]
        notes += [f"Signature: {signature}" for signature in self.signatures.values()]
        return Table(headings, rows, "Correlation with people", notes, breaks=breaks)


def meta_evaluate_file(
    ratings: object,
    task: TaskArgument,
    metrics: str | Metric | Sequence[str | Metric],
    convention: str,
    engine: str,
    tokenizer: str | None,
    language: str | None,
    encoding: str | None,
    *,
    id_field: str | None,
    system_field: str | None,
    text_field: str | None,
    source_field: str | None,
    reference_field: str | Sequence[str] | None,
    rating_field: str | Sequence[str] | None,
    score_field: str | Sequence[str] | None,
) -> MetaEvaluation:
    """Implement `rocsumm.meta_evaluate`: read the ratings, and correlate metrics with them."""
    fields = RatedFields(
        id=id_field,
        system=system_field,
        text=text_field,
        source=source_field,
        references=_as_tuple(reference_field),
        ratings=_as_tuple(rating_field),
        scores=_as_tuple(score_field),
        encoding=encoding,
    )
    rated, input_note = read_rated(ratings, fields)
    # The references choose the tokenizer. Where there are none, another text stands in for them.
    texts = [row.references or (row.source or row.summary,) for row in rated]
    protocol = get_task(task).protocol_for(texts, tokenizer, language).by_convention(convention)
    return replace(meta_evaluate(rated, protocol, metrics, engine), input_note=input_note)


def meta_evaluate(
    rated: Sequence[RatedSummary],
    protocol: Protocol,
    metrics: str | Metric | Sequence[str | Metric] = (),
    engine: str = "fast",
) -> MetaEvaluation:
    """Score rated summaries, and correlate each column of scores with each rating.

    The columns are ROUGE's in `Protocol.shown`, those of `metrics`, and any scores that came with
    the summaries. If every summary has a source, `copying` is added, to show how well mere copying
    predicts the ratings.
    """
    chosen, asked_columns = _metrics_to_test(metrics, protocol, rated)
    references = [row.references for row in rated]
    warnings = []
    if not all(references):
        warning = _missing_references_warning(rated, chosen)
        chosen = [metric for metric in chosen if not metric.needs_references]
        if not chosen and not any(row.scores for row in rated):
            raise InputError(f"{warning} With no sources either, try --metric fluency")
        warnings.append(warning)
        protocol = protocol.without_references()
    rouge = Rouge(protocol, engine)
    scored = score_outputs(
        [row.summary for row in rated],
        references=references,
        sources=[row.source for row in rated],
        rouge=rouge,
        metrics=[metric.calibrated(references) for metric in chosen],
    )
    computed = scored.columns
    row_names = [f"{row.system} {row.id}" for row in rated]
    extracted = Extracted.of(dict(zip(row_names, scored.answers, strict=True)))
    warnings += extracted.notes()[:1]  # the counts, without the example

    signatures = {}
    labels = {column: label(column) for column in protocol.metrics}
    if protocol.variants:
        signatures["rouge"] = rouge.protocol_on(references).signature + extracted.signature
    for metric in chosen:
        signatures[metric.name] = metric.signature + extracted.signature
        labels |= {name: column.label for name, column in describe(metric).items()}

    shown = [*protocol.shown, *asked_columns]
    scores = {column: computed[column] for column in shown if column in computed}
    for name in sorted({name for row in rated for name in row.scores}):
        scores[f"file.{name}"] = np.array([row.scores.get(name, np.nan) for row in rated])
        labels[f"file.{name}"] = f"{name} (in the file)"
    warnings += unscored_warnings(scores, [row.id for row in rated])

    correlations = _correlate(rated, scores)
    if not correlations:
        raise InputError(
            "nothing can be correlated: it takes three summaries, and ratings and scores that vary"
        )
    correlated = {column for column, _, _ in correlations}
    if constant := [column for column in scores if column not in correlated]:
        warnings.append(f"Left out {', '.join(constant)}: every summary has the same score.")
    return MetaEvaluation(correlations, labels, signatures, warnings)


def _metrics_to_test(
    requested: str | Metric | Sequence[str | Metric],
    protocol: Protocol,
    rated: Sequence[RatedSummary],
) -> tuple[list[Metric], list[str]]:
    """Return the metrics to test besides ROUGE, and the full names of the columns to correlate.

    If every summary has a source, `copying` is added to the requested metrics.
    """
    metrics, columns = choose_metrics(requested, protocol)
    metrics = [metric.for_correlation() for metric in metrics]
    without_source = [row.id for row in rated if not row.source]
    for metric in metrics:
        if metric.needs_sources and without_source:
            raise InputError(
                f"the metric {metric.name} needs each summary's source, and "
                f"{quote(without_source[0])} has none. Give it in the field `source`, or name its "
                "field with --source-field"
            )
    if not without_source and all(metric.name != Copying.name for metric in metrics):
        control = Copying(protocol.tokenizer)
        metrics.append(control)
        columns.extend(describe(control))
    return metrics, columns


def _missing_references_warning(rated: Sequence[RatedSummary], metrics: Sequence[Metric]) -> str:
    """Say which metrics are left out because some summaries have no references."""
    names = ["ROUGE", *(metric.name for metric in metrics if metric.needs_references)]
    ids = [row.id for row in rated if not row.references]
    return (
        f"Left out {', '.join(names)}: no references for {len(ids):,} of "
        f"{count(len(rated), 'summary', 'summaries')}, such as that of {quote(ids[0])}."
    )


def _correlate(rated: Sequence[RatedSummary], scores: Values) -> Correlations:
    """Correlate each column of scores with each rating, at those `LEVELS` that have enough data."""
    documents = np.unique([row.id for row in rated], return_inverse=True)[1]
    systems = np.unique([row.system for row in rated], return_inverse=True)[1]
    ratings = {}
    for name in sorted({name for row in rated for name in row.ratings}):
        ratings[name] = np.array([row.ratings.get(name, np.nan) for row in rated])

    correlations = {}
    for level, rating, column in product(LEVELS, ratings, scores):
        rows = ~np.isnan(scores[column]) & ~np.isnan(ratings[rating])
        if not rows.any():
            continue
        x = scores[column][rows]
        y = ratings[rating][rows]
        if level == "summary":
            correlation = by_summary(x, y, documents[rows])
        elif level == "system":
            correlation = by_system(x, y, documents[rows], systems[rows])
        else:
            correlation = pooled(x, y, documents[rows])
        if correlation:
            correlations[column, rating, level] = correlation
    return correlations


def _cells(coefficient: float, interval: Sequence[float]) -> list[Cell]:
    return [Formatted(f"{coefficient:z.3f}"), interval_cell(interval, 3)]


def _as_tuple(names: str | Sequence[str] | None) -> tuple[str, ...]:
    if not names:
        return ()
    return (names,) if isinstance(names, str) else tuple(names)
