"""The options of `rocsumm evaluate` as one value: what to score on, how, and how to read files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rocsumm.files.locations import DataDir
from rocsumm.metrics.metric import Metric
from rocsumm.tasks import TaskArgument
from rocsumm.tasks.own.read_options import ReadOptions


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options that open a `Benchmark`. The docstring of `rocsumm.evaluate` explains each."""

    # Which documents to score on.
    task: TaskArgument | None = None
    split: str = "test"
    limit: int | None = None
    references: object = None
    sources: object = None
    data_dir: DataDir = None

    # How to score.
    convention: str = "rouge-score"
    engine: str = "fast"
    tokenizer: str | None = None
    language: str | None = None
    metrics: str | Metric | Sequence[str | Metric] = ()
    novelty: bool = True

    # How to read files.
    allow_missing: bool = False
    strip_markers: bool = False
    as_given: bool = False
    encoding: str | None = None
    text_field: str | None = None
    id_field: str | None = None
    reference_field: str | Sequence[str] | None = None
    source_field: str | None = None

    on_read: Callable[[str], None] = lambda line: None
    """Called with a line that says what was read from each file. Commands print it."""

    @property
    def has_own_documents(self) -> bool:
        """Whether the user gave references or sources in place of a task's data."""
        return self.references is not None or self.sources is not None

    @property
    def reading(self) -> ReadOptions:
        """The options that the readers of files need."""
        fields = self.reference_field or ()
        return ReadOptions(
            allow_missing=self.allow_missing,
            strip_markers=self.strip_markers,
            as_given=self.as_given,
            encoding=self.encoding,
            text_field=self.text_field,
            id_field=self.id_field,
            reference_fields=(fields,) if isinstance(fields, str) else tuple(fields),
            source_field=self.source_field,
        )
