"""`rocsumm predict`: write the summaries of a trained, prompted or served model."""

import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from rocsumm.cli import options
from rocsumm.cli.output import note, warn
from rocsumm.errors import count, quote
from rocsumm.files.atomic import check_output
from rocsumm.files.locations import Locations
from rocsumm.llm.replies import CUT_OFF, REFUSED, Reply
from rocsumm.llm.server import SERVED_PREFIX
from rocsumm.scoring.provenance import write_provenance
from rocsumm.tasks import Task, get_task
from rocsumm.tasks.documents import Document
from rocsumm.tasks.prompts import BY_PROTOCOL
from rocsumm_baselines.cli.progress import DecodingProgress
from rocsumm_baselines.hub_models.adapter import AdapterDefaults
from rocsumm_baselines.hub_models.prompt import Prompt, draw_shots
from rocsumm_baselines.inference import predictors
from rocsumm_baselines.inference.loading import require_models
from rocsumm_baselines.inference.predict import Answer, ending, write_predictions
from rocsumm_baselines.inference.provenance import provenance, usage

# The three kinds of model, as an error names them.
_TRAINED = "a run"
_PROMPTED = "a hub model or a model folder"
_SERVED = "a served model"

_PROMPT_OPTIONS = ("prompt", "system", "shots", "budget", "seed")
_LOCAL_OPTIONS = ("chat", "source_tokens", "revision")
_SERVER_OPTIONS = ("base_url", "api_key_env", "concurrency", "timeout", "allow_missing")
_OPTIONS_OF_KIND = {
    _TRAINED: ("latest",),
    _PROMPTED: _PROMPT_OPTIONS + _LOCAL_OPTIONS,
    _SERVED: _PROMPT_OPTIONS + _SERVER_OPTIONS,
}
_FLAGS = ("latest", "allow_missing")  # these are False when absent, and the others None


