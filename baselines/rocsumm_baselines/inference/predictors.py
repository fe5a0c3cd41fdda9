"""Set up the model that `predict` runs: a trained run, a local model to prompt, or a server's."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from rocsumm.errors import InputError, quote
from rocsumm.llm.server import DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT, SERVED_PREFIX, ChatServer
from rocsumm.tasks.task import Task
from rocsumm_baselines.hub_models.adapter import AdapterDefaults
from rocsumm_baselines.hub_models.prompt import Prompt
from rocsumm_baselines.hub_models.served import Served
from rocsumm_baselines.inference.loading import load_run
from rocsumm_baselines.inference.predict import Summarizer
from rocsumm_baselines.shared.lm.settings import Search
from rocsumm_baselines.shared.settings import parse_section, parse_value


@dataclass(frozen=True)
class Predictor:
    """A model that is ready to predict, with its decoding settings and facts to report."""

    model: Summarizer
    decoding: Any
    """The settings that the model's `summaries` takes."""
    identity: object
    """A value that changes when the model does, so that `predict` resumes only with this one."""
    origin: str
    """The end of the sentence "Wrote the summaries, ...", such as "by prompting gpt2"."""
    subset: Mapping[str, Any] = field(default_factory=dict)
    """The description of the training subset that the model learned from or was shown, if any."""
    description: Mapping[str, Any] = field(default_factory=dict)
    """The `[model]` table of the file that records how a prompted or served model was run."""


def trained_predictor(run: Path, latest: bool, settings: Sequence[str]) -> Predictor:
    """Load a run folder's model. `settings` are `KEY=VALUE` for its `[decode]`."""
    from rocsumm_baselines.shared.run import Run  # needs the `models` extra

    trained = load_run(run, latest=latest, settings=settings)
    opened = Run.open(run)
    return Predictor(
        model=trained.model,
        decoding=trained.recipe.decode,
        identity=opened.identity(latest),
        origin=f"with the weights of step {trained.step:,}",
        subset=opened.data.get("subset", {}),
    )


def prompted_predictor(
    name: str, task: Task, prompt: Prompt, settings: Sequence[str], revision: str | None
) -> Predictor:
    """Load a hub model, a model folder or an adapter. `settings` are `KEY=VALUE` for `Search`."""
    from rocsumm_baselines.hub_models.prompted import Prompted  # imports PyTorch

    changes = _parse_settings(settings)
    model = Prompted(name, prompt, revision or "main")
    adapter_defaults = AdapterDefaults.read(Path(name))
    default = adapter_defaults.decode if adapter_defaults else model.search_for(task)
    search = parse_section(Search, "decode", asdict(default) | changes)
    origin = f"by prompting {name}"
    if model.prompt.chat:
        origin += " through its chat template"
    return Predictor(model, search, model.identity, origin, description=model.describe())


def served_predictor(
    name: str,
    prompt: Prompt,
    settings: Sequence[str],
    *,
    base_url: str | None,
    api_key_env: str | None,
    concurrency: int | None,
    timeout: float | None,
    allow_missing: bool,
) -> Predictor:
    """Set up the requests to `openai:MODEL`. `settings` are `KEY=VALUE` for each request's body."""
    changes = _parse_settings(settings)
    model = name.removeprefix(SERVED_PREFIX)
    if not model:
        raise InputError(f"write the model's name after {SERVED_PREFIX}")
    reserved = sorted(changes.keys() & {"model", "messages", "stream", "n"})
    if reserved:
        raise InputError(f"cannot set {reserved[0]}: each document is one request, with one answer")
    try:
        json.dumps(changes, allow_nan=False)
    except (TypeError, ValueError):
        raise InputError("a date or a NaN in --set cannot be sent; put it in quotes") from None
    server = ChatServer(
        model,
        base_url,
        api_key_env,
        changes,
        timeout or DEFAULT_TIMEOUT,
        concurrency or DEFAULT_CONCURRENCY,
    )
    return Predictor(
        model=Served(server, prompt, allow_missing),
        decoding=dict(sorted(changes.items())),
        identity=[server.url, model, prompt],
        origin=f"by asking {model} at {server.url}",
        description={"name": name, "server": server.url, "chat": True},
    )


def _parse_settings(settings: Sequence[str]) -> dict[str, Any]:
    """Read `KEY=VALUE` or `decode.KEY=VALUE` assignments as a table."""
    table = {}
    for assignment in settings:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"cannot set {quote(assignment)}: write decode.KEY=VALUE")
        table[key.strip().removeprefix("decode.")] = parse_value(value.strip())
    return table
