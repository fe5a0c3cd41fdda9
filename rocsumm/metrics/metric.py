"""`Metric`, the base class of every metric but ROUGE, and the checks on what a metric returns."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rocsumm.errors import InputError, quote
from rocsumm.stats.arrays import Floats
from rocsumm.text.protocol import Protocol

Values = Mapping[str, Floats]
"""Scores by the name of their column. Each array has one number for each document."""


class Metric(ABC):
    """The base class of a metric, which gives each summary a score in one or more named columns.

    A subclass must set `name` and implement `score`. It then gets means, confidence intervals,
    paired tests and columns in tables. Everything else has a default, and `columns`, `headline`
    and `signature` may be overridden by plain class attributes.

        class Brevity(rocsumm.Metric):
            name = "brevity"
            higher_is_better = False
            needs_references = False

            def score(self, *, predictions, references, sources):
                return {"score": [len(text) for text in predictions]}

        rocsumm.evaluate(predictions, task="sample", metrics=[Brevity()])

    To use it as `--metric brevity`, register the class under the entry point group
    `rocsumm.metrics`. It is then created with no arguments, except as `takes_model` describes.
    """

    name: str
    """The metric's name, in letters, digits and underscores.

    Results call each of its columns `NAME.COLUMN`, such as `brevity.score`.
    """
    version = "1"
    """The version of the metric's rules, which is part of its `signature`.

    Change it whenever scores change, so that old and new scores are never compared.
    """
    higher_is_better: bool | None = True
    """True if a higher score is better, False if a lower one is, and None if neither is.

    It decides which score a table sets in bold, and whether `--fail-under` or `--fail-over` fits.
    """
    needs_sources = False
    """Whether `score` reads the sources. If so, a document without one is an error."""
    needs_references = True
    """Whether `score` reads the references. Set it to False to score documents that have none."""
    may_abstain = False
    """Whether `score` may return NaN for some summaries, though not for all.

    Means and paired tests then leave those summaries out, with a warning.
    """
    takes_model = False
    """Whether the metric runs a model that the user may choose.

    If so, `--metric NAME:MODEL` passes MODEL as the constructor's only argument. Models are slow,
    so the leaderboard runs such a metric on only a part of a large split.
    """

    @property
    def columns(self) -> Sequence[str]:
        """The keys of the mapping that `score` returns. By default there is one, "score".

        A key may hold letters, digits, underscores and hyphens.
        """
        return ("score",)

    @property
    def headline(self) -> Sequence[str]:
        """The columns that the leaderboard shows. By default it shows all of `columns`."""
        return self.columns

    @property
    def signature(self) -> str:
        """One line that names every setting that changes a score. By default, `NAME:VERSION`.

        It is stored with each result, and scores with different signatures are never compared.
        A metric with settings should add them, as in `brevity:1|unit:words`.
        """
        return f"{self.name}:{self.version}"

    def label(self, column: str) -> str:
        """Return the heading that tables show for `column`, which is one of `columns`.

        By default it is the metric's name, followed by the column's if there are several.
        """
        return self.name if len(self.columns) == 1 else f"{self.name} {column}"

    @abstractmethod
    def score(
        self,
        *,
        predictions: Sequence[str],
        references: Sequence[Sequence[str]],
        sources: Sequence[str],
    ) -> Mapping[str, ArrayLike]:
        """Score a batch of summaries. Each argument has one entry for each document, in one order.

        Args:
            predictions: The summaries. Each is the answer in a model's output, clipped as the
                task's protocol says, and may be empty.
            references: Each document's reference summaries. A document may have none if
                `needs_references` is False.
            sources: The texts that were summarized. A source may be an empty string unless
                `needs_sources` is True.

        Returns:
            A mapping from each of `columns` to a list or array with one finite number for each
            prediction. NaN is allowed only with `may_abstain`. Anything else raises `InputError`.
        """

    def for_protocol(self, protocol: Protocol) -> "Metric":
        """Return the metric to use under a task's scoring rules. By default it is `self`.

        It is called before any scoring. Override it to return a copy that uses
        `protocol.tokenizer` or `protocol.splitter`, or to raise `InputError` if the metric reads
        only English and `protocol.english` is False.
        """
        return self

    def calibrated(self, references: Sequence[Sequence[str]]) -> "Metric":
        """Return the metric to use on a split that has these references. By default it is `self`.

        `score` may be given only a part of a split. Override this to return a copy that remembers
        something of the whole split, as fluency does with the threshold that the references set.
        """
        return self

    def for_correlation(self) -> "Metric":
        """Return the metric that `meta-evaluate` correlates with people. By default it is `self`.

        A pass-or-fail metric should return one that gives the number behind its verdict.
        """
        return self

    def findings(
        self, *, predictions: Sequence[str], sources: Sequence[str]
    ) -> Mapping[str, Sequence[object]]:
        """Return details that explain each summary's score. By default there are none.

        The arguments are as for `score`. The result maps a field's name to one value for each
        prediction, which JSON must be able to hold. `--per-example` adds these fields to its rows.
        """
        return {}

    def alternative_scores(
        self,
        *,
        predictions: Sequence[str],
        references: Sequence[Sequence[str]],
        sources: Sequence[str],
    ) -> Mapping[tuple[str, str], Values]:
        """Return the scores as other toolkits would compute them. By default there are none.

        The arguments are as for `score`. Each key is a short name and a description, such as
        `("unrescaled", "Not rescaled")`, and its value has the form that `score` returns.
        `--explain` shows a row for each.
        """
        return {}


@dataclass(frozen=True)
class Column:
    """What a result stores about a metric's column, so that it can be read without the metric."""

    label: str
    """The column's heading in a table."""
    signature: str
    """The signature of the column's metric."""
    higher_is_better: bool | None


