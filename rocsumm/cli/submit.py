"""`rocsumm submit`: make a leaderboard entry from a file of predictions."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import click

from rocsumm.board.benchmark_cache import BenchmarkCache
from rocsumm.board.check_report import unscored_json
from rocsumm.board.folders import EntryFolder
from rocsumm.board.review import ONLY_TEST
from rocsumm.board.submit import locate, new_run, stored_fields, submit
from rocsumm.cli import options
from rocsumm.cli.output import note, say, show, show_json, warn
from rocsumm.cli.terminal import has_typed_ahead
from rocsumm.errors import DataError, InputError
from rocsumm.report.result_report import report
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.entry import SubmittedRun, parse_format
from rocsumm.scoring.options import Options
from rocsumm.scoring.provenance import entry_fields
from rocsumm.scoring.result import Result
from rocsumm.scoring.system import METADATA_FILE
from rocsumm.tasks import TASKS, Task
from rocsumm.tasks.subsets import draw
from rocsumm.tasks.task import LOW_RESOURCE

_TRACKS = list(dict.fromkeys(track for task in TASKS.values() for track in task.tracks))
_ParamType: TypeAlias = "click.ParamType[Any]"
_COUNT = click.IntRange(min=0)
_DECLARATIONS: dict[str, tuple[str, _ParamType]] = {
    "description": ("What the system is, in a sentence or two", click.STRING),
    "parameters": ("Number of parameters", _COUNT),
    "pretraining": ("Pre-training: models and corpora from outside the task", click.STRING),
    "training_data": ("Training data", click.STRING),
    "validation_labels": ("Validation documents whose references were used", _COUNT),
    "compute": ("Compute: hardware, steps and hours", click.STRING),
    "command": ("The command that reproduces it", click.STRING),
}
"""The fields that an entry should declare, each with its question and its type.

