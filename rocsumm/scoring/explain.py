"""What the same predictions would score under other toolkits' habits."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from rocsumm.documents import Split
from rocsumm.errors import MissingExtra
from rocsumm.scoring.clipping import clip
from rocsumm.scoring.multireference import score_documents
from rocsumm.scoring.report import label
from rocsumm.scoring.result import Result
from rocsumm.tables import Cell, Figure, Table
from rocsumm.tasks import Protocol


@dataclass(frozen=True)
class Habit:
    habit: str
    description: str
    scores: Mapping[str, float] | None
    """What stands in place of each headline metric. None if an extra is needed to find out."""
    change: Mapping[str, float] | None


def explain(result: Result, split: Split, engine: str) -> list[Habit]:
    """Each habit alone, with all else as in `result`."""
    habits = []
    for name, description, protocol in _habits(result.protocol):
        try:
            values = _headline(result, split, protocol, engine)
        except MissingExtra as error:
            habits.append(Habit(name, f"{description} ({error})", None, None))
            continue
        scores = dict(zip(result.protocol.headline, values, strict=True))
        change = {metric: value - result.score(metric) for metric, value in scores.items()}
        habits.append(Habit(name, description, scores, change))
    return habits


def explain_table(result: Result, habits: list[Habit]) -> Table:
    metrics = result.protocol.headline
    rows: list[list[Cell]] = [["As scored here"]]
    for metric in metrics:
        rows[0] += [result.score(metric), None]
    for habit in habits:
        rows.append([habit.description])
        for metric in metrics:
            if habit.scores and habit.change:
                rows[-1] += [habit.scores[metric], Figure(f"{habit.change[metric]:+z.2f}")]
            else:
                rows[-1] += [None, None]
    columns = [name for metric in metrics for name in (label(metric, short=True), "Change")]
    return Table(["Habit", *columns], rows, "The same predictions under other toolkits' habits")


def _habits(ours: Protocol) -> Iterator[tuple[str, str, Protocol]]:
    def renamed(names: tuple[str, ...], old: str, new: str) -> tuple[str, ...]:
        return tuple(name.replace(old, new) for name in names)

    yield "no_stemming", "No stemming", replace(ours, stemmer="none")
    yield "best_reference", "Best reference, not the mean", replace(ours, reference_rule="best")
    yield "no_clipping", "No clipping", replace(ours, clip_words=None)
    yield (
        "l_for_lsum",
        "ROUGE-L for ROUGE-Lsum",
        replace(
            ours,
            variants=renamed(ours.variants, "Lsum", "L"),
            headline=renamed(ours.headline, "Lsum", "L"),
        ),
    )
    if ours.stemmer == "rouge155":
        yield "rouge_score", "rouge-score's stemming", ours.by_convention("rouge-score")
    else:
        yield "rouge155", "Perl scorer's stemming (rouge155)", ours.by_convention("rouge155")
    if (f1 := renamed(ours.headline, "recall", "f1")) != ours.headline:
        yield "f1_for_recall", "F1 for recall", replace(ours, headline=f1)


def _headline(result: Result, split: Split, protocol: Protocol, engine: str) -> list[float]:
    if replace(protocol, headline=result.protocol.headline) == result.protocol:
        return list(map(result.score, protocol.headline))
    scores = score_documents(
        predictions=[clip(text, protocol.clip_words) for text in result.predictions],
        references=[example.references for example in split.examples],
        protocol=protocol,
        engine=engine,
    )
    values = scores.combined(protocol.reference_rule).reshape(result.n, -1)
    other = replace(result, protocol=protocol, values=values)
    return list(map(other.score, protocol.headline))
