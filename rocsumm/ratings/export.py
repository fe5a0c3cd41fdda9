"""Export a study's ratings in the form that `meta-evaluate` reads."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace

import numpy as np

from rocsumm.errors import DataError, InputError
from rocsumm.files.locations import DataDir
from rocsumm.ratings.answers import Answers
from rocsumm.ratings.rated import FORMAT, RatedSummary
from rocsumm.ratings.study import DIMENSIONS, HUMAN, Key
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.options import Options
from rocsumm.tasks import TASKS, Task

References = Mapping[str, tuple[str, ...]]
"""Each document's references, by its id."""


def rated_rows(
    keys: Sequence[Key],
    answers: Answers,
    *,
    task: Task | None = None,
    references: object = None,
    data_dir: DataDir = None,
) -> tuple[list[dict[str, object]], list[str]]:
    """Make a row for each summary, with its raters' mean ratings. Return the rows and warnings.

    A study's `Key` holds no reference summaries, so they are loaded from `task` or `references`.
    """
    if len({(key.task, key.split) for key in keys}) > 1:
        raise InputError("these studies are of different splits; export them one at a time")
    references_by_id, warnings = _load_references(keys[0], task, references, data_dir)
    if any(HUMAN in (key.a, key.b) for key in keys):
        # The system `human` is the first reference, which must not be scored against itself.
        references_by_id = {id: group[1:] for id, group in references_by_id.items()}

    # Several studies may have rated one summary, so gather them by the document and the system.
    summaries: dict[tuple[str, str], RatedSummary] = {}
    ratings: dict[tuple[str, str], list[list[int]]] = {}
    for key in keys:
        for summary, values in _rated_summaries(key, answers, references_by_id):
            # Two studies may give one name to different systems. Add ' to the later name.
            while summaries.get((summary.id, summary.system), summary) != summary:
                summary = replace(summary, system=f"{summary.system}'")
            summaries[summary.id, summary.system] = summary
            ratings.setdefault((summary.id, summary.system), []).extend(values)

    rows = []
    for id_and_system, summary in summaries.items():
        means = np.mean(ratings[id_and_system], axis=0).tolist()
        rated = replace(summary, ratings=dict(zip(DIMENSIONS, means, strict=True)))
        rows.append(asdict(rated) | {"format": FORMAT})
    return rows, warnings


def _rated_summaries(
    key: Key, answers: Answers, references: References
) -> Iterator[tuple[RatedSummary, list[list[int]]]]:
    """Yield each summary that a study rated, with its ratings in the shape (rater, dimension)."""
    for item in key.items:
        if item.item not in answers.ratings:
            continue
        if item.item not in answers.texts:
            raise InputError(
                f"the results lack the texts of item {item.item} as raters saw them. Export "
                "from files that have Input.story, Input.model_0 and Input.model_1 unchanged"
            )
        source, first, second = answers.texts[item.item]
        texts = (first, second) if item.a_position == 0 else (second, first)  # of A, then of B
        values = np.array(list(answers.ratings[item.item].values()))  # (rater, dimension, system)
        for index, system in enumerate((key.a, key.b)):
            summary = RatedSummary(
                item.id, system, source, texts[index], references.get(item.id, ())
            )
            yield summary, values[:, :, index].tolist()


def _load_references(
    key: Key, task: Task | None, references: object, data_dir: DataDir
) -> tuple[References, list[str]]:
    """Load the references of the split that a study used. Return them by id, and any warnings.

    If they cannot be loaded, return no references, and a warning that says why.
    """
    no_references = "The export has no references, so only metrics that need none can be tested."
    task = task or TASKS.get(key.task)
    if references is None and key.split == "custom":
        return {}, [f"{no_references} Give the study's --references."]
    if references is None and task is None:
        return {}, [f"{no_references} Give the study's --task."]
    options = Options(
        task=task or "rocsumm",
        split=key.split,
        references=references,
        allow_missing=True,  # the study may have been prepared with this option
        data_dir=data_dir,
        novelty=False,
    )
    try:
        split = Benchmark.open(options, needs_references=False).split
    except DataError as error:
        return {}, [f"{no_references} {error}"]
    by_id = dict(zip(split.ids, split.references, strict=True))
    for item in key.items:
        if item.id not in by_id:
            raise InputError(f"the study has the document {item.id}, and {split} does not")
    warnings = [] if references is None else list(split.warnings)
    return by_id, warnings
