"""A benchmark: one split of documents, with the rules for reading and scoring predictions on it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from rocsumm.errors import InputError, naming_source, quote
from rocsumm.files.locations import DataDir, Locations
from rocsumm.files.readers.dispatch import Files, is_same_source, is_standard_input, source_name
from rocsumm.metrics.length import lengths_of
from rocsumm.metrics.metric import Column, Metric, describe
from rocsumm.metrics.novelty import Novelty, novelty
from rocsumm.metrics.registry import choose_metrics
from rocsumm.metrics.rouge import Rouge
from rocsumm.scoring.audit import audit
from rocsumm.scoring.matching import Matcher
from rocsumm.scoring.options import Options
from rocsumm.scoring.order import check_order
from rocsumm.scoring.pipeline import score_outputs
from rocsumm.scoring.predictions import Predictions, read_predictions
from rocsumm.scoring.result import Result
from rocsumm.scoring.warnings import prediction_warnings, reference_warnings, unscored_warnings
from rocsumm.tasks import get_task
from rocsumm.tasks.documents import Split
from rocsumm.tasks.own.read_options import ReadOptions
from rocsumm.tasks.task import Task
from rocsumm.text.answers.extracted import Extracted
from rocsumm.text.protocol import Protocol


@dataclass(frozen=True)
class Benchmark:
    """A benchmark reads predictions for one split, and scores them. `Benchmark.open` builds one."""

    task: Task
    split: Split
    protocol: Protocol
    """The rules for scoring: the task's, adjusted for the options and the references' language."""
    reading: ReadOptions
    """The options for reading files of predictions."""
    engine: str = "fast"
    """Which library computes ROUGE: `fast` or `reference`."""
    novelty: bool = True
    """Whether results count the n-grams that the sources lack, which takes time."""
    data_dir: DataDir = None
    on_read: Callable[[str], None] = lambda line: None
    """Called with a line that says what was read from each file."""
    metrics: tuple[Metric, ...] = ()
    """The metrics that are computed beside ROUGE."""
    requested_columns: tuple[str, ...] = ()
    """The columns that the user named with `--metric`."""
    reference_files: tuple[object, ...] = ()
    """The paths or objects that a user's own references were read from."""

    @classmethod
    def open(
        cls, options: Options, *, needs_references: bool = True, training: bool = False
    ) -> "Benchmark":
        """Load the documents that `options` name, and choose the protocol and the metrics.

        With `needs_references`, it is an error if no document has a reference. `training` allows a
        training split, which is otherwise refused.
        """
        default_task = "cnndm" if options.has_own_documents else "rocsumm"
        task = get_task(options.task or default_task)
        split = _load_split(task, options, training)
        split, protocol = _choose_protocol(task, split, options)
        limit = options.limit
        if limit is not None:
            if type(limit) is not int or limit < 1:
                raise InputError(f"limit is {quote(limit)}; it must be a whole number, 1 or more")
            split = split.first(limit)
        if not any(split.references):
            protocol = protocol.without_references()
        metrics, requested_columns = choose_metrics(options.metrics, protocol)
        benchmark = cls(
            task,
            split,
            protocol,
            options.reading,
            engine=options.engine,
            novelty=options.novelty,
            data_dir=options.data_dir,
            on_read=options.on_read,
            metrics=tuple(metrics),
            requested_columns=tuple(requested_columns),
            reference_files=_each_file(options.references),
        )
        if needs_references:
            benchmark.require_references("this command")
        return benchmark

    @cached_property
    def rouge(self) -> Rouge:
        """ROUGE by this benchmark's protocol and engine."""
        return Rouge(self.protocol, self.engine)

    @cached_property
    def result_protocol(self) -> Protocol:
        """The protocol to record in results, with `resplits_references` set for this split."""
        return self.rouge.protocol_on(self.split.references)

    @cached_property
    def sources(self) -> list[str]:
        """The text of each document, in the split's order."""
        return [document.text for document in self.split.documents]

    @cached_property
    def added_columns(self) -> dict[str, Column]:
        """The columns of the metrics other than ROUGE, by their full names."""
        columns: dict[str, Column] = {}
        for metric in self.metrics:
            columns |= describe(metric)
        return columns

    def calibrated_metrics(self) -> list[Metric]:
        """The metrics other than ROUGE, each after `Metric.calibrated` on this split's references.

        Raises an error if a metric needs sources and a document has none.
        """
        for metric in self.metrics:
            if metric.needs_sources:
                self.require_sources(f"the metric {metric.name}")
        return [metric.calibrated(self.split.references) for metric in self.metrics]

    def require_references(self, what: str) -> None:
        """Raise an error if the documents have no references. `what` names what needs them."""
        if not self.protocol.variants:
            raise InputError(
                f"{what} needs references, and these documents have none. Without them, use "
                "evaluate, compare, table or novelty"
            )

    def require_sources(self, what: str) -> None:
        """Raise an error if a document has no source. `what` names what needs the sources."""
        for document in self.split.documents:
            if not document.text:
                raise InputError(
                    f"{what} needs each document's source, and {quote(document.id)} has none. Name "
                    "the field of --references that holds it with --source-field, or give "
                    "--documents"
                )

    def only(self, ids: Sequence[str]) -> "Benchmark":
        """Return a copy that has only the documents `ids`, in that order.

        Its results get the data fingerprint of those documents, and so a signature of their own.
        """
        examples = {example.id: example for example in self.split.examples}
        if unknown := [id for id in ids if id not in examples]:
            raise self.unknown_id_error(unknown)
        if not ids or len(set(ids)) < len(ids):
            raise InputError("give at least one id, and each only once")
        return replace(self, split=replace(self.split, examples=tuple(examples[id] for id in ids)))

    def unknown_id_error(self, ids: Sequence[str]) -> InputError:
        """The error for ids that the split lacks. It says which split has them, if any does."""
        advice = self._matcher.advice_on_unknown_ids([str(id) for id in ids])
        return InputError(f"{self.split} has no id {quote(ids[0])}. {advice}")

    def read(self, source: object, **changes: Any) -> Predictions:
        """Read predictions from a path or an object, and match them to the documents.

        Unless `as_given` is set, it is an error if they clearly belong to other documents (see
        `check_order`). `changes` replace fields of `ReadOptions` for this one source.
        """
        holds_references = any(is_same_source(source, file) for file in self.reference_files)
        reading = replace(self.reading, holds_references=holds_references, **changes)
        predictions = read_predictions(source, self._matcher, self.protocol, reading)
        self.on_read(predictions.description)
        if not self.reading.as_given:
            texts = list(predictions.texts.values())
            with naming_source(source_name(source, "predictions")):
                check_order(texts, self.split.examples, self.protocol.tokenizer)
        return predictions

    def predictions(self, outputs: Iterable[str]) -> Predictions:
        """Make predictions from what a system wrote for each document, in the split's order."""
        return Predictions.of(outputs, self.split, self.protocol)

    def evaluate(self, source: object) -> Result:
        """Read predictions from a path or an object, and score them."""
        return self.score(self.read(source))

    def score(self, predictions: Predictions) -> Result:
        """Score one seed's predictions, measure length and novelty, and check for problems."""
        split = self.split
        answers = {id: predictions.answers[id] for id in split.ids}
        scored = score_outputs(
            list(answers.values()),
            references=split.references,
            sources=self.sources,
            rouge=self.rouge,
            metrics=self.calibrated_metrics(),
        )
        texts = tuple(answer.text for answer in scored.answers)
        clipped = tuple(answer.clipped for answer in scored.answers)

        whole_novelty = self._novelty(texts)
        clipped_novelty = None
        if self.protocol.clip_words:
            clipped_novelty = whole_novelty if clipped == texts else self._novelty(clipped)

        return Result(
            task=split.task,
            split=split.name,
            data=split.fingerprint,
            protocol=self.result_protocol,
            ids=split.ids,
            predictions=texts,
            clipped=clipped,
            raw=tuple(answer.raw for answer in scored.answers),
            endings=predictions.endings,
            values=scored.matrix,
            lengths=lengths_of(texts, self.protocol),
            added=self.added_columns,
            novelty=whole_novelty,
            clipped_novelty=clipped_novelty,
            extracted=Extracted.of(answers),
            flags=audit(clipped, split.examples, scored.by_reference, self.rouge),
            warnings=(
                *self._data_warnings,
                *prediction_warnings(predictions, clipped, split, self.protocol),
                *unscored_warnings(scored.columns, split.ids),
            ),
        )

    @property
    def _matcher(self) -> Matcher:
        return Matcher(self.task, self.split, self.data_dir)

    @cached_property
    def _data_warnings(self) -> tuple[str, ...]:
        return self.split.warnings + reference_warnings(self.split)

    def _novelty(self, summaries: Sequence[str]) -> Novelty | None:
        if not self.novelty:
            return None
        return novelty(zip(summaries, self.sources, strict=True), self.protocol.tokenizer)


