"""Check the outputs that the manual shows, or with `--write` bring them up to date.

Each page runs in an empty folder of its own, from top to bottom. These parts of a page are
checked, and everything else is left as it is:

- A `console` block. Each `$ command` is run, and the lines below it are what it printed. If the
  block is followed by `<!-- output -->` and `<!-- end -->`, its standard output stands between
  those instead, so that a Markdown table is shown as a table.
- A `python` block. It is run, and a `text` block right after it is what it printed.
- The text between `<!-- generated: NAME -->` and `<!-- end -->`, which `GENERATORS[NAME]` writes.

`sh` and `py` blocks are not run. A comment such as `<!-- needs: rocsumm submissions -->` names
the corpora of ROCSUMM_DATA that a page reads, and the folders of `REPOSITORY_FOLDERS`.
"""

import ast
import contextlib
import difflib
import inspect
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

import rocsumm
import rocsumm_baselines
from rocsumm.cli.main import main as rocsumm_command

ROOT = Path(__file__).resolve().parents[1]
PAGES = [
    *sorted(ROOT.glob("*.md")),
    *sorted(ROOT.glob("docs/**/*.md")),
    *sorted(ROOT.glob("baselines/**/README.md")),
    *(ROOT / folder / "README.md" for folder in ("data_splits", "submissions")),
]
REPOSITORY_FOLDERS = ("submissions", "baselines/reproduction")  # a page may need a copy of these
SHOWN_FOLDER = "/your/folder"  # stands for the folder that a page ran in
WIDTH = 96  # of help texts and signatures, whatever the terminal's

_CHECKED_PART = re.compile(
    r"""
      ^```console\n (?P<console>.*?) ^```\n
      (?P<table> \n<!--\ output\ -->\n .*? ^<!--\ end\ -->\n )?
    | ^```python\n (?P<python>.*?) ^```\n
      (?P<printed> \n```text\n .*? ^```\n )?
    | ^<!--\ generated:\ (?P<generator>\w+)\ -->\n .*? ^<!--\ end\ -->\n
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)


# Running a page


def corpora(page: Path) -> list[str]:
    """The folders of ROCSUMM_DATA that a page needs."""
    return [name for name in _needs(page) if name not in REPOSITORY_FOLDERS]


def _needs(page: Path) -> list[str]:
    comment = re.search(r"^<!-- needs: (.*) -->$", page.read_text("utf-8"), re.MULTILINE)
    return comment[1].split() if comment else []


def commands(block: str) -> Iterator[str]:
    """The commands of a `console` block, with their continuation lines and here-documents."""
    lines = iter(block.splitlines())
    for line in lines:
        if not line.startswith("$ "):
            continue
        command = [line.removeprefix("$ ")]
        while command[-1].endswith("\\"):
            command.append(next(lines))
        here_document = re.search(r"<<'(\w+)'", command[-1])
        while here_document and command[-1] != here_document[1]:
            command.append(next(lines))
        yield "\n".join(command)


def run_shell(script: str, folder: Path, data: Path | None, *, with_stderr: bool = True) -> str:
    """Run a script with this Python's `rocsumm`, and return what it printed. It must succeed."""
    environment = os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "ROCSUMM_DATA": str(data or ""),
        "ROCSUMM_OFFLINE": "1",
        "LC_ALL": "C.UTF-8",  # the order of `ls` and of `*` depends on the locale
    }
    run = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if with_stderr else subprocess.PIPE,
        encoding="utf-8",
    )
    if run.returncode:
        raise click.ClickException(f"this failed:\n{script}\n{run.stderr or run.stdout}")
    return "".join(line.rstrip() + "\n" for line in run.stdout.splitlines())


