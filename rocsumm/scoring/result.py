"""A result: one system's scores for each seed and document, and the form in which it is stored.

A stored result is a JSON object of figures (`Result.to_dict`), and optionally a row for each
example (`Result.to_rows`). `read_result` opens both, with no need for the data. Users keep these
files, so every later release must open them.
"""

import json
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from rocsumm.errors import InputError, check_format, count, naming_source
from rocsumm.files.readers.dispatch import open_records, source_name
from rocsumm.files.readers.records import Record, Schema
from rocsumm.files.readers.text_file import read_text
from rocsumm.metrics.metric import Column
from rocsumm.metrics.novelty import Novelty, novelty_json
from rocsumm.metrics.rouge import label
from rocsumm.stats.arrays import Floats
from rocsumm.stats.intervals import bootstrap_intervals
from rocsumm.stats.seeds import NO_SEED_ERROR, SeedError
from rocsumm.tasks import TASKS
from rocsumm.text import escaping
from rocsumm.text.answers.extracted import Extracted
from rocsumm.text.protocol import CONVENTIONS, FULL_LENGTH, ONE_SENTENCE, Protocol, find_column

if TYPE_CHECKING:
    import pandas

FORMAT = 1
"""The version of the stored form. A release refuses a file of a later version."""
_LENGTHS = ("words", "sentences")  # the columns of `Result.lengths`
T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """One system's scores on one split, as `evaluate` and `read_result` return them.

    Scores are in columns with names such as `rouge1.recall`, and ROUGE is in percent. Where a
    method takes a `metric`, it means the name of one column.
    """

    task: str
    """The name of the task whose protocol was used."""
    split: str
    """The name of the split, or `custom` for your own references or documents."""
    data: str
    """A fingerprint of the ids and references, or of the sources if there are no references."""
    protocol: Protocol
    """The rules that the scores were computed by."""
    ids: tuple[str, ...]
    """The id of each document. The texts and the arrays are in this order."""
    predictions: tuple[str, ...]
    """The answer that was extracted from each prediction. With several seeds, the first seed's."""
    clipped: tuple[str, ...]
    """The part of each answer that was scored."""
    raw: tuple[str, ...]
    """Each prediction as the model wrote it."""
    endings: Mapping[str, str] = field(default_factory=dict)
    """By id, `cut off` or `refused` for each prediction that its file's field `ending` marks so."""
    values: Floats
    """The scores, as (document, column). NaN where a metric abstained, or scored only a sample."""
    lengths: Floats
    """The number of words and of sentences in each answer, as (document, 2)."""
    added: Mapping[str, Column] = field(default_factory=dict)
    """The columns of the metrics other than ROUGE, by name. They follow ROUGE's in `values`."""
    novelty: Novelty | None = None
    """For n from 1 to 10, the percentage of the answers' n-grams that their sources lack.

    It is None if there are no sources, or if novelty was turned off.
    """
    clipped_novelty: Novelty | None = None
    """`novelty` for only the scored part of each answer. None if whole answers are scored."""
    extracted: Extracted = field(default_factory=Extracted)
    """What was cut from the predictions, such as reasoning or a preamble.

    Its `rows` counts those that changed, `kinds` counts them by kind, and `example` shows one.
    """
    flags: tuple[str, ...] = ()
    """The ways of gaming ROUGE that were found in the predictions, such as `word_list`."""
    warnings: tuple[str, ...] = ()
    """Messages about data or predictions that may not be what you meant."""
    mean_of: tuple["Result", ...] = ()
    """Each seed's result, if there are several. `values` and `lengths` are then their means."""
    seed: int | None = None
    """The number that a leaderboard entry gives this seed. It is None for any other result."""
    kind: str = "submission"
    """The `System.kind` of what was scored, such as `oracle`, so that a table can set it apart."""
    detailed_rows: Callable[["Result"], list[dict[str, Any]]] | None = None
    """The function behind `to_frame(with_texts=True)`. Only `evaluate` gives a result one."""

    def __getstate__(self) -> dict[str, Any]:
        """Pickle a result without the documents and models that `detailed_rows` holds on to."""
        return self.__dict__ | {"detailed_rows": None}

    @classmethod
    def of_seeds(cls, seeds: Sequence["Result"]) -> "Result":
        """Join the results of one system's seeds, by averaging each document's scores."""
        if len(seeds) == 1:
            return seeds[0]
        seeds = [seed._recomputable() for seed in seeds]
        return replace(
            seeds[0],
            values=np.mean([seed.values for seed in seeds], axis=0),
            lengths=np.mean([seed.lengths for seed in seeds], axis=0),
            novelty=_mean_novelty([seed.novelty for seed in seeds]),
            clipped_novelty=_mean_novelty([seed.clipped_novelty for seed in seeds]),
            extracted=Extracted.joined([seed.extracted for seed in seeds]),
            flags=tuple(dict.fromkeys(flag for seed in seeds for flag in seed.flags)),
            warnings=tuple(dict.fromkeys(text for seed in seeds for text in seed.warnings)),
            mean_of=tuple(seeds),
            seed=None,
        )

    # What was scored.

    @property
    def seeds(self) -> tuple["Result", ...]:
        """The result of each seed. With one seed, that is this result alone."""
        return self.mean_of or (self,)

    @property
    def numbered_seeds(self) -> list[tuple[int, "Result"]]:
        """Each of `seeds` with its number: the one that its entry gives it, or else its place."""
        return [
            (place if result.seed is None else result.seed, result)
            for place, result in enumerate(self.seeds)
        ]

    @property
    def seed_count(self) -> int:
        """The number of seeds that were averaged."""
        return len(self.seeds)

    @property
    def n(self) -> int:
        """The number of documents."""
        return len(self.ids)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of all columns: ROUGE's, and then those of the added metrics."""
        return (*self.protocol.metrics, *self.added)

    @property
    def shown_columns(self) -> tuple[str, ...]:
        """The columns that a table shows by default: the headline, ROUGE-1 F1 and added metrics."""
        return (*self.protocol.shown, *self.added)

    @property
    def signature(self) -> str:
        """One line that names the data and every rule behind the ROUGE scores, to cite."""
        return self.benchmark_signature + self.extracted.signature

    @property
    def benchmark_signature(self) -> str:
        """`signature` without the suffix `|answers:N`, which says that answers were extracted.

        Two results' ROUGE scores are comparable if this is equal.
        """
        return self.protocol.signature_on(self.task, self.split, self.data)

    @property
    def metric_signatures(self) -> dict[str, str]:
        """The signature of each metric other than ROUGE, by the metric's name."""
        return {name.partition(".")[0]: column.signature for name, column in self.added.items()}

    @property
    def signature_notes(self) -> list[str]:
        """A line for each signature, to print under a table."""
        signatures = (self.signature, *self.metric_signatures.values())
        return [f"Signature: {signature}" for signature in signatures]

    @property
    def title(self) -> str:
        """A title for a table, such as `ROCSumm test: 500 documents`."""
        size = count(self.n, "document")
        if self.split == "custom":
            texts = "references" if self.protocol.variants else "documents"
            return f"Your {texts}, by the {self.task} protocol: {size}"
        task = TASKS[self.task].title if self.task in TASKS else self.task
        return f"{task} {self.split}: {size}"

    def label(self, metric: str, short: bool = False) -> str:
        """A column's heading, such as `ROUGE-1 recall`, or with `short` `R-1 recall`."""
        name = self.columns[self._index(metric)]
        return self.added[name].label if name in self.added else label(name, short)

    def higher_is_better(self, metric: str) -> bool | None:
        """Whether a higher score in a column is better. None if neither way is, as for length."""
        name = self.columns[self._index(metric)]
        return self.added[name].higher_is_better if name in self.added else True

    def is_clipped(self, row: int) -> bool:
        """Whether only a part of the answer at this position in `ids` was scored."""
        answer, scored = self.predictions[row], self.clipped[row]
        return answer != scored and answer.split() != scored.split()  # spacing does not count

    # The figures.

    def score(self, metric: str) -> float:
        """A column's mean over the documents, as in `result.score("rouge1.f1")`."""
        return float(self._means[self._index(metric)])

    def interval(self, metric: str) -> tuple[float, float]:
        """The 95% bootstrap interval of a column's mean, over documents and seeds.

        The bootstrap has a fixed seed, so the interval is the same on every run.
        """
        low, high = self._intervals[self._index(metric)].tolist()
        return low, high

    def spread(self, metric: str) -> float | None:
        """The standard deviation of the seeds' scores in a column. It is None for one seed."""
        if not self.mean_of:
            return None
        from statistics import stdev  # slow to import, and seldom needed

        return stdev([seed.score(metric) for seed in self.mean_of])

    @property
    def scores(self) -> dict[str, dict[str, float]]:
        """Every column's `score`, nested as in `scores["rouge1"]["f1"]`."""
        return nested(self.columns, self._means.tolist())

    @property
    def intervals(self) -> dict[str, dict[str, list[float]]]:
        """Every column's `interval`, nested as `scores` is."""
        return nested(self.columns, self._intervals.tolist())

    @property
    def spreads(self) -> dict[str, dict[str, float | None]]:
        """Every column's `spread`, nested as `scores` is."""
        return nested(self.columns, map(self.spread, self.columns))

    @property
    def length(self) -> dict[str, float]:
        """The mean number of `words` and `sentences` in a whole answer, even if less is scored."""
        means = self.lengths[self._id_order].mean(axis=0).tolist()
        return dict(zip(_LENGTHS, means, strict=True))

    @property
    def scored_novelty(self) -> Novelty:
        """The novelty of the text that was scored, which tables show. It is empty if unknown.

        If the protocol scores only the first sentence, this is `clipped_novelty`, so that a system
        cannot change its novelty by adding words that are never scored.
        """
        shares = self.clipped_novelty if self.protocol.clip_words else self.novelty
        return shares or {}

    def per_example(self, metric: str) -> Floats:
        """A column's score for each document, in the order of `ids`."""
        return self.values[:, self._index(metric)]

    def by_id(self, metric: str) -> Floats:
        """A column's score for each document, sorted by id, so that two results line up."""
        return self.per_example(metric)[self._id_order]

    def by_seed(self, metric: str) -> Floats:
        """A column's scores as an array of (seed, document), with the documents sorted by id."""
        return np.array([seed.by_id(metric) for seed in self.seeds])

    def seed_error(self, metric: str) -> SeedError:
        """The error that the choice of seeds adds to a column's score, for intervals and tests."""
        if not self.mean_of:
            return NO_SEED_ERROR
        scores = self.by_seed(metric)
        scored_in_every_seed = ~np.isnan(scores).any(axis=0)
        return SeedError.of(scores[:, scored_in_every_seed])

    @cached_property
    def _id_order(self) -> list[int]:
        """The row numbers sorted by id, so that no figure depends on the order of the documents."""
        return sorted(range(len(self.ids)), key=self.ids.__getitem__)

    @cached_property
    def _means(self) -> Floats:  # (column,)
        return self._of_each_column(lambda values: values.mean(axis=0))

    @cached_property
    def _intervals(self) -> Floats:  # (column, 2)
        errors = [self.seed_error(column) for column in self.columns]
        intervals = self._of_each_column(lambda values: bootstrap_intervals(values, errors))
        if not any(errors):
            return intervals
        # With two seeds, the tails of Student's t may reach beyond any possible score.
        values = np.concatenate([seed.values for seed in self.seeds])
        lowest = np.nanmin(values, axis=0)
        highest = np.nanmax(values, axis=0)
        return np.clip(intervals, lowest[:, None], highest[:, None])

    def _of_each_column(self, statistic: Callable[[Floats], Floats]) -> Floats:
        """Apply a statistic to each column, over the documents that have a score in it.

        `statistic` maps (document, column) to a figure for each column. It is called once for each
        distinct set of scored documents, which usually means once in all.
        """
        values = self.values[self._id_order]
        by_documents: dict[bytes, Floats] = {}
        figures = []
        for column, has_score in enumerate(~np.isnan(values.T)):
            key = has_score.tobytes()
            if key not in by_documents:
                by_documents[key] = statistic(values[has_score])
            figures.append(by_documents[key][column])
        return np.array(figures)

    def _index(self, metric: str) -> int:
        return self.columns.index(find_column(metric, self.columns))

    # Changed copies.

    def _recomputable(self) -> "Result":
        """This result in a form whose figures follow from `values`, so that a copy's do too."""
        return self

    def only(self, rows: Sequence[int]) -> "Result":
        """A copy with only the documents at these positions in `ids`.

        Its novelty, flags, warnings and signature remain those of all the documents.
        """
        return replace(
            self._recomputable(),
            ids=tuple(self.ids[row] for row in rows),
            predictions=tuple(self.predictions[row] for row in rows),
            clipped=tuple(self.clipped[row] for row in rows),
            raw=tuple(self.raw[row] for row in rows),
            values=self.values[rows],
            lengths=self.lengths[rows],
            mean_of=tuple(seed.only(rows) for seed in self.mean_of),
        )

    def with_columns(
        self, added: Mapping[str, Column], ids: Sequence[str], seeds: Sequence[Floats]
    ) -> "Result":
        """A copy with the columns `added`, which have scores for the documents `ids` alone.

        `seeds` holds those scores, as an array of (id, added column) for each seed.
        """
        row_of = {id: row for row, id in enumerate(self.ids)}
        new_values = np.full((self.n, len(added)), np.nan)
        new_values[[row_of[id] for id in ids]] = np.mean(seeds, axis=0)
        return replace(
            self._recomputable(),
            values=np.hstack([self.values, new_values]),
            added={**self.added, **added},
            mean_of=tuple(
                seed.with_columns(added, ids, [seeds[number]])
                for number, seed in enumerate(self.mean_of)
            ),
        )

    # Display.

    def __repr__(self) -> str:
        parts = [f"{self.task} {self.split}", f"n={self.n}"]
        parts += [f"{name}={self.score(name):.2f}" for name in self.protocol.headline or self.added]
        if self.flags:
            parts.append(f"flags={list(self.flags)}")
        if self.warnings:
            parts.append(f"warnings={len(self.warnings)}")
        return f"Result({', '.join(parts)})"

    def _repr_html_(self) -> str:
        # Jupyter looks for this method here, so it is the one place where scoring imports report.
        from rocsumm.report.result_report import report

        return report(self)._repr_html_()

    # The stored form. The rest of this file reads it back.

    def to_dict(self) -> dict[str, Any]:
        """The figures as JSON values. `rocsumm evaluate --json` prints the same."""
        content: dict[str, Any] = {
            "format": FORMAT,
            "task": self.task,
            "split": self.split,
            "n": self.n,
            "signature": self.signature,
            "data": self.data,
            "protocol": self.protocol.to_dict(),
        }
        if self.added:
            content["metric_signatures"] = self.metric_signatures
            content["added"] = {name: asdict(column) for name, column in self.added.items()}
        content["scores"] = self.scores
        content["intervals"] = self.intervals
        content["length"] = self.length
        content["novelty"] = novelty_json(self.novelty)
        if self.protocol.clip_words:
            content["clipped_novelty"] = novelty_json(self.clipped_novelty)
        content["extracted"] = asdict(self.extracted)
        content["flags"] = list(self.flags)
        content["warnings"] = list(self.warnings)
        if self.seed_count > 1:
            content["seeds"] = self.seed_count
            content["spread"] = self.spreads
        return content

    def to_rows(self) -> list[dict[str, Any]]:
        """A flat record for each document, as in the file of `rocsumm evaluate --per-example`.

        A record has `id`, `summary`, `clipped`, each column, `words`, `sentences` and `raw`. With
        several seeds, there is one for each seed and document, and it also has `seed`.
        """
        rows: list[dict[str, Any]] = []
        if self.mean_of:
            for number, seed in self.numbered_seeds:
                rows += [{"seed": number, **row} for row in seed.to_rows()]
            return rows
        names = (*self.columns, *_LENGTHS)
        numbers = np.hstack([self.values, self.lengths]).tolist()
        for at, id in enumerate(self.ids):
            row: dict[str, Any] = {
                "id": id,
                "summary": self.predictions[at],
                "clipped": self.clipped[at],
            }
            for name, value in zip(names, numbers[at], strict=True):
                row[name] = None if math.isnan(value) else value  # JSON has no NaN
            row["raw"] = self.raw[at]
            if self.endings:
                row["ending"] = self.endings.get(id, "")
            rows.append(row)
        return rows

    def to_frame(self, *, with_texts: bool = False) -> "pandas.DataFrame":
        """The records of `to_rows` as a pandas DataFrame.

        `with_texts` adds the other columns of `--per-example --with-texts`: the source, the
        references, the novelty, and the metrics' findings, such as unsupported names.
        """
        import pandas

        if not with_texts:
            return pandas.DataFrame(self.to_rows())
        if self.detailed_rows is None:
            raise InputError(
                "with_texts needs a result straight from `evaluate`, since one that was stored or "
                "pickled has no sources or references"
            )
        return pandas.DataFrame(self.detailed_rows(self))