Each is an option of `submit`, which asks the question on a terminal if a new entry lacks the field.
"""
_DECLARATION_OPTIONS = [
    click.option(f"--{field.replace('_', '-')}", type=kind, help=f"{question}.")
    for field, (question, kind) in _DECLARATIONS.items()
]
_CAN_ASK = "rocsumm.submit.can_ask"
_READING_OPTIONS = ("split", "data_dir", "text_field", "id_field", "encoding", "strip_markers")


@click.command("submit")
@click.argument("file", type=options.SOURCE)
@click.option("--name", help="The entry's name. Its folder is named after it.")
@click.option("--track", type=click.Choice(_TRACKS), help="The track to compete in.")
@options.data
@options.fields
@click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="The run's seed. In the low-resource track it names the subset, and must be given.",
)
@click.option("--budget", help="The training budget, such as 1% or 100.")
@click.option("--fingerprint", help="The subset's, if the training split is not on this machine.")
@click.option("--partial", is_flag=True, help="It was trained on a partial copy of the corpus.")
@click.option("--author", "authors", multiple=True, help="Repeat it for each author.")
@click.option("--link", "links", multiple=True, metavar="NAME=URL", help="Such as code=https://...")
@options.group(*_DECLARATION_OPTIONS)
@click.option(
    "--submissions",
    type=options.FOLDER,
    help="The root.  [default: submissions, here or in the task's folder]",
)
@click.option("--add", is_flag=True, help="Add a seed, budget or split to an existing entry.")
@click.option(
    "--force", is_flag=True, help="Replace an existing entry's runs; with --add, one run."
)
@options.as_json
def command(file: str, add: bool, force: bool, as_json: bool, **params: Any) -> None:
    """Make a leaderboard entry from a file of predictions.

    It fills in what `predict` recorded, and on a terminal asks for the rest. On the participants'
    copy of a task, it checks the ids and the form, and gives no score.

    \b
    Example:
      rocsumm submit preds.jsonl --name my-model --track zero-shot
      rocsumm submit preds.jsonl --name my-lm --task cnndm \\
          --track low-resource --budget 1% --seed 0
    """
    task = params["task"]
    if task.is_participants_copy and task.scored_split(params["split"]) != "test":
        raise InputError(ONLY_TEST)
    benchmarks = BenchmarkCache(params["data_dir"], task)
    name = params["name"] or _ask_required("--name", click.STRING, file)
    root = options.submissions_folder(params["submissions"], task)
    folder = locate(root, task, name, replacing=add or force)
    stored = stored_fields(folder)
    track = params["track"] or stored.get("track")
    if not track:
        if add and not _was_given("task") and not folder.path.exists():
            raise _missing_task_error(root, name, folder)
        track = _ask_required("--track", click.Choice(task.tracks), file)
    reading = {key: params[key] for key in _READING_OPTIONS}
    benchmark = Benchmark.open(
        Options(task=task, on_read=note, **reading), needs_references=not task.is_participants_copy
    )
    result = benchmark.score(benchmark.read(file, needs_all=True))
    submitted = submit(
        folder,
        result=result,
        run=_describe_run(task, track, file, params, benchmarks),
        details={"name": name, "track": track, **_details(folder, stored, file, params)},
        benchmarks=benchmarks,
        add=add,
        force=force,
    )

    warn([*result.warnings, *submitted.warnings])
    _show_result(result, folder, as_json)
    note(f"\nWrote {folder.path}. Complete its {METADATA_FILE}, {_next_step(task)}.")
    kept = [key for key in _DECLARATIONS if stored.get(key, "") != "" and params[key] is None]
    if force and kept:
        note(f"Kept from before, so check that they hold for the new run: {', '.join(kept)}.")
    undeclared = [key for key in _DECLARATIONS if getattr(submitted.submission, key) in ("", None)]
    if undeclared:
        note(f"Not declared yet: {', '.join(undeclared)}.")


def _missing_task_error(root: Path, name: str, folder: EntryFolder) -> click.UsageError:
    """Make the error for `--add` with no `--task`, when the default task has no entry of this name.

    If another task has one, the message gives the options that would add a seed to it.
    """
    for task in TASKS.values():
        other = locate(root, task, name, replacing=True)
        if not (other.path / METADATA_FILE).is_file():
            continue
        needed = f"--task {task.name}"
        runs = parse_format((other.path / METADATA_FILE).read_bytes(), task).runs
        if runs:
            needed += f" --split {runs[-1].split}"
            if runs[-1].budget:
                needed += f" --budget {runs[-1].budget}"
        return click.UsageError(
            f"Missing option '--task'. For another seed of {other.path}, add {needed}"
        )
    return click.UsageError(
        f"Missing option '--task', since there is no {folder.path} to add to. For a new entry "
        "there, give --track."
    )


def _was_given(parameter: str) -> bool:
    source = click.get_current_context().get_parameter_source(parameter)
    return source != click.core.ParameterSource.DEFAULT


def _show_result(result: Result, folder: EntryFolder, as_json: bool) -> None:
    """Print the run's scores, or only that it passed if the task's copy has no test references."""
    on_copy = folder.task.is_participants_copy
    if as_json:
        content = unscored_json(result) if on_copy else result.to_dict()
        show_json({**content, "folder": str(folder.path)})
    elif on_copy:
        say(f"{result.title}. The ids and the form are right. Only the organiser can score it.")
    else:
        show(report(result))


def _next_step(task: Task) -> str:
    if task.is_participants_copy:
        return "and send that folder to the organiser"
    if task.folder:
        return "and build the board"
    return "commit it, and open a pull request"


def _describe_run(
    task: Task, track: str, file: str, params: Mapping[str, Any], benchmarks: BenchmarkCache
) -> SubmittedRun:
    """Build a run from the options. A low-resource run also records its training subset."""
    budget = params["budget"]
    seed = params["seed"]
    partial = params["partial"]
    fingerprint = params["fingerprint"] or ""
    if track == LOW_RESOURCE and track in task.tracks:
        budget = budget or _ask_required("--budget", click.STRING, file)
        if not _was_given("seed"):  # the seed picks the training subset, so do not assume 0
            seed = _ask_required("--seed", _COUNT, file)
        if not fingerprint:
            try:
                subset = draw(task, budget, seed, benchmarks.locations)
            except DataError as error:
                raise DataError(f"{error}\nOr give the subset's --fingerprint.") from None
            warn(subset.warnings)
            fingerprint = subset.fingerprint
            partial = partial or subset.partial
    budget = task.budget(budget).name if budget else ""
    return new_run(task.scored_split(params["split"]), seed, budget, fingerprint, partial)


def _details(
    folder: EntryFolder, stored: Mapping[str, Any], file: str, params: Mapping[str, Any]
) -> dict[str, Any]:
    """The entry's fields to set: from the options, from what `predict` recorded, or by asking."""
    recorded = entry_fields(Path(file).expanduser())
    is_new = not (folder.path / METADATA_FILE).exists()

    authors = params["authors"]
    if is_new and not authors:
        authors = (_ask_optional("Authors, separated by commas", file) or "").split(",")
    links = params["links"]
    if is_new and not links:
        links = (_ask_optional("Links, as NAME=URL separated by spaces", file) or "").split()
    details: dict[str, Any] = {
        "authors": [author.strip() for author in authors if author.strip()] or None,
        "links": dict(map(_parse_link, links)) or None,
    }
    for field, (question, kind) in _DECLARATIONS.items():
        value = params[field]
        if value is None and stored.get(field, "") == "":  # what the entry already says stays
            value = recorded.get(field)
        if value is None and is_new:
            value = _ask_optional(question, file, kind)
        details[field] = value
    return {field: value for field, value in details.items() if value is not None}


def _parse_link(link: str) -> tuple[str, str]:
    name, equals, address = link.partition("=")
    if not equals or "://" in name:
        raise InputError(f"write the link {link!r} as NAME=URL, such as code=https://...")
    return name, address


def _can_ask(file: str) -> bool:
    """Whether to ask the user questions: standard input is a terminal that is not otherwise in use.

    It is in use if `file` is `-`, or if text is waiting before the first question. That text is the
    rest of some pasted commands, and is meant for the shell.
    """
    if file == "-" or sys.stdin is None or not sys.stdin.isatty():
        return False
    remembered = click.get_current_context().meta  # check once: later input is an early answer
    if _CAN_ASK not in remembered:
        remembered[_CAN_ASK] = not has_typed_ahead()
    return bool(remembered[_CAN_ASK])


def _ask_required(option: str, kind: _ParamType, file: str) -> Any:
    """Ask for the value of an option that was left out, or fail if nobody can be asked."""
    if not _can_ask(file):
        raise click.UsageError(f"Missing option '{option}'.")
    return click.prompt(option.lstrip("-").capitalize(), type=kind, err=True)


def _ask_optional(question: str, file: str, kind: _ParamType = click.STRING) -> Any:
    """Ask a question, and return None if it is skipped or nobody can be asked."""
    if not _can_ask(file):
        return None

    def convert(text: str) -> Any:
        return kind.convert(text, None, None) if text.strip() else None

    prompt = f"{question} (Enter to skip)"
    return click.prompt(prompt, "", value_proc=convert, show_default=False, err=True)
