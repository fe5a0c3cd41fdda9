"""Options that several commands share.

Most names here are decorators that add one option or a group of them, as in `@options.task`, or
functions that make such decorators. `FILE`, `FOLDER`, `SOURCE` and `TASK` are types for options.
"""

import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click

from rocsumm.llm.devices import DEVICE_VARIABLE, DEVICES
from rocsumm.llm.judge_variables import (
    JUDGE_CONCURRENCY_VARIABLE,
    JUDGE_KEY_VARIABLE,
    JUDGE_URL_VARIABLE,
)
from rocsumm.report.table import FORMATS
from rocsumm.tasks import TASKS, Task, get_task
from rocsumm.text.protocol import CONVENTIONS
from rocsumm.text.tokens import TOKENIZERS

F = TypeVar("F", bound=Callable[..., Any])

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
SOURCE = click.Path(allow_dash=True, readable=False)
"""A file to read, or `-`. click does not check it, since our readers give better errors."""


class _TaskType(click.Choice[str]):
    """The type of `--task`, which turns a built-in task's name or a folder into a `Task`."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return get_task(value.lower() if str(value).lower() in TASKS else value)

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return f"[{'|'.join(TASKS)}|DIR]"


TASK = _TaskType(list(TASKS))


def group(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Join several options into one decorator. The help lists them in this order."""

    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def completing(names: Callable[[Task], Iterable[str]]) -> Callable[..., list[str]]:
    """Make an option's Tab completion, which offers `names(task)` for the task typed so far."""

    def complete(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
        chosen = context.params.get("task")
        tasks = [chosen] if chosen else TASKS.values()
        known = dict.fromkeys(name for task in tasks for name in names(task))
        return [name for name in known if name.startswith(start)]

    return complete


_TASK_HELP = (
    "A built-in task, or the folder of your own. `sample` is a few model-written stories for "
    "trying things out."
)
task = click.option("--task", type=TASK, default="rocsumm", show_default=True, help=_TASK_HELP)
split = click.option(
    "--split",
    default="test",
    show_default=True,
    metavar="NAME",
    shell_complete=completing(lambda task: task.splits + task.training_splits),
    help="The task's split, such as `test` or `valid`. `validation` and `dev` mean `valid`.",
)
data_dir = click.option(
    "--data-dir",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Look for the corpus in this folder, before ROCSUMM_DATA and the cache.",
)
data = group(task, split, data_dir)
limit = click.option(
    "--limit", type=click.IntRange(min=1), metavar="N", help="Use only the first N documents."
)

only_task = click.option(
    "--task",
    type=TASK,
    help="Use only this task, which may be the folder of your own.  [default: all built-in tasks]",
)


def submissions_folder(given: Path | None, task: Task | None) -> Path:
    """Return the folder of leaderboard entries, which is `given` if the user named one.

    The default is `submissions`, inside a user's own task or else in the working directory.
    """
    if given:
        return given
    if task and task.folder:
        return task.folder / "submissions"
    return Path("submissions")


as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print the result as one JSON object."
)
format = click.option(
    "--format",
    type=click.Choice(FORMATS, case_sensitive=False),
    default="text",
    show_default=True,
    help="The format in which tables are printed.",
)
output = group(as_json, format)

language = group(
    click.option(
        "--tokenizer",
        type=click.Choice(TOKENIZERS),
        help="How text is cut into tokens.  [default: chosen from the references]",
    ),
    click.option(
        "--language",
        metavar="CODE",
        help="Stem words and split sentences by the rules of this language, such as de.",
    ),
)
scoring = group(
    click.option(
        "--convention",
        type=click.Choice(list(CONVENTIONS)),
        default="rouge-score",
        show_default=True,
        help="Whose stemming to use. `rouge155` is that of the Perl scorer in older papers.",
    ),
    click.option(
        "--engine",
        type=click.Choice(["fast", "reference"]),
        default="fast",
        show_default=True,
        help="Which library computes ROUGE. `reference` is Google's rouge-score, which is slower "
        "and gives the same scores.",
    ),
    language,
)