def nested(columns: Iterable[str], values: Iterable[T]) -> dict[str, dict[str, T]]:
    """Nest values by column name, so that `rouge1.recall` becomes `["rouge1"]["recall"]`."""
    groups: dict[str, dict[str, T]] = {}
    for column, value in zip(columns, values, strict=True):
        group, measure = column.split(".")
        groups.setdefault(group, {})[measure] = value
    return groups


def _mean_novelty(seeds: Sequence[Novelty | None]) -> Novelty | None:
    """Average the seeds' novelty for each n, over the seeds that have n-grams of that size."""
    known = [shares for shares in seeds if shares]
    if not known:
        return None
    means: Novelty = {}
    for n in known[0]:
        shares_of_n = [shares[n] for shares in known]
        values = [share for share in shares_of_n if share is not None]
        means[n] = math.fsum(values) / len(values) if values else None
    return means


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _StoredResult(Result):
    """A result read back from its JSON. It has per-document data only if its rows were read too."""

    content: Mapping[str, Any]
    """The stored JSON object, as `Result.to_dict` wrote it."""

    @property
    def n(self) -> int:
        return int(self.content["n"])

    @property
    def seed_count(self) -> int:
        # In a row of `leaderboard.json`, `seeds` is a list and `spread` is not a dictionary. Such
        # a row counts as one seed.
        has_spreads = isinstance(self.content.get("spread"), dict)
        return int(self.content["seeds"]) if has_spreads else 1

    @property
    def length(self) -> dict[str, float]:
        return {name: float(self.content["length"][name]) for name in _LENGTHS}

    def spread(self, metric: str) -> float | None:
        if self.seed_count == 1:
            return None
        return float(self._by_column("spread")[self._index(metric)])

    def per_example(self, metric: str) -> Floats:
        self._require_examples()
        return super().per_example(metric)

    def to_rows(self) -> list[dict[str, Any]]:
        self._require_examples()
        return super().to_rows()

    def to_dict(self) -> dict[str, Any]:
        # The content may have keys that a command added, such as `explain`.
        return dict(self.content) | super().to_dict()

    @cached_property
    def _means(self) -> Floats:
        return self._by_column("scores")

    @cached_property
    def _intervals(self) -> Floats:
        return self._by_column("intervals").reshape(-1, 2)

    def _recomputable(self) -> Result:
        self._require_examples()
        return Result(**{field.name: getattr(self, field.name) for field in fields(Result)})

    def _by_column(self, key: str) -> Floats:
        """The figures under one key of the JSON, in the order of `columns`. It undoes `nested`."""
        names = (column.split(".") for column in self.columns)
        return np.array([self.content[key][group][measure] for group, measure in names], float)

    def _require_examples(self) -> None:
        if not self.ids:
            raise InputError(
                "this result was read without its examples. Give read_result the file from "
                "`evaluate --per-example` too"
            )