class PageRun:
    """One run of a page. Its commands share `folder`, and its Python blocks share `names`."""

    def __init__(self, page: Path, folder: Path, data: Path | None) -> None:
        self.page = page
        self.folder = folder
        self.data = data
        self.names: dict[str, Any] = {}

    def updated_text(self) -> str:
        """Run the page, and return its text with the outputs of this run."""
        needs = _needs(self.page)
        for name in REPOSITORY_FOLDERS:
            if name in needs:
                shutil.copytree(ROOT / name, self.folder / name)
        if "dialogsum" in needs and self.data:  # it stands for the reader's own files
            for file in (self.data / "dialogsum").iterdir():
                shutil.copyfile(file, self.folder / file.name)
        text = _CHECKED_PART.sub(self._updated_part, self.page.read_text("utf-8"))
        text = text.replace(str(self.folder.resolve()), SHOWN_FOLDER)
        # Only where a path begins: the data folder may be /data, and a link reference/data.md.
        for path in (self.data, ROOT):
            if path and re.search(rf"(?<![\w.]){re.escape(str(path))}\b", text):
                raise click.ClickException(f"it would show a path of the machine, {path}")
        return text

    def _updated_part(self, part: re.Match[str]) -> str:
        if part["generator"]:
            text = GENERATORS[part["generator"]]()
            return f"<!-- generated: {part['generator']} -->\n\n{text}\n\n<!-- end -->\n"
        if part["python"]:
            return self._python_block(part["python"])
        if part["table"]:
            return self._table_block(part["console"])
        return self._console_block(part["console"])

    def _console_block(self, block: str) -> str:
        session = ""
        for command in commands(block):
            session += f"$ {command}\n{run_shell(command, self.folder, self.data)}"
        if not session:
            raise click.ClickException(f"this console block has no `$ command`:\n{block}")
        return f"```console\n{session}```\n"

    def _table_block(self, block: str) -> str:
        table = run_shell("\n".join(commands(block)), self.folder, self.data, with_stderr=False)
        return f"```console\n{block}```\n\n<!-- output -->\n\n{table}\n<!-- end -->\n"

    def _python_block(self, code: str) -> str:
        printed = io.StringIO()
        with contextlib.chdir(self.folder), contextlib.redirect_stdout(printed):
            exec(code, self.names)
        block = f"```python\n{code}```\n"
        if printed.getvalue():
            block += f"\n```text\n{printed.getvalue()}```\n"
        return block


# The reference for the commands


def command_reference() -> str:
    """A section for each command, with its `--help`."""
    settings = rocsumm_command.context_settings
    root = click.Context(rocsumm_command, info_name="rocsumm", terminal_width=WIDTH, **settings)
    return "\n\n".join(_help_sections(root))


