"""Score texts one batch at a time, for use as a reward in reinforcement learning."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from typing import Any, overload

import numpy as np

from rocsumm.errors import InputError, quote
from rocsumm.files import limits
from rocsumm.files.locations import DataDir
from rocsumm.files.readers.chats import reply_in
from rocsumm.metrics.metric import Metric
from rocsumm.metrics.registry import choose_metrics
from rocsumm.metrics.rouge import Rouge
from rocsumm.scoring.audit import text_flags
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.options import Options
from rocsumm.scoring.pipeline import score_outputs
from rocsumm.stats.arrays import Floats
from rocsumm.tasks import TaskArgument, get_task
from rocsumm.tasks.documents import Document, Example, Split
from rocsumm.tasks.own.read_options import ReadOptions
from rocsumm.tasks.own.unusable_references import has_letter_or_digit
from rocsumm.text.answers.extract import Answer
from rocsumm.text.protocol import Protocol, find_column

_NO_ANSWER = Answer(raw="", text="", clipped="")
# The columns of a TRL data set that are looked for, in this order.
_REFERENCE_COLUMNS = ("references", "reference", "highlights", "summary")
_SOURCE_COLUMNS = ("sources", "text", "article", "document")
_ID_COLUMNS = ("id", "ids")


class Rewards(dict[str, Floats]):
    """What a `Scorer` returns: for each column, such as `rouge1.f1`, a score for each text."""

    flags: list[tuple[str, ...]]
    """For each text, the names of the problems found in it.

    They are `empty`, `oversized`, `fused_tokens`, `run_on_copy` and `matches_references`.
    """


@dataclass(frozen=True)
class Scorer:
    """A scorer gives single texts the scores of `evaluate`, for use as a reward.

    Build one once, and call it with each batch. It can be pickled, to send it to a worker. It is
    also a reward function as TRL's trainers take them.

    - `task`: A built-in task's name, or your own task's folder. As in `evaluate`, the default is
      `rocsumm` for calls with ids, and the full-length protocol for calls with references.
    - `split`: The split in which ids are looked up. It may be `train`. Calls with references do not
      read it.
    - `data_dir`: A folder in which to look for the corpus first.
    - `metrics`: Metrics to compute beside ROUGE. Each is a `Metric`, or the name of one.
    - `tokenizer`: `ascii`, `unicode` or `characters`. In calls with references, the default is what
      each document's own references need, so that ROUGE never depends on the batch.
    - `language`: An ISO 639 code, such as `de`, for that language's stemmer and sentence splitter.
    - `as_given`: Whether to score each text as it is, with no answer extracted from it.
    - `reward`: The column that a call with `completions` returns, from ROUGE or from `metrics`.
    """

    task: TaskArgument | None = None
    split: str = "valid"
    data_dir: DataDir = None
    metrics: str | Metric | Sequence[str | Metric] = ()
    tokenizer: str | None = None
    language: str | None = None
    as_given: bool = False
    reward: str = "rouge1.f1"

    @overload
    def __call__(
        self,
        texts: Iterable[str],
        ids: Iterable[object] | None = None,
        *,
        references: Iterable[str | Sequence[str]] | None = None,
        sources: Iterable[str] | None = None,
    ) -> Rewards: ...

    @overload
    def __call__(self, *, completions: Iterable[object], **columns: Any) -> list[float]: ...

    def __call__(
        self,
        texts: Iterable[str] | None = None,
        ids: Iterable[object] | None = None,
        *,
        references: Iterable[str | Sequence[str]] | None = None,
        sources: Iterable[str] | None = None,
        completions: Iterable[object] | None = None,
        **columns: Any,
    ) -> Rewards | list[float]:
        """Score a batch of texts. Give either `ids` or `references`.

        - `texts`: What the model wrote. An empty or oversized text scores 0 in every column.
        - `ids`: The id of each text's document in the split. Ids may repeat, in any order.
        - `references`: For each text, a reference or a list of them.
        - `sources`: With `references`, the text that each one summarizes. Some metrics and flags
          need it.

        Returns a dictionary from each column, such as `rouge1.f1`, to an array with a score for
        each text. Its attribute `flags` has a tuple for each text, with any of `empty`,
        `oversized`, `fused_tokens`, `run_on_copy` and `matches_references`.

        TRL gives `completions` in place of `texts`, as texts or as chats, and its data set's
        columns as keywords. The references are then the column `references`, `reference`,
        `highlights` or `summary`, or else are looked up by `id`. Other keywords are ignored. Such
        a call returns the column `reward` as a list of floats.
        """
        if completions is not None:
            columns |= {"ids": ids, "references": references, "sources": sources}
            return self._reward_for_trl(completions, columns)
        if columns:
            raise TypeError(f"a Scorer takes {min(columns)!r} only with `completions`")
        if texts is None:
            raise TypeError("a Scorer needs `texts` or `completions`")
        if ids is not None and references is None and sources is None:
            outputs = _as_list(texts, "texts")
            examples = [self._example(id) for id in _as_list(ids, "ids", len(outputs))]
            return _score(self._benchmark, outputs, examples)
        if ids is None and references is not None:
            outputs = _as_list(texts, "texts")
            return self._score_in_groups(outputs, _examples(references, sources, len(outputs)))
        raise InputError("give either ids, or references and perhaps their sources")

    @property
    def __name__(self) -> str:
        """The name under which TRL logs this reward."""
        return self.reward

    def _reward_for_trl(
        self, completions: Iterable[object], columns: Mapping[str, Any]
    ) -> list[float]:
        texts = [_completion_text(one) for one in _as_list(completions, "completions")]
        references = _first_column(columns, _REFERENCE_COLUMNS)
        ids = _first_column(columns, _ID_COLUMNS)
        if references is not None:
            sources = _first_column(columns, _SOURCE_COLUMNS)
            rewards = self(texts, references=references, sources=sources)
        elif ids is not None:
            rewards = self(texts, ids)
        else:
            raise InputError(
                f"the data set needs a column with the references ({', '.join(_REFERENCE_COLUMNS)})"
                " or with each document's `id`. In TRL, keep remove_unused_columns=False"
            )
        return [float(score) for score in rewards[find_column(self.reward, list(rewards))]]

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the settings alone, and not the data or the models that were loaded."""
        return self._settings()

    def _settings(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(Scorer)}

    @cached_property
    def _benchmark(self) -> Benchmark:
        options = self._settings()
        del options["reward"]
        return Benchmark.open(Options(**options), training=True, needs_references=False)

    @cached_property
    def _examples_by_id(self) -> dict[str, Example]:
        return {example.id: example for example in self._benchmark.split.examples}

    def _example(self, id: object) -> Example:
        example = self._examples_by_id.get(str(id))
        if example is None:
            raise self._benchmark.unknown_id_error([str(id)])
        if self._benchmark.protocol.variants and not example.references:
            raise InputError(f"the document {quote(id)} has no reference")
        return example

    def _score_in_groups(self, outputs: Sequence[object], examples: Sequence[Example]) -> Rewards:
        """Score texts against the caller's references, in one group for each protocol they need."""
        if not outputs:
            return _score(self._benchmark_for(("",)), [], [])
        benchmarks = [self._benchmark_for(example.references) for example in examples]
        groups: dict[int, list[int]] = {}
        for row, benchmark in enumerate(benchmarks):
            groups.setdefault(id(benchmark), []).append(row)

        rewards = Rewards()
        rewards.flags = [()] * len(outputs)
        for rows in groups.values():
            group = _score(
                benchmarks[rows[0]], [outputs[row] for row in rows], [examples[row] for row in rows]
            )
            for column, values in group.items():
                rewards.setdefault(column, np.zeros(len(outputs)))[rows] = values
            for row, flags in zip(rows, group.flags, strict=True):
                rewards.flags[row] = flags
        return rewards

    @cached_property
    def _benchmark_for(self) -> Callable[[tuple[str, ...]], Benchmark]:
        """A function that takes one document's references and returns a benchmark to score it with.

        The benchmark has the protocol that those references need, and no documents. Benchmarks are
        cached by protocol, so that a metric's model is not loaded again for each document.
        """
        task = get_task(self.task or "cnndm")

        @lru_cache  # `english` is part of the key, because protocols compare equal without it
        def for_protocol(protocol: Protocol, english: bool) -> Benchmark:
            metrics, _ = choose_metrics(self.metrics, protocol)
            no_documents = Split(task.name, "custom", ())
            return Benchmark(task, no_documents, protocol, ReadOptions(), metrics=tuple(metrics))

        @lru_cache(2**14)
        def for_references(references: tuple[str, ...]) -> Benchmark:
            protocol = task.protocol_for([references], self.tokenizer, self.language)
            return for_protocol(replace(protocol, as_given=self.as_given), protocol.english)

        return for_references