def read_result(
    source: str | os.PathLike[str] | Mapping[str, Any], *, per_example: object = None
) -> Result | dict[str, Result]:
    """Open a stored result. It needs neither the corpus nor the metrics that made it.

    - `source`: The path of a file with what `rocsumm evaluate --json` printed, or the dictionary
      from `Result.to_dict`.
    - `per_example`: The path of the file that `--per-example` wrote, or the records from
      `Result.to_rows`. Without it the result has its figures, but no texts or scores for single
      documents, which `compare` needs.

    Returns a `Result`, or for the JSON of several systems a dictionary of results by name.
    """
    with naming_source(source_name(source, "the result")):
        try:
            content = source if isinstance(source, Mapping) else json.loads(read_text(source))
            several = "systems" in content
            by_name = content["systems"] if several else {"": content}
            results = {name: _from_dict(figures) for name, figures in by_name.items()}
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            raise InputError(f"it is not what `rocsumm evaluate --json` prints ({cause})") from None
    if per_example is not None:
        with open_records(per_example, Schema(("summary",)), "per_example") as opened:
            records = list(opened)
            if opened.form.startswith(("CSV", "TSV", "Excel")):
                records = [_from_spreadsheet(record) for record in records]
            for name, result in results.items():
                rows = [row for row in records if not several or row.fields.get("system") == name]
                results[name] = _with_examples(result, rows)
    return dict(results) if several else results[""]


