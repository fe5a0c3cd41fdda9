"""The functions behind `import rocsumm`."""

from rocsumm.data.catalog import load_scored_split, load_split, origin_of
from rocsumm.data.locations import DataDir, Locations
from rocsumm.documents import Example, Split
from rocsumm.errors import InputError
from rocsumm.inputs.predictions import read_predictions
from rocsumm.inputs.references import numbering_note, read_references
from rocsumm.scoring.evaluation import score
from rocsumm.scoring.result import Result
from rocsumm.tasks import get_task


def load(task: str = "rocsumm", split: str = "test", *, data_dir: DataDir = None) -> list[Example]:
    """A split's examples, in the order of `rocsumm data export`."""
    return list(load_split(get_task(task), split, Locations.from_environment(data_dir)).examples)


def evaluate(
    predictions: object,
    *,
    task: str = "rocsumm",
    split: str = "test",
    references: object = None,
    data_dir: DataDir = None,
    engine: str = "fast",
    allow_missing: bool = False,
    novelty: bool = True,
    strip_markers: bool = False,
    text_field: str | None = None,
    id_field: str | None = None,
) -> Result:
    """Score predictions by a task's protocol.

    `predictions` is a path, a mapping from id to text, a DataFrame, a list of records, or a list
    of texts in the order of `load`. `references`, in the same forms, replaces the task's data.
    The other arguments are the options of `rocsumm evaluate`.
    """
    if all(isinstance(source, str) and source == "-" for source in (predictions, references)):
        raise InputError("standard input can hold the predictions or the references, not both")
    data = _data(task, split, references, data_dir, strip_markers, id_field)
    read = read_predictions(
        predictions,
        split=data,
        allow_missing=allow_missing,
        strip_markers=strip_markers,
        text_field=text_field,
        id_field=id_field,
        origin=origin_of if references is None else lambda ids: numbering_note(data),
    )
    return score(predictions=read, split=data, engine=engine, novelty=novelty)


def _data(
    task: str,
    split: str,
    references: object,
    data_dir: DataDir,
    strip_markers: bool,
    id_field: str | None,
) -> Split:
    if references is not None:
        return read_references(
            references, task=get_task(task), strip_markers=strip_markers, id_field=id_field
        )
    return load_scored_split(get_task(task), split, Locations.from_environment(data_dir))