@click.command("predict")
@click.argument("run", type=click.Path())  # not a `Path`, which would change a served model's name
@click.option("--latest", is_flag=True, help="Use the last weights, not the best on valid.")
@click.option(
    "--set", "settings", multiple=True, metavar="decode.KEY=VALUE", help="Decode another way."
)
@click.option("--output", type=options.FILE, required=True, help="The predictions file to write.")
@click.option("--task", type=options.TASK, help="[default: the run's own, or else rocsumm]")
@options.split
@click.option(
    "--documents", type=options.SOURCE, metavar="FILE", help="Summarize these texts, not a split."
)
@options.id_field
@options.source_field
@options.encoding
@options.limit
@click.option(
    "--prompt",
    help="The text goes where {text} is, or else on the line before. \\n is a line break.  "
    "[default: the task's standard prompt]",
)
@click.option("--system", metavar="TEXT", help="A system message.")
@click.option("--shots", type=click.IntRange(min=0), metavar="K", help="Show K examples first.")
@click.option("--budget", help="With --shots: the subset that they come from.  [default: K]")
@click.option("--seed", type=click.IntRange(min=0), help="With --shots: which.  [default: 0]")
@click.option(
    "--chat/--no-chat",
    default=None,
    help="Hub model: use its chat template.  [default: if it has one]",
)
@click.option("--source-tokens", type=click.IntRange(min=1), help="Hub model: read this many.")
@click.option("--revision", help="Hub model: the branch or commit.  [default: main]")
@click.option("--base-url", metavar="URL", help="Server: its address.  [default: OpenAI's]")
@click.option("--api-key-env", metavar="NAME", help="Server: the variable that holds its key.")
@click.option(
    "--concurrency", type=click.IntRange(1, 512), help="Server: requests at once.  [default: 8]"
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    help="Server: seconds to wait for an answer.  [default: 600]",
)
@click.option(
    "--allow-missing", is_flag=True, help="Server: leave out the documents whose requests fail."
)
@options.device
@options.data_dir
def command(
    run: str,
    settings: tuple[str, ...],
    output: Path,
    task: Task | None,
    split: str,
    documents: str | None,
    id_field: str | None,
    source_field: str | None,
    encoding: str | None,
    limit: int | None,
    data_dir: Path | None,
    **kind_options: Any,
) -> None:
    """Write a model's summaries, for `evaluate` and `submit`.

    RUN is a folder of `rocsumm train`, a hub model, a model's or an adapter's folder, or
    openai:MODEL for a model behind an OpenAI-style server. After an interruption, the same command
    goes on where it stopped.

    \b
    Example:
      rocsumm predict openai:my-model --base-url http://127.0.0.1:8000/v1 --output preds.jsonl
      rocsumm predict HuggingFaceTB/SmolLM2-360M-Instruct --shots 3 --output preds.jsonl
      rocsumm predict runs/bart --documents tickets.csv --limit 10 --output ten.jsonl
    """
    kind, default_task = _kind_and_default_task(run, kind_options)
    _check_options(kind, kind_options)
    if documents is None and (id_field or source_field):
        raise click.UsageError("--id-field and --source-field need --documents.")
    # A trained model needs its task only for a split, and a user's task may have moved.
    chosen_task = task or get_task(default_task if documents is None else "rocsumm")
    locations = Locations.from_environment(data_dir)
    if documents is None:
        data = chosen_task.load(split, locations)
        warn(data.warnings)
        all_texts = data.documents
        source_name = str(data)
    else:
        all_texts = _read_documents(documents, id_field, source_field, encoding)
        source_name = documents
    texts = all_texts[:limit]
    check_output(output)  # before a model is downloaded

    prompt = None
    if kind == _TRAINED:
        predictor = predictors.trained_predictor(Path(run), kind_options["latest"], settings)
    else:
        has_task = task is not None or documents is None
        template = chosen_task.prompt if has_task else BY_PROTOCOL["rocsumm"]
        prompt = _prompt(Path(run), template, kind_options)
        prompt, subset = _with_shots(prompt, chosen_task, locations, kind_options)
        predictor = _prompted_predictor(run, chosen_task, prompt, settings, kind_options)
        predictor = replace(predictor, subset=subset)
    warn(predictor.subset.get("warnings", ()))
    if documents is not None or chosen_task.folder:  # built-in articles are cut on purpose
        _warn_of_long_texts(predictor, texts)

    with closing(DecodingProgress()) as report:
        answers = write_predictions(
            output,
            predictor.model,
            texts,
            predictor.decoding,
            identity=predictor.identity,
            report=report,
        )
    written = len(answers)
    replies = {id: answer for id, answer in answers.items() if isinstance(answer, Reply)}
    if prompt:
        recorded = {key: kind_options[key] for key in _PROMPT_OPTIONS + _LOCAL_OPTIONS}
        recorded = {"split": split, **recorded, "set": settings}
        write_provenance(output, provenance(predictor, prompt, replies, chosen_task, recorded))

    note(f"Wrote {written:,} summaries of {source_name} to {output}, {predictor.origin}.")
    _report_usage(replies.values())
    if prompt:  # a recipe's limit is its summaries' intended length
        _warn_of_endings(answers.values())
    # With another `--task`, a trained model's training subset is not one of that task's.
    subset_is_of_task = prompt is not None or task is None or task.argument == default_task
    if written < len(texts):
        warn([f"{count(len(texts) - written, 'document')} left out. The same command asks again."])
    elif written < len(all_texts):
        note(f"They are the first of {len(all_texts):,}: score them with --limit {written}.")
    elif documents is None and predictor.subset and subset_is_of_task:
        note(f"To submit it: {_submit_command(output, chosen_task, data.name, predictor.subset)}")


def _kind_and_default_task(run: str, kind_options: Mapping[str, Any]) -> tuple[str, str]:
    """Return RUN's kind (`_TRAINED`, `_PROMPTED` or `_SERVED`), and its task without `--task`."""
    if run.startswith(SERVED_PREFIX):
        return _SERVED, "rocsumm"
    if kind_options["base_url"]:
        raise click.UsageError("With --base-url, write the model as openai:MODEL.")
    require_models()
    from rocsumm_baselines.shared.run import Run, is_run

    if is_run(Path(run)):
        return _TRAINED, Run.open(Path(run)).recipe.data.task
    return _PROMPTED, "rocsumm"


def _check_options(kind: str, kind_options: Mapping[str, Any]) -> None:
    """Refuse an option that is for another kind of model, or that needs `--shots`."""
    for key, value in kind_options.items():
        is_given = value if key in _FLAGS else value is not None
        if is_given and key not in _OPTIONS_OF_KIND[kind]:
            raise click.UsageError(f"--{key.replace('_', '-')} is not for {kind}.")
    chooses_shots = kind_options["budget"] or kind_options["seed"] is not None
    if chooses_shots and not kind_options["shots"]:
        raise click.UsageError("--budget and --seed choose the examples of --shots.")


