"""Build the provenance file, which records how a prompted or served model made its predictions."""

import importlib.metadata
import json
import shlex
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import asdict
from typing import Any

from rocsumm import __version__
from rocsumm.errors import count
from rocsumm.llm.connection import OPENAI
from rocsumm.llm.replies import CUT_OFF, REFUSED, Reply
from rocsumm.llm.server import SERVED_PREFIX
from rocsumm.tasks.task import Task
from rocsumm_baselines.hub_models.prompt import Prompt
from rocsumm_baselines.inference.predictors import Predictor
from rocsumm_baselines.shared.private_paths import without_path

_LONGEST_COMMAND = 4000  # characters, which is an entry's limit


def usage(replies: Collection[Reply]) -> dict[str, int]:
    """Count the tokens of a server's replies, and the replies that were cut off or refused."""
    endings = Counter(reply.ending for reply in replies)
    return {
        "prompt_tokens": sum(reply.prompt_tokens for reply in replies),
        "completion_tokens": sum(reply.completion_tokens for reply in replies),
        "cut_off": endings[CUT_OFF],
        "refused": endings[REFUSED],
    }


def provenance(
    predictor: Predictor,
    prompt: Prompt,
    replies: Mapping[str, Reply],
    task: Task,
    options: Mapping[str, Any],
) -> dict[str, Mapping[str, Any]]:
    """Build the TOML tables that record how predictions were made: model, prompt and settings.

    `replies` are a server's, by document id, and are empty for a local model. `options` are the
    command-line options that affect the predictions.
    """
    model = dict(predictor.description)
    tables: dict[str, Mapping[str, Any]] = {"model": model}
    tables["prompt"] = {
        "name": prompt.name,
        "template": prompt.template,
        "system": prompt.system,
        "shots": prompt.shots,
        "examples": [example.id for example in prompt.examples],
    }
    if replies:
        model["served_as"] = sorted({reply.model for reply in replies.values()} - {""})
        tables |= _sent_settings(replies)
        tables["usage"] = usage(replies.values())
    else:
        tables["decoding"] = asdict(predictor.decoding)
    tables["versions"] = _versions(model)
    tables["entry"] = _entry_fields(model, prompt, task, options)
    return tables


def _sent_settings(replies: Mapping[str, Reply]) -> dict[str, Mapping[str, Any]]:
    """Build the table `decoding`, of the settings that most requests were sent with.

    If some requests had others, `decoding_by_document` holds those by document id.
    """
    counts = Counter(json.dumps(reply.settings, sort_keys=True) for reply in replies.values())
    [(commonest, _)] = counts.most_common(1)
    usual = json.loads(commonest)
    others = {id: reply.settings for id, reply in replies.items() if reply.settings != usual}
    if others:
        return {"decoding": usual, "decoding_by_document": others}
    return {"decoding": usual}


def _versions(model: Mapping[str, Any]) -> dict[str, str]:
    """Find the versions of this package, and of the libraries that ran or asked the model."""
    libraries = ["openai"] if "server" in model else ["torch", "transformers", "tokenizers"]
    if model.get("base"):
        libraries.append("peft")
    return {"rocsumm": __version__} | {name: importlib.metadata.version(name) for name in libraries}


def _entry_fields(
    model: Mapping[str, Any], prompt: Prompt, task: Task, options: Mapping[str, Any]
) -> dict[str, Any]:
    """Build the fields that `submit` copies into a leaderboard entry.

    An entry is public, so a model's path is cut to its name, and a server's address is left out.
    """
    name = without_path(model["name"].removeprefix(SERVED_PREFIX))
    is_adapter = bool(model.get("base"))
    base = without_path(model["base"]) if is_adapter else name
    subject = f"{base} and the adapter {name}" if is_adapter else name
    which_prompt = f"the standard prompt {prompt.name}" if prompt.name else "a prompt of its own"
    versions = [model.get("commit"), *map(without_path, model.get("served_as", ()))]
    version = ", ".join(version for version in versions if version and version != name)

    # Few-shot examples from the validation split count as validation labels. Only the user knows
    # what an adapter learned from, or whether that split also chose the prompt. So in the other
    # cases the field is left for them to fill.
    validation_labels = None
    if prompt.shots and not is_adapter and not task.training_size:
        validation_labels = prompt.shots

    command = _command(name, model, task, options)
    return {
        "description": f"{subject}, with {which_prompt} and {count(prompt.shots, 'example')}.",
        "parameters": model.get("parameters"),
        "pretraining": f"{base} ({version})" if version else base,
        "validation_labels": validation_labels,
        "command": command if len(command) <= _LONGEST_COMMAND else None,
    }


def _command(name: str, model: Mapping[str, Any], task: Task, options: Mapping[str, Any]) -> str:
    """Write the `rocsumm predict` command that would make the predictions again."""
    all_options = {"task": task.name, **options, "revision": model.get("commit")}
    if model.get("server", OPENAI) != OPENAI:
        all_options["base_url"] = "URL"  # a private address is not published
    words = ["rocsumm", "predict", SERVED_PREFIX + name if "server" in model else name]
    for key, value in all_options.items():
        words += _option_words(key.replace("_", "-"), value)
    return shlex.join([*words, "--output", "preds.jsonl"])


def _option_words(option: str, value: object) -> list[str]:
    """Spell one option as on the command line. A tuple repeats it, and None leaves it out."""
    if value is None:
        return []
    if isinstance(value, bool):
        return [f"--{option}" if value else f"--no-{option}"]
    values = value if isinstance(value, tuple) else (value,)
    words = []
    for item in values:
        words += [f"--{option}", str(item).replace("\n", "\\n")]
    return words