@lru_cache(8)
def _rouge(protocol: Protocol) -> Rouge:
    """A protocol's ROUGE, which keeps its stemmed references from one batch to the next."""
    return Rouge(protocol, reused=True)


def _score(benchmark: Benchmark, outputs: Sequence[object], examples: Sequence[Example]) -> Rewards:
    """Score texts that share one protocol, and list each one's problems in `Rewards.flags`."""
    protocol = benchmark.protocol
    if not outputs:
        columns = (*protocol.metrics, *benchmark.added_columns)
        rewards = Rewards({column: np.zeros(0) for column in columns})
        rewards.flags = []
        return rewards
    if benchmark.metrics and not benchmark.split.examples:
        # With the caller's own references, the metrics are calibrated on this batch.
        benchmark = replace(benchmark, split=replace(benchmark.split, examples=tuple(examples)))

    answers = [
        _answer_within_limits(output, example.text, protocol)
        for output, example in zip(outputs, examples, strict=True)
    ]
    scored = score_outputs(
        [answer or _NO_ANSWER for answer in answers],
        references=[example.references for example in examples],
        sources=[example.text for example in examples],
        rouge=_rouge(protocol),
        metrics=benchmark.calibrated_metrics(),
    )
    rewards = Rewards(scored.columns)
    clipped = [answer.clipped for answer in scored.answers]
    rewards.flags = text_flags(clipped, examples, scored.by_reference, protocol)
    for row, answer in enumerate(answers):
        if answer is None:
            rewards.flags[row] = ("oversized",)
    # ROUGE gives an empty text 0 by itself, but another metric might reward one.
    for column in benchmark.added_columns:
        unscored = ["empty" in flags or "oversized" in flags for flags in rewards.flags]
        rewards[column] = np.where(unscored, 0, rewards[column])
    return rewards