def _read_documents(
    file: str, id_field: str | None, source_field: str | None, encoding: str | None
) -> list[Document]:
    """Read the file of `--documents`, and say how it was read."""
    from rocsumm.tasks.own.read_options import ReadOptions
    from rocsumm.tasks.own.references import read_documents

    reading = ReadOptions(id_field=id_field, source_field=source_field, encoding=encoding)
    documents, description = read_documents(file, reading)
    note(description)
    empty = [document.id for document in documents if not document.text.strip()]
    if empty:
        warn([f"{count(len(empty), 'document')} with no text, such as {quote(empty[0])}."])
    return documents


def _prompt(run: Path, template: str, kind_options: Mapping[str, Any]) -> Prompt:
    """Build the prompt from `template`, or from the one that `export` saved with the adapter `run`.

    `--prompt`, `--system`, `--chat` and `--source-tokens` override it.
    """
    adapter_defaults = AdapterDefaults.read(run)
    default = adapter_defaults.prompt if adapter_defaults else Prompt(template, chat=None)
    changes = {}
    for option, field in (("prompt", "template"), ("system", "system")):
        if kind_options[option] is not None:
            changes[field] = kind_options[option].replace("\\n", "\n")
    for option in ("chat", "source_tokens"):
        if kind_options[option] is not None:
            changes[option] = kind_options[option]
    return replace(default, **changes)


def _with_shots(
    prompt: Prompt, task: Task, locations: Locations, kind_options: Mapping[str, Any]
) -> tuple[Prompt, Mapping[str, Any]]:
    """Add the few-shot examples that `--shots` asks for to the prompt.

    Return the prompt, and a description of the training subset that they came from, or else `{}`.
    """
    shots = kind_options["shots"]
    if not shots:
        return prompt, {}
    seed = kind_options["seed"] or 0
    examples, subset = draw_shots(task, shots, kind_options["budget"], seed, locations)
    description = subset.describe() if subset else {}
    return replace(prompt, shots=shots, examples=tuple(examples)), description


def _prompted_predictor(
    name: str, task: Task, prompt: Prompt, settings: Sequence[str], kind_options: Mapping[str, Any]
) -> predictors.Predictor:
    if name.startswith(SERVED_PREFIX):
        server_options = {key: kind_options[key] for key in _SERVER_OPTIONS}
        return predictors.served_predictor(name, prompt, settings, **server_options)
    name = Path(name).as_posix()
    return predictors.prompted_predictor(name, task, prompt, settings, kind_options["revision"])


def _warn_of_long_texts(predictor: predictors.Predictor, texts: Sequence[Document]) -> None:
    cut = predictor.model.length_warnings(texts, predictor.decoding)
    if cut:
        warn([f"{count(len(cut), 'text')} of {len(texts):,} will be cut. {cut[0]}"])


def _report_usage(replies: Collection[Reply]) -> None:
    """Say how many tokens a server used."""
    used = usage(replies)
    if used["prompt_tokens"]:
        note(f"Tokens: {used['prompt_tokens']:,} read, and {used['completion_tokens']:,} written.")


def _warn_of_endings(answers: Iterable[Answer]) -> None:
    """Warn of the answers that were cut off or refused."""
    endings = Counter(map(ending, answers))
    if endings[CUT_OFF]:
        cut_off = count(endings[CUT_OFF], "answer")
        warn([f"{cut_off} cut off. For more room, use --set max_tokens=N."])
    if endings[REFUSED]:
        warn([f"{count(endings[REFUSED], 'answer')} refused, and written as empty."])


def _submit_command(output: Path, task: Task, split: str, subset: Mapping[str, Any]) -> str:
    """Return the `rocsumm submit` command for these predictions, with their training subset."""
    flags = [f"--{key} {subset[key]}" for key in ("budget", "seed", "fingerprint")]
    if subset["partial"]:
        flags.append("--partial")
    command = ["rocsumm", "submit", str(output), "--name", "NAME", "--task", task.argument]
    return f"{shlex.join(command)} --split {split} --track low-resource {' '.join(flags)}"
