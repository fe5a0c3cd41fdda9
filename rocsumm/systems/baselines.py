"""The built-in systems of each family, scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocsumm.atomic import check_folder, json_line, json_rows, write_files
from rocsumm.benchmark import Benchmark
from rocsumm.data.origins import is_a_split
from rocsumm.documents import Split
from rocsumm.errors import InputError
from rocsumm.inputs.predictions import Predictions
from rocsumm.scoring.report import systems_table
from rocsumm.scoring.result import Result
from rocsumm.systems.controls import control_systems
from rocsumm.systems.extractive import extractive_systems
from rocsumm.systems.human import human_systems
from rocsumm.systems.published import published
from rocsumm.tables import Table
from rocsumm.tasks import Task


@dataclass(frozen=True)
class Baseline:
    result: Result
    rows: Sequence[Mapping[str, object]]
    """What was scored, as lines for a JSON Lines file."""


def families(task: Task) -> tuple[str, ...]:
    return ("extract", "human", "controls") if task.protocol.clip_words else ("extract",)


def check_family(family: str, task: Task) -> None:
    if family not in families(task):
        raise InputError(
            f"task {task.name} has no `{family}` baselines; it has {', '.join(families(task))}"
        )


def run_baselines(family: str, benchmark: Benchmark) -> dict[str, Baseline]:
    split, engine = benchmark.split, benchmark.engine
    check_family(family, split.task)
    if family == "human":
        return _human(benchmark)
    systems = extractive_systems(split, engine) if family == "extract" else control_systems(split)
    baselines = {}
    for name, summaries in systems.items():
        texts = dict(zip(split.ids, summaries, strict=True))
        result = benchmark.score(Predictions(texts))
        baselines[name] = Baseline(result, [{"id": i, "summary": t} for i, t in texts.items()])
    return baselines


def _human(benchmark: Benchmark) -> dict[str, Baseline]:
    split = benchmark.split
    # Pairs and not predictions: `evaluate` would score each summary against itself.
    return {
        name: Baseline(
            result,
            [
                {"id": id, "pairs": [{"reference": r, "summary": s} for r, s in pairs]}
                for id, pairs in zip(split.ids, chosen, strict=True)
            ],
        )
        for name, (result, chosen) in human_systems(
            split, benchmark.protocol, benchmark.engine
        ).items()
    }


def write_baselines(baselines: Mapping[str, Baseline], folder: Path, *, force: bool) -> list[Path]:
    """Gives the files that held the baselines of another split."""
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


def baselines_table(baselines: Mapping[str, Baseline], split: Split) -> Table:
    comparable = split.name == "test" and not split.warnings
    rows = [row for row in published(split.task.name) if comparable and row.system in baselines]
    return systems_table(
        {name: baseline.result for name, baseline in baselines.items()},
        {row.system: row.figures for row in rows},
        rows[0].paper.cite if rows else "",
    )