def _environment_option(variable: str, flag: str, **settings: Any) -> Callable[[Any], Any]:
    """An option that sets an environment variable while the command runs.

    The command gets no argument for it. Models read the variable, and a cluster's jobs inherit it.
    """

    def set_variable(context: click.Context, parameter: click.Parameter, value: object) -> None:
        if value:
            context.call_on_close(partial(restore, os.environ.get(variable)))
            os.environ[variable] = str(value)

    def restore(value: str | None) -> None:
        if value is None:
            del os.environ[variable]
        else:
            os.environ[variable] = value

    return click.option(flag, callback=set_variable, expose_value=False, **settings)


device = _environment_option(
    DEVICE_VARIABLE,
    "--device",
    type=click.Choice(DEVICES),
    help="The device on which models run.  [default: a GPU if there is one]",
)


def _metric_names(task: Task) -> list[str]:
    from rocsumm.metrics.registry import metric_names

    return [*task.protocol.metrics, *metric_names()]


def metrics(help: str) -> Callable[[F], F]:
    """Make a decorator that adds `--metric`, and the options that say where its model runs."""
    complete = completing(_metric_names)
    named = click.option("--metric", "metrics", multiple=True, shell_complete=complete, help=help)
    server = _environment_option(
        JUDGE_URL_VARIABLE,
        "--base-url",
        metavar="URL",
        help="The address of the server that runs the `judge` metric's model.",
    )
    key = _environment_option(
        JUDGE_KEY_VARIABLE,
        "--api-key-env",
        metavar="NAME",
        help="The environment variable that holds that server's API key.",
    )
    concurrency = _environment_option(
        JUDGE_CONCURRENCY_VARIABLE,
        "--concurrency",
        type=click.IntRange(1, 512),
        metavar="N",
        help="The most requests that this server is sent at once.  [default: 8]",
    )
    return group(named, device, server, key, concurrency)


seed = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    show_default=True,
    metavar="N",
    help="The random seed.",
)
novelty = click.option(
    "--novelty/--no-novelty",
    default=True,
    help="Count the summaries' n-grams that their sources lack.  [default: on]",
)

force = click.option(
    "--force",
    is_flag=True,
    help="Also replace files in the output folder that rocsumm did not write, or that were edited.",
)

id_field = click.option(
    "--id-field", metavar="NAME", help="The field that holds the document's id."
)
encoding = click.option(
    "--encoding",
    metavar="NAME",
    help="The encoding of any text file that is not UTF-8, such as cp1251.  [default: detected]",
)
source_field = click.option(
    "--source-field", metavar="NAME", help="The field that holds the text to be summarized."
)
fields = group(
    click.option(
        "--text-field",
        metavar="NAME",
        help="The field that holds the summary. Every field option also takes a path into nested "
        "JSON, such as choices.0.text.",
    ),
    id_field,
    encoding,
    click.option(
        "--strip-markers",
        is_flag=True,
        help="Remove special tokens, and sentence and subword markers, from the references too.",
    ),
)


def _files(context: click.Context, parameter: click.Parameter, paths: tuple[str, ...]) -> object:
    """Wrap a repeated option's paths in `Files`, so that they are not taken for literal texts."""
    if not paths:
        return None
    from rocsumm.files.readers.dispatch import Files

    return Files(paths)


def references(help: str) -> Callable[[F], F]:
    """Make the repeatable option `--references`, with this help text."""
    return click.option(
        "--references", type=SOURCE, metavar="FILE", multiple=True, callback=_files, help=help
    )


documents = click.option(
    "--documents",
    "sources",
    type=SOURCE,
    metavar="FILE",
    help="A file of the texts that were summarized. Without --references, only the metrics that "
    "need no reference are reported.",
)
data_or_references = group(
    click.option(
        "--task",
        type=TASK,
        help=f"{_TASK_HELP} With --references or --documents, it only picks the protocol.  "
        "[default: rocsumm, or with those options cnndm, which scores whole summaries]",
    ),
    split,
    limit,
    data_dir,
    references("Score against the references in this file. Repeat it for more references."),
    click.option(
        "--reference-field",
        metavar="NAME",
        multiple=True,
        help="The field of --references that holds a reference. Repeat it for more.",
    ),
    source_field,
    fields,
    click.option(
        "--allow-missing",
        is_flag=True,
        help="Score a missing prediction as 0, and leave out a document that has no reference.",
    ),
    click.option(
        "--as-given",
        is_flag=True,
        help="Score each prediction as it is: cut no reasoning or preamble, keep its line breaks, "
        "and do not check the predictions' order.",
    ),
)
