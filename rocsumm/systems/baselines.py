"""The built-in systems. A task lists the ones that it has."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rocsumm.atomic import check_folder, json_line, json_rows, write_files
from rocsumm.documents import Document
from rocsumm.errors import InputError
from rocsumm.evaluation.benchmark import Benchmark
from rocsumm.inputs.predictions import Predictions
from rocsumm.systems import controls
from rocsumm.systems.extractive import lead, nth_sentence, oracle, textrank
from rocsumm.systems.human import human_result
from rocsumm.systems.system import System
from rocsumm.tasks.id_hints import is_a_split
from rocsumm.tasks.task import Task


@dataclass(frozen=True)
class Baseline:
    kind: str
    about: str
    summarize: Callable[[Benchmark], list[str]] | None = None
    """None for people, whose summaries are the references."""
    best_from: int | None = None
    """For people: see `human_result`."""


def _rule(kind: str, rule: Callable[[Document], str], about: str) -> Baseline:
    return Baseline(kind, about, lambda data: [rule(e.document) for e in data.split.examples])


BASELINES = {
    **{
        f"extract_{n}": _rule("baseline", partial(nth_sentence, n), f"The story's {nth} sentence.")
        for n, nth in enumerate(("first", "second", "third", "fourth", "last"), 1)
    },
    "extract_oracle": Baseline(
        "oracle", "The source's own sentences, chosen by looking at the references.", oracle
    ),
    "lead_1": _rule("baseline", partial(lead, 1), "The source's first sentence."),
    "lead_3": _rule("baseline", partial(lead, 3), "The source's first three sentences."),
    "textrank": Baseline("baseline", "The source's most central sentences, by TextRank.", textrank),
    "human_average": Baseline("human", "One person's summary against another's, over all pairs."),
    # The authors' script leaves out the first pair, and the paper's 52.7 comes from that script.
    "human_max": Baseline(
        "human", "The better of two pairs of people, as in the authors' script.", best_from=1
    ),
    "human_max_all_pairs": Baseline("human", "The best of all three pairs of people.", best_from=0),
    **{rule.__name__: _rule("control", rule, about) for rule, about in controls.CONTROLS.items()},
}


@dataclass(frozen=True)
class ScoredBaseline:
    system: System
    rows: Sequence[Mapping[str, object]]
    """What was scored, as lines for a JSON Lines file."""


def check_family(family: str, task: Task) -> None:
    if family not in task.baselines:
        raise InputError(
            f"task {task.name} has no `{family}` baselines; it has {', '.join(task.baselines)}"
        )


def run_baselines(family: str, benchmark: Benchmark) -> dict[str, ScoredBaseline]:
    check_family(family, benchmark.task)
    return {name: run_baseline(name, benchmark) for name in benchmark.task.baselines[family]}


def listed_baselines(benchmark: Benchmark) -> list[System]:
    """All of the task's, but for people where a document has only one reference."""
    names = [name for family in benchmark.task.baselines.values() for name in family]
    pairs = min(map(len, benchmark.split.references)) > 1
    return [run_baseline(n, benchmark).system for n in names if pairs or BASELINES[n].summarize]


def run_baseline(name: str, benchmark: Benchmark) -> ScoredBaseline:
    baseline, ids = BASELINES[name], benchmark.split.ids
    rows: Sequence[Mapping[str, object]]
    if baseline.summarize:
        benchmark.require_sources(name)
        texts = dict(zip(ids, baseline.summarize(benchmark), strict=True))
        result = benchmark.score(Predictions(texts))
        rows = [{"id": id, "summary": text} for id, text in texts.items()]
    else:  # pairs and not predictions: `evaluate` would score each summary against itself
        result, pairs = human_result(benchmark, baseline.best_from)
        rows = [
            {"id": id, "pairs": [{"reference": r, "summary": s} for r, s in own]}
            for id, own in zip(ids, pairs, strict=True)
        ]
    # A fixed sentence of the source is a fair zero-shot system, so those compete.
    competes = baseline.kind == "baseline" and name not in benchmark.task.unranked
    track = "zero-shot" if competes and "zero-shot" in benchmark.task.tracks else ""
    return ScoredBaseline(System(name, name, baseline.kind, (result,), track), rows)


def write_baselines(
    baselines: Mapping[str, ScoredBaseline], folder: Path, *, force: bool
) -> list[Path]:
    """Write a file for each. Returns those files that held another split's baselines."""
    files = {folder / f"{name}.jsonl": baseline.rows for name, baseline in baselines.items()}
    old = {path: json_rows(path, rows[0]) for path, rows in files.items() if path.is_file()}

    def ids(rows: Sequence[Mapping[str, object]]) -> set[str]:
        return {str(row["id"]) for row in rows}

    def is_ours(path: Path) -> bool:
        """A user's predictions have our form too, but other summaries of the same documents."""
        if ids(old[path]) != ids(files[path]):
            return is_a_split(ids(old[path]))
        return old[path] == files[path] or "pairs" in old[path][0]

    check_folder(files, is_ours, force=force)
    write_files({path: "".join(map(json_line, rows)) for path, rows in files.items()})
    return [path for path in old if is_ours(path) and ids(old[path]) != ids(files[path])]