def _answer_within_limits(output: object, source: str, protocol: Protocol) -> Answer | None:
    """The answer in an output, or None if it is too large: an error would fail the whole batch."""
    if not isinstance(output, str):
        raise InputError(f"a text is {quote(output)}, not a string")
    try:
        limits.check_line(output, "")
        answer = protocol.answer(output.strip(), source)
        limits.check_summary(answer.text, "")
    except InputError:
        return None
    is_long = len(answer.clipped) > limits.MAX_TOKENS // 4  # a shorter one cannot be over the limit
    if is_long and len(protocol.tokenizer.tokens(answer.clipped)) > limits.MAX_TOKENS:
        return None
    return answer


def _first_column(columns: Mapping[str, Any], names: Sequence[str]) -> Any:
    """The values of the first of `names` that `columns` has, or None if it has none of them."""
    return next((columns[name] for name in names if columns.get(name) is not None), None)


def _completion_text(completion: Any) -> Any:
    """The text of a completion, which for a conversational data set is a list of messages."""
    if isinstance(completion, list | tuple) and all(isinstance(m, Mapping) for m in completion):
        return reply_in([{"role": "assistant", **message} for message in completion]) or ""
    return completion


def _as_list(values: Any, name: str, size: int | None = None) -> list[Any]:
    """An argument as a list, which must have `size` items. It may be an array or a tensor."""
    if isinstance(values, str):
        raise InputError(f"{name} must be a list, with one for each text")
    items = list(values.tolist() if hasattr(values, "tolist") else values)
    if size is not None and len(items) != size:
        raise InputError(f"there are {size:,} texts, but {len(items):,} {name}")
    return items


def _examples(references: Any, sources: Any, size: int) -> list[Example]:
    """Make an example for each text from the caller's references and sources, and check them."""
    texts = [""] * size if sources is None else _as_list(sources, "sources", size)
    examples = []
    for row, given in enumerate(_as_list(references, "references", size)):
        place = f"text {row + 1:,}"
        is_list = isinstance(given, Iterable) and not isinstance(given, str)
        group = tuple(given) if is_list else (given,)
        if not group or not all(isinstance(text, str) and text.strip() for text in group):
            raise InputError(f"{place}: a reference is empty or not text: {quote(given)}")
        for reference in group:
            if not has_letter_or_digit(reference):
                raise InputError(
                    f"{place}: the reference {quote(reference)} has no letter or digit, so nothing "
                    "could match it"
                )
            limits.check_summary(reference, place, "reference")
        examples.append(Example(Document(place, texts[row]), group))
    return examples
