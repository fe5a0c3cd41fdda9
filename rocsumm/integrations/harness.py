"""The functions that lm-evaluation-harness calls, as named by the YAML in `harness_tasks/`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rocsumm.api import load_dataset
from rocsumm.metrics.length import word_count
from rocsumm.metrics.rouge import Rouge
from rocsumm.scoring.pipeline import score_outputs
from rocsumm.tasks.prompts import PLACEHOLDER
from rocsumm.tasks.rocsumm import ROCSumm
from rocsumm.text.protocol import ONE_SENTENCE

FOLDER = Path(__file__).with_name("harness_tasks")
"""The folder of the tasks, which the harness takes as `--include_path`."""


def splits(*, task: str, names: Sequence[str], **metadata: Any) -> Any:
    """Load the splits `names` of a task as a `datasets.DatasetDict`.

    The harness passes its `--metadata` option as keywords, of which only `data_dir` is used.
    """
    import datasets

    data_dir = metadata.get("data_dir")
    return datasets.DatasetDict(
        {name: load_dataset(task, name, data_dir=data_dir) for name in names}
    )


def prompt(document: Mapping[str, Any]) -> str:
    """ROCSumm's standard prompt, with one story in it."""
    return ROCSumm.prompt.replace(PLACEHOLDER, document["text"])


def scores(document: Mapping[str, Any], responses: Sequence[str]) -> dict[str, float]:
    """Score the response to one story. Averaged over stories, the scores match `evaluate`."""
    scored = score_outputs(
        responses,
        references=[document["references"]],
        sources=[document.get("text", "")],
        rouge=Rouge(ONE_SENTENCE),
    )
    figures = {column: float(scored.columns[column][0]) for column in ONE_SENTENCE.shown}
    return figures | {"words": word_count(scored.answers[0].text, ONE_SENTENCE)}
