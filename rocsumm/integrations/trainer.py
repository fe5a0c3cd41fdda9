"""`compute_metrics` for the Seq2SeqTrainer of `transformers`."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from rocsumm.errors import InputError
from rocsumm.files.locations import DataDir
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.options import Options
from rocsumm.scoring.result import Result
from rocsumm.tasks import TaskArgument


class ComputeMetrics:
    """The `compute_metrics` function for a `Seq2SeqTrainer` with `predict_with_generate=True`.

    It scores against the task's own references, and not against the trainer's labels, which are
    one reference cut to length. After each call, its attribute `result` holds the whole `Result`.

    - `tokenizer`: The model's tokenizer, which decodes the generated tokens.
    - `task`: A built-in task's name, or your own task's folder.
    - `split`: The split that the evaluation data comes from.
    - `ids`: The ids of the evaluation data, in its order. The default is the whole split, in the
      order of `load_dataset`.
    - `data_dir`, `convention`, `strip_markers`, `as_given`: As in `evaluate`.
    """

    def __init__(
        self,
        tokenizer: Any,
        *,
        task: TaskArgument = "rocsumm",
        split: str = "valid",
        ids: Iterable[str] | None = None,
        data_dir: DataDir = None,
        convention: str = "rouge-score",
        strip_markers: bool = False,
        as_given: bool = False,
    ) -> None:
        whole = Benchmark.open(
            Options(
                task=task,
                split=split,
                data_dir=data_dir,
                convention=convention,
                strip_markers=strip_markers,
                as_given=as_given,
            )
        )
        self._benchmark = whole if ids is None else whole.only(list(ids))
        self._tokenizer = tokenizer
        self.result: Result | None = None
        """The result of the latest call, which holds every summary."""

    def __call__(self, evaluation: Any) -> dict[str, float]:
        """Score the generated tokens in the trainer's `EvalPrediction`.

        Returns the score in each column, such as `rouge1.recall`, and the mean number of `words`
        and `sentences`. The result's warnings, and its flags for suspect summaries, go to
        `warnings.warn`.
        """
        rows = _token_rows(evaluation)
        split = self._benchmark.split
        if len(rows) != len(split.ids):
            raise InputError(
                f"the trainer made {len(rows):,} predictions, but {len(split.ids):,} are expected "
                f"for {split}. Give the evaluation data's own: ids=eval_dataset['id']"
            )
        # The trainer pads its batches to one length with -100, which is no token.
        texts = self._tokenizer.batch_decode(
            [row[row >= 0].tolist() for row in rows], skip_special_tokens=True
        )
        result = self._benchmark.evaluate(texts)
        self.result = result
        flags = [f"It raises the flag {flag}." for flag in result.flags]
        for message in (*result.warnings, *flags):
            warnings.warn(f"rocsumm: {message}", stacklevel=2)
        return {metric: result.score(metric) for metric in result.columns} | result.length


def _token_rows(evaluation: Any) -> Any:
    """The generated token ids, as (example, position)."""
    predictions = getattr(evaluation, "predictions", None)
    if predictions is None:  # a plain pair of predictions and labels
        predictions = evaluation[0]
    if isinstance(predictions, tuple):  # some models return more than their tokens
        predictions = predictions[0]
    rows = np.asarray(predictions)
    if rows.ndim != 2 or rows.dtype.kind != "i":
        raise InputError(
            "the predictions are not generated tokens. Use Seq2SeqTrainer with "
            "predict_with_generate=True"
        )
    return rows