def _from_dict(content: Mapping[str, Any]) -> _StoredResult:
    """Rebuild a result, with no examples, from what `Result.to_dict` gave."""
    check_format(content["format"], FORMAT)
    if "protocol" not in content:
        content = _migrated_from_0_1(content)
    protocol = Protocol.from_dict(content["protocol"])
    added = {
        name: Column(column["label"], column["signature"], column["higher_is_better"])
        for name, column in content.get("added", {}).items()
    }
    extracted = {"version": 1, **content.get("extracted", {})}  # version 1 did not store its number
    result = _StoredResult(
        task=content["task"],
        split=content["split"],
        data=content["data"],
        protocol=protocol,
        ids=(),
        predictions=(),
        clipped=(),
        raw=(),
        values=np.empty((0, len(protocol.metrics) + len(added))),
        lengths=np.empty((0, len(_LENGTHS))),
        added=added,
        novelty=_novelty_from_json(content["novelty"]),
        clipped_novelty=_novelty_from_json(content.get("clipped_novelty")),
        extracted=Extracted(**extracted),
        flags=tuple(content["flags"]),
        warnings=tuple(content["warnings"]),
        content=content,
    )
    # `to_dict` reads every figure, so a missing one is an error now, and not at its first use.
    if result.to_dict()["signature"] != content["signature"]:
        raise ValueError("its signature does not fit its data and its protocol")
    return result


