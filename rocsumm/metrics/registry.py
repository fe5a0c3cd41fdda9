"""Find the metrics that a user asked for: ours, another package's, or the user's own objects."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from rocsumm.errors import InputError, RocsummError, quote
from rocsumm.metrics.metric import Metric, describe
from rocsumm.text.protocol import Protocol, find_columns

METRICS = {
    "length": "rocsumm.metrics.length:Length",
    "copying": "rocsumm.metrics.copying:Copying",
    "failures": "rocsumm.metrics.failures:FailureRates",
    "judge": "rocsumm.metrics.neural.judge:Judge",
    "bertscore": "rocsumm.metrics.neural.bertscore:BertScore",
    "faithfulness": "rocsumm.metrics.neural.faithfulness:Faithfulness",
    "fluency": "rocsumm.metrics.neural.fluency:Fluency",
}
"""Each built-in metric's class, as `module:Class`. It is imported only when it is asked for."""
REFERENCE_FREE = ("failures", "copying")
"""The metrics that are computed in place of ROUGE when there are no references."""
ENTRY_POINTS = "rocsumm.metrics"
"""The entry point group in which other packages register their metrics."""
_ROUGE_NAME = re.compile(r"rouge(\d|l|lsum)")


class _Request(NamedTuple):
    """The parts of a request such as `bertscore.f1:MODEL`."""

    metric: str
    """The metric's name in lower case, such as `bertscore`."""
    name: str
    """The metric's name followed by the column's, if one was asked for, as in `bertscore.f1`."""
    model: str | None

    @classmethod
    def parse(cls, text: str) -> "_Request":
        name, colon, model = text.partition(":")
        if colon and not model.strip():
            raise InputError(f"{quote(text)} names no model; leave out the colon for the default")
        name = name.strip().lower()
        return cls(name.partition(".")[0], name, model.strip() or None)


def choose_metrics(
    given: str | Metric | Iterable[object], protocol: Protocol
) -> tuple[list[Metric], list[str]]:
    """Return the metrics to compute beside ROUGE, and the full names of the columns asked for.

    Each item of `given` is a `Metric` or its class, a metric's name, or one column's name, such as
    `bertscore.f1`. A name may end in `:MODEL`. If the protocol has no ROUGE, because there are no
    references, the metrics of `REFERENCE_FREE` are added.
    """
    items = [given] if isinstance(given, str | Metric | type) else list(given)
    models = _models_by_metric(item for item in items if isinstance(item, str))
    rouge_variants = {variant.lower() for variant in protocol.variants}
    metrics: dict[str, Metric] = {}  # by name, in lower case
    columns: list[str] = []

    def add(metric: Metric) -> list[str]:
        """Add a metric unless it is there already, and return the full names of its columns."""
        key = metric.name.lower()
        if key in rouge_variants or metrics.get(key, metric) is not metric:
            raise InputError(f"two metrics are called {metric.name}; give one another `name`")
        metrics[key] = metric
        return list(describe(metric))

    for item in items:
        if not isinstance(item, str):
            columns += add(_instantiate(item))
            continue
        request = _Request.parse(item)
        if request.metric in rouge_variants:
            if request.model:
                raise InputError(f"{quote(item)} is a metric that takes no model")
            columns += find_columns(request.name, protocol.metrics)
        elif not rouge_variants and _ROUGE_NAME.fullmatch(request.metric):
            raise InputError("ROUGE needs references; give them with --references")
        else:
            metric = metrics.get(request.metric)
            if metric is None:
                metric = _instantiate(_load(request.metric, protocol), models.get(request.metric))
            available = add(metric)
            columns += find_columns(request.name, available) if "." in request.name else available

    if not rouge_variants:
        for name in REFERENCE_FREE:
            metrics.setdefault(name, _instantiate(_load(name, protocol)))
        _require_reference_free(metrics.values())
    chosen = [metric.for_protocol(protocol) for metric in metrics.values()]
    return chosen, list(dict.fromkeys(columns))


def metric_names() -> dict[str, str]:
    """Map the name of each metric, built in or registered by a package, to its `module:Class`."""
    from importlib.metadata import entry_points

    registered = {point.name.lower(): point.value for point in entry_points(group=ENTRY_POINTS)}
    return registered | METRICS


def _models_by_metric(texts: Iterable[str]) -> dict[str, str]:
    """Read requests such as `bertscore:MODEL` into each metric's model. A metric may have one."""
    models: dict[str, str] = {}
    for request in map(_Request.parse, texts):
        if not request.model:
            continue
        if models.get(request.metric, request.model) != request.model:
            raise InputError(f"{request.metric} is given two models; use one in each call")
        models[request.metric] = request.model
    return models


def _load(name: str, protocol: Protocol) -> object:
    """Import the class of the metric that has this name."""
    from pkgutil import resolve_name

    known = METRICS if name in METRICS else metric_names()  # reading entry points is slow
    if name not in known:
        choices = ", ".join([*protocol.metrics, *sorted(known)])
        raise InputError(f"no metric {quote(name)}; choose from {choices}")
    try:
        return resolve_name(known[name])
    except RocsummError:
        raise
    except Exception as error:  # another package's import may fail in any way
        raise InputError(f"cannot load the metric {name} from {known[name]}: {error}") from error


def _instantiate(given: object, model: str | None = None) -> Metric:
    """Create a metric from its class, or check one that is an instance already."""
    if model and not getattr(given, "takes_model", False):
        raise InputError(f"{quote(getattr(given, 'name', given))} is a metric that takes no model")
    metric = given
    if isinstance(given, type) and issubclass(given, Metric):
        arguments = [model] if model else []
        metric = given(*arguments)
    if not isinstance(metric, Metric) or not isinstance(getattr(metric, "name", None), str):
        raise InputError(f"{quote(given, 80)} is not a subclass of rocsumm.Metric with a `name`")
    return metric


def _require_reference_free(metrics: Iterable[Metric]) -> None:
    for metric in metrics:
        if metric.needs_references:
            raise InputError(
                f"the metric {metric.name} needs references; give them with --references"
            )