def _load_split(task: Task, options: Options, training: bool) -> Split:
    """Load the user's own documents if they gave any, or else the task's split."""
    stray_reference_field = options.reference_field and options.references is None
    stray_source_field = options.source_field and not options.has_own_documents
    if stray_reference_field or stray_source_field:
        raise InputError(
            "--reference-field and --source-field name fields of --references. If the "
            "predictions' file holds them, give it there too"
        )
    if not options.has_own_documents:
        name = options.split if training else task.scored_split(options.split)
        return task.load(name, Locations.from_environment(options.data_dir))
    from rocsumm.tasks.own.references import read_own_split

    split, lines = read_own_split(
        options.references, options.sources, task=task.name, reading=options.reading
    )
    for line in lines:
        options.on_read(line)
    return split


def _choose_protocol(task: Task, split: Split, options: Options) -> tuple[Split, Protocol]:
    """Return the split and the protocol that its texts and the options call for.

    If the texts or the options choose the sentence splitter, the returned split uses it too.
    """
    protocol = task.protocol
    if options.has_own_documents or options.tokenizer or options.language:
        texts = [example.references or (example.text,) for example in split.examples]
        protocol = task.protocol_for(texts, options.tokenizer, options.language)
        if task.has_sentences and not options.has_own_documents:
            # ROCSumm keeps the corpus's sentences, and the paper's rule for the first sentence.
            protocol = replace(protocol, clips_at_any_stop=True)
        else:
            examples = (example.split_by(protocol.splitter) for example in split.examples)
            split = replace(split, examples=tuple(examples))
    protocol = protocol.by_convention(options.convention)
    return split, replace(protocol, as_given=options.as_given)


def check_standard_input(*sources: object) -> None:
    """Refuse a command that gives `-` for two files, since standard input can be read only once."""
    files = [file for source in sources for file in _each_file(source)]
    if len([file for file in files if is_standard_input(file)]) > 1:
        raise InputError("standard input can stand for one of two files, not both")


def _each_file(source: object) -> tuple[object, ...]:
    """List the files of an option that was given several times, or else just `source` itself."""
    return tuple(source) if isinstance(source, Files) else (source,)
