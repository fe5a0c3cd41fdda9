"""The functions behind `import rocsumm`."""

from collections.abc import Sequence
from typing import Any

from rocsumm.data.export import as_dataset, example_rows
from rocsumm.data.locations import DataDir, Locations
from rocsumm.documents import Example
from rocsumm.evaluation.benchmark import Benchmark, check_standard_input
from rocsumm.evaluation.result import Result
from rocsumm.tasks import get_task
from rocsumm.tasks.subsets import Subset, draw


def load(task: str = "rocsumm", split: str = "test", *, data_dir: DataDir = None) -> list[Example]:
    """A split's examples, in the order of `rocsumm data export`."""
    return list(get_task(task).load(split, Locations.from_environment(data_dir)).examples)


def load_dataset(task: str = "rocsumm", split: str = "test", *, data_dir: DataDir = None) -> Any:
    """A split as a `datasets.Dataset` of `id`, `text` and `references`."""
    chosen = get_task(task)
    examples, warnings = chosen.stream(chosen.split(split), Locations.from_environment(data_dir))
    rows = example_rows(examples, sentences=chosen.has_sentences, references=True)
    return as_dataset(rows, f"{chosen.title} {chosen.split(split)}", warnings)


def subset(budget: str | int, seed: int = 0, *, data_dir: DataDir = None) -> Subset:
    """A CNN/DailyMail training subset, such as `subset("1%")`. Its `examples()` streams them."""
    return draw(get_task("cnndm"), budget, seed, Locations.from_environment(data_dir))


def evaluate(
    predictions: object,
    *,
    task: str = "rocsumm",
    split: str = "test",
    references: object = None,
    data_dir: DataDir = None,
    convention: str = "rouge-score",
    engine: str = "fast",
    novelty: bool = True,
    allow_missing: bool = False,
    strip_markers: bool = False,
    text_field: str | None = None,
    id_field: str | None = None,
    reference_field: str | Sequence[str] | None = None,
    source_field: str | None = None,
) -> Result:
    """Score predictions by a task's protocol.

    `predictions` is a path, a mapping from id to text, a DataFrame, a list of records, or a list
    of texts in the order of `load`. `references`, in the same forms, replaces the task's data;
    a list of `Path`s is several files for the same documents.
    The other arguments are the options of `rocsumm evaluate`.
    """
    options = {name: value for name, value in locals().items() if name != "predictions"}
    check_standard_input(predictions, references)
    return Benchmark.open(**options).evaluate(predictions)