def _migrated_from_0_1(content: Mapping[str, Any]) -> dict[str, Any]:
    """Add the keys `data` and `protocol`, which release 0.1.0 did not store.

    It tries each protocol of that release, until one gives the stored signature.
    """
    signature = content["signature"]
    for base, stemmer, reference_rule in product(
        (ONE_SENTENCE, FULL_LENGTH), CONVENTIONS.values(), ("mean", "pairs")
    ):
        protocol = replace(base, stemmer=stemmer, reference_rule=reference_rule)
        ending = f"|{protocol.signature}"
        if signature.endswith(ending):
            data = signature.removesuffix(ending).rpartition("data:")[2]
            return {**content, "data": data, "protocol": protocol.to_dict()}
    raise KeyError("protocol")


def _novelty_from_json(shares: Mapping[str, float | None] | None) -> Novelty | None:
    return None if shares is None else {int(n): share for n, share in shares.items()}


def _from_spreadsheet(record: Record) -> Record:
    """A CSV file's row, without the apostrophes that kept its texts from being formulas."""
    cells = {name: escaping.from_spreadsheet(str(cell)) for name, cell in record.fields.items()}
    return replace(record, fields=cells)


def _with_examples(result: _StoredResult, records: Sequence[Record]) -> _StoredResult:
    """Add the per-document rows to a stored result, after checking that they give its scores."""
    by_seed: dict[object, list[Record]] = {}
    for record in records:
        check_format(record.fields.get("format", FORMAT), FORMAT)
        by_seed.setdefault(record.fields.get("seed"), []).append(record)
    seeds = [_from_rows(result, rows) for rows in by_seed.values()]

    mismatch = InputError(f"its {len(records):,} rows are not the examples behind this result")
    if len(seeds) != result.seed_count:
        raise mismatch
    if any(seed.n != result.n or seed.ids != seeds[0].ids for seed in seeds):
        raise mismatch
    mean = Result.of_seeds(seeds)
    if not np.allclose(mean._means, result._means):
        raise mismatch
    return replace(
        result,
        ids=mean.ids,
        predictions=mean.predictions,
        clipped=mean.clipped,
        raw=mean.raw,
        endings=mean.endings,
        values=mean.values,
        lengths=mean.lengths,
        mean_of=mean.mean_of,
    )


