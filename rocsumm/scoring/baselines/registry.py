"""Every built-in system by its name. A task lists the ones that apply to it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from rocsumm.errors import InputError
from rocsumm.files.atomic import json_line
from rocsumm.files.output_folder import OutputFolder
from rocsumm.scoring.baselines.controls import CONTROLS
from rocsumm.scoring.baselines.extractive import lead, nth_sentence, oracle, textrank
from rocsumm.scoring.baselines.people import People
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.result import Result
from rocsumm.scoring.system import System
from rocsumm.tasks.documents import Document
from rocsumm.tasks.task import Task


def _by_rule(name: str, kind: str, about: str, rule: Callable[[Document], str]) -> System:
    """Make a built-in system that summarizes each document by calling `rule` on it."""

    def summarize(benchmark: Benchmark) -> list[str]:
        return [rule(document) for document in benchmark.split.documents]

    return System(name, kind, about, summarize=summarize)


_SYSTEMS = [
    _by_rule("extract_1", "baseline", "The story's first sentence.", partial(nth_sentence, 1)),
    _by_rule("extract_2", "baseline", "The story's second sentence.", partial(nth_sentence, 2)),
    _by_rule("extract_3", "baseline", "The story's third sentence.", partial(nth_sentence, 3)),
    _by_rule("extract_4", "baseline", "The story's fourth sentence.", partial(nth_sentence, 4)),
    _by_rule("extract_5", "baseline", "The story's last sentence.", partial(nth_sentence, 5)),
    System(
        "extract_oracle",
        "oracle",
        "The extract nearest the references.",
        summarize=oracle,
    ),
    _by_rule("lead_1", "baseline", "The source's first sentence.", partial(lead, 1)),
    _by_rule("lead_3", "baseline", "The source's first three sentences.", partial(lead, 3)),
    System(
        "textrank",
        "baseline",
        "The most central sentences.",
        summarize=textrank,
    ),
    People("human_average", about="The mean over all pairs of people."),
    # The SummAE authors' script leaves out the first pair, and the paper's 52.7 comes from it.
    People(
        "human_max",
        about="The better of two pairs of people.",
        takes_best_pair=True,
        skips_first_pair=True,
    ),
    People("human_max_all_pairs", about="The best of three pairs of people.", takes_best_pair=True),
    *(_by_rule(rule.__name__, "control", about, rule) for rule, about in CONTROLS.items()),
]
BASELINES = {system.name: replace(system, folder=system.name) for system in _SYSTEMS}
"""The built-in systems, by the names that commands take."""


def baseline_family(family: str, task: Task) -> list[System]:
    """A task's built-in systems of one family: `extract`, `human` or `controls`.

    The controls are rules that only game the score.
    """
    if family not in task.baselines:
        raise InputError(
            f"task {task.name} has no `{family}` baselines; it has {', '.join(task.baselines)}"
        )
    return [BASELINES[name] for name in task.baselines[family]]


def listed_baselines(benchmark: Benchmark) -> list[System]:
    """The built-in systems that a board shows, each with its track if it is ranked."""
    task = benchmark.task
    has_pairs = all(len(references) > 1 for references in benchmark.split.references)
    systems = []
    for family in task.baselines:
        for system in baseline_family(family, task):
            if system.kind == "human" and not has_pairs:
                continue
            # A fixed sentence of the source is a fair zero-shot system, so it competes.
            is_ranked = system.kind == "baseline" and system.name not in task.unranked
            if is_ranked and "zero-shot" in task.tracks:
                system = replace(system, track="zero-shot")
            systems.append(system)
    return systems


def why_no_rank(kind: str, task: Task) -> str:
    """Say why a built-in system of this kind has no rank, if `listed_baselines` gave it none."""
    if kind == "human":
        return "People are scored against each other, and not as systems are."
    if kind == "oracle":
        return "An oracle sees the references."
    if kind == "control":
        return "A control is a rule that writes no summary."
    if "zero-shot" in task.tracks:
        return "Of the built-in baselines, only those of the task's paper compete."
    return "Built-in baselines compete only in a zero-shot track, and this task has none."


def write_baselines(
    results: Mapping[System, Result], benchmark: Benchmark, folder: Path, *, force: bool
) -> list[Path]:
    """Write each system's summaries as JSON Lines. Return the existing files that this changed."""
    files = {}
    for system, result in results.items():
        rows: list[dict[str, object]] = []
        if isinstance(system, People):
            # These rows have no `summary`, or `evaluate` would score a reference against itself.
            _, pairs = system.score_pairs(benchmark)
            for id, its_pairs in zip(result.ids, pairs, strict=True):
                rows.append({"id": id, "pairs": [pair._asdict() for pair in its_pairs]})
        else:
            for id, summary in zip(result.ids, result.raw, strict=True):
                rows.append({"id": id, "summary": summary})
        files[f"{system.name}.jsonl"] = "".join(map(json_line, rows))
    return OutputFolder(folder, "baselines", force).write(files)