def describe(metric: Metric) -> dict[str, Column]:
    """Describe each of a metric's columns, under its full name, such as `bertscore.f1`."""
    described = {}
    for column in metric.columns:
        name = _full_name(metric, column)
        described[name] = Column(metric.label(column), metric.signature, metric.higher_is_better)
    return described


def headline_columns(metric: Metric) -> list[str]:
    """List the full names of the metric's columns that the leaderboard shows."""
    return [_full_name(metric, column) for column in metric.headline]


def checked_scores(
    metric: Metric,
    predictions: Sequence[str],
    references: Sequence[Sequence[str]],
    sources: Sequence[str],
) -> Values:
    """Run a metric, and return its scores under the columns' full names.

    A user may have written the metric, so its output is checked. A missing or extra column, a
    wrong length or a value that is not a finite number raises `InputError`.
    """
    returned = metric.score(predictions=predictions, references=references, sources=sources)
    if not isinstance(returned, Mapping) or returned.keys() != set(metric.columns):
        raise InputError(
            f"the metric {metric.name} must return a mapping with the keys of its `columns`, "
            f"{list(metric.columns)}, but returned {quote(returned, 80)}"
        )
    scores = {}
    for column in metric.columns:
        name = _full_name(metric, column)
        scores[name] = _checked_column(name, returned[column], predictions, metric.may_abstain)
    return scores


def _checked_column(
    name: str, returned: ArrayLike, predictions: Sequence[str], may_abstain: bool
) -> Floats:
    """Return a column as floats. Raise `InputError` unless each prediction has a finite number.

    With `may_abstain`, some of the values may be NaN, but not all.
    """
    values = np.asarray(returned)
    is_numeric = values.dtype.kind in "biuf"  # boolean, integer, unsigned or float
    if values.shape != (len(predictions),) or not is_numeric:
        raise InputError(
            f"{name} must be one number for each of {len(predictions):,} summaries, but has "
            f"the shape {values.shape} and the type {values.dtype}"
        )
    allows_nan = may_abstain and not np.isnan(values).all()
    invalid = np.isinf(values) if allows_nan else ~np.isfinite(values)
    if invalid.any():
        first = int(invalid.argmax())
        raise InputError(
            f"{name} is {values[first]} for the summary {quote(predictions[first])}; "
            "a metric must give every summary a finite number"
        )
    return values.astype(np.float64)


def _full_name(metric: Metric, column: str) -> str:
    """Name a column `METRIC.COLUMN`. A column with the metric's own name is `METRIC.score`."""
    short = "score" if column == metric.name else column.removeprefix(f"{metric.name}.")
    name = f"{metric.name}.{short}"
    if not re.fullmatch(r"\w+\.[\w-]+", name):
        raise InputError(f"the column {quote(name)} may hold only letters, digits, _ and -")
    return name