def _from_rows(result: Result, records: Sequence[Record]) -> Result:
    """Rebuild one seed's texts and scores from what `Result.to_rows` gave.

    A single seed's novelty and flags are not stored.
    """

    def numbers(row: Mapping[str, Any], names: Sequence[str]) -> list[float]:
        return [math.nan if row[name] in (None, "") else float(row[name]) for name in names]

    columns = result.columns
    ids, predictions, clipped, raw, values, lengths = [], [], [], [], [], []
    endings = {}
    for record in records:
        row = record.fields
        try:
            ids.append(str(row["id"]))
            predictions.append(str(row["summary"]))
            clipped.append(str(row["clipped"]))
            raw.append(str(row.get("raw", row["summary"])))  # release 0.1.0 stored no `raw`
            if row.get("ending"):
                endings[ids[-1]] = str(row["ending"])
            values.append(numbers(row, columns))
            lengths.append(numbers(row, _LENGTHS))
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{record.place} is not a row from `evaluate --per-example` ({error})"
            ) from None
    seed = str(records[0].fields.get("seed"))
    return Result(
        seed=int(seed) if seed.isdecimal() else None,
        task=result.task,
        split=result.split,
        data=result.data,
        protocol=result.protocol,
        added=result.added,
        ids=tuple(ids),
        predictions=tuple(predictions),
        clipped=tuple(clipped),
        raw=tuple(raw),
        endings=endings,
        values=np.array(values),
        lengths=np.array(lengths),
    )