def _help_sections(context: click.Context) -> Iterator[str]:
    command = context.command
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```"
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            subcommand = command.get_command(context, name)
            assert subcommand is not None
            yield from _help_sections(click.Context(subcommand, context, info_name=name))


# The reference for Python. It is read from the source, since `inspect.signature` spells types
# differently in each version of Python, and no object holds the docstring of a field.

PUBLIC_MEMBERS = {
    "Comparison": "a b metric score_a score_b difference interval p p_permutation p_binomial "
    "p_permutation_holm p_binomial_holm wins ties losses examples to_dict",
    "ComputeMetrics": "__call__",
    "Document": "id text sentences",
    "Example": "id text sentences references document",
    "Metric": "name score columns version label headline higher_is_better needs_sources "
    "needs_references may_abstain",
    "Result": "score interval spread per_example columns scores intervals signature n ids raw "
    "predictions clipped length novelty extracted flags warnings to_dict to_rows to_frame",
    "Scorer": "__call__",
    "Subset": "ids fingerprint partial examples to_dataset",
    "TrainedModel": "summarize model step",
}
"""What the manual promises of each class. Its other members are internal, and may change."""
_BUILT_BY_USERS = ("ComputeMetrics", "Scorer")  # so the arguments of these classes are shown


def python_reference() -> str:
    """A section for each public name: the functions, then the classes, then the errors."""
    public = {f"rocsumm.{name}": getattr(rocsumm, name) for name in rocsumm.__all__}
    functions, classes, errors = [], [], []
    for name, value in public.items():
        if not inspect.isclass(value):
            functions.append(_section(name, value))
        elif issubclass(value, Exception):
            errors.append(_section(name, value))
        else:
            classes.append(_section(name, value))
    models = [
        _section("rocsumm_baselines.load_run", rocsumm_baselines.load_run),
        _section("rocsumm_baselines.TrainedModel", rocsumm_baselines.TrainedModel),
    ]
    parts = ["## Functions", *functions, "## Classes", *classes, "## Errors", *errors]
    return "\n\n".join([*parts, "## Trained models", *models])


def _section(full_name: str, value: Any) -> str:
    name = value.__name__
    parts = [f"### {full_name}"]
    if inspect.isfunction(value):
        parts.append(f"```py\n{_signature(name, _definition(value))}\n```")
    elif name in _BUILT_BY_USERS:
        parts.append(f"```py\n{_constructor(value)}\n```")
    parts.append(ast.get_docstring(_definition(value)) or "")
    if name in PUBLIC_MEMBERS:
        members = _members(value)
        rows = [_member(member, *members[member]) for member in PUBLIC_MEMBERS[name].split()]
        parts.append("\n".join(rows))
    return "\n\n".join(part for part in parts if part)


def _definition(value: Any) -> Any:
    return ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]


def _members(cls: type) -> dict[str, tuple[ast.stmt, str]]:
    """The statement that defines each of a class's methods and fields, and its docstring."""
    members: dict[str, tuple[ast.stmt, str]] = {}
    for base in reversed(cls.__mro__):
        if not base.__module__.startswith("rocsumm"):
            continue
        for node, following in pairwise([*_definition(base).body, None]):
            # A field's docstring is the string that stands after it.
            docstring = ast.literal_eval(following.value) if isinstance(following, ast.Expr) else ""
            if isinstance(node, ast.FunctionDef):
                members[node.name] = node, ast.get_docstring(node) or ""
            elif isinstance(node, ast.AnnAssign):
                members[ast.unparse(node.target)] = node, docstring
            elif isinstance(node, ast.Assign):
                members[ast.unparse(node.targets[0])] = node, docstring
    return members


def _member(name: str, node: ast.stmt, docstring: str) -> str:
    """One item of a class's list of members."""
    if isinstance(node, ast.FunctionDef):
        is_property = any("property" in ast.unparse(one) for one in node.decorator_list)
        if is_property and node.returns:
            code = f"{name}: {ast.unparse(node.returns)}"
        else:
            code = _signature(name, node, width=sys.maxsize)
    elif isinstance(node, ast.AnnAssign) and isinstance(node.value, ast.Call):  # `field(...)`
        code = f"{name}: {ast.unparse(node.annotation)}"
    else:
        code = ast.unparse(node)
    return " ".join(["-", f"`{code}`", *docstring.split()])


def _constructor(cls: type) -> str:
    members = _members(cls)
    if "__init__" in members:
        arguments = _arguments(members["__init__"][0])
    else:  # a dataclass, whose fields are its arguments
        nodes = (node for node, _ in members.values())
        arguments = [ast.unparse(node) for node in nodes if isinstance(node, ast.AnnAssign)]
    return _call(cls.__name__, arguments, WIDTH)


def _signature(name: str, function: ast.FunctionDef, width: int = WIDTH) -> str:
    returns = f" -> {ast.unparse(function.returns)}" if function.returns else ""
    return _call(name, _arguments(function), width - len(returns)) + returns


def _arguments(function: Any) -> list[str]:
    """A function's arguments but `self`, each with its type and its default."""
    spec = function.args
    required = [None] * (len(spec.args) - len(spec.defaults))
    pairs = list(zip(spec.args, [*required, *spec.defaults], strict=True))
    if spec.kwonlyargs:
        pairs += [(ast.arg("*"), None), *zip(spec.kwonlyargs, spec.kw_defaults, strict=True)]
    arguments = []
    for argument, default in pairs:
        if default is not None:
            arguments.append(f"{ast.unparse(argument)} = {ast.unparse(default)}")
        elif argument.arg != "self":
            arguments.append(ast.unparse(argument))
    if spec.kwarg:
        arguments.append(f"**{ast.unparse(spec.kwarg)}")
    return arguments


def _call(name: str, arguments: list[str], width: int) -> str:
    line = f"{name}({', '.join(arguments)})"
    if len(line) <= width:
        return line
    return "\n".join([f"{name}(", *(f"    {argument}," for argument in arguments), ")"])


GENERATORS = {"commands": command_reference, "python": python_reference}


@click.command(help=__doc__.splitlines()[0])
@click.argument("pages", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--write", is_flag=True, help="Rewrite the pages whose outputs have changed.")
def main(pages: tuple[Path, ...], write: bool) -> None:
    data = Path(os.environ["ROCSUMM_DATA"]).resolve() if os.environ.get("ROCSUMM_DATA") else None
    faults = []
    for page in pages or PAGES:
        if missing := [name for name in corpora(page) if not (data and (data / name).exists())]:
            faults.append(f"{page} was not run: ROCSUMM_DATA lacks {', '.join(missing)}")
            continue
        old = page.read_text("utf-8")
        try:
            with tempfile.TemporaryDirectory() as folder:
                new = PageRun(page, Path(folder), data).updated_text()
        except click.ClickException as error:
            faults.append(f"{page}: {error.message}")
            continue
        if new != old and write:
            page.write_text(new, "utf-8")
            click.echo(f"Rewrote {page}")
        elif new != old:
            lines = difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm="")
            click.echo("\n".join(lines))
            faults.append(f"{page} is out of date")
    if faults:
        raise click.ClickException("\n".join(faults))


if __name__ == "__main__":
    main()
