"""The built-in systems of each family, scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rocsumm.documents import Split
from rocsumm.errors import InputError
from rocsumm.inputs.predictions import Predictions
from rocsumm.scoring.evaluation import score
from rocsumm.scoring.result import Result
from rocsumm.systems.controls import control_systems
from rocsumm.systems.extractive import extractive_systems
from rocsumm.systems.human import human_systems
from rocsumm.tasks import Protocol, Task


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


def run_baselines(
    family: str,
    split: Split,
    *,
    protocol: Protocol | None = None,
    engine: str = "fast",
    novelty: bool = True,
) -> dict[str, Baseline]:
    check_family(family, split.task)
    if family == "human":
        return _human(split, engine)
    systems = extractive_systems(split, engine) if family == "extract" else control_systems(split)
    baselines = {}
    for name, summaries in systems.items():
        texts = dict(zip(split.ids, summaries, strict=True))
        result = score(
            predictions=Predictions(texts),
            split=split,
            protocol=protocol,
            engine=engine,
            novelty=novelty,
        )
        baselines[name] = Baseline(result, [{"id": i, "summary": t} for i, t in texts.items()])
    return baselines


def _human(split: Split, engine: str) -> dict[str, Baseline]:
    # Pairs and not predictions: `evaluate` would score each summary against itself.
    return {
        name: Baseline(
            result,
            [
                {"id": id, "pairs": [{"reference": r, "summary": s} for r, s in pairs]}
                for id, pairs in zip(split.ids, chosen, strict=True)
            ],
        )
        for name, (result, chosen) in human_systems(split, engine).items()
    }
