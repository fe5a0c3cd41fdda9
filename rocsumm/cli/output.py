"""Results go to standard output, and everything else to standard error."""

import json
from collections.abc import Iterable
from pathlib import Path

import click

from rocsumm import escaping
from rocsumm.errors import InputError
from rocsumm.tables import Table


def complain(kind: str, message: str) -> None:
    click.echo(f"{kind}: {escaping.terminal(message)}", err=True)


def warn(messages: Iterable[str], about: str = "") -> None:
    for message in messages:
        complain("warning", f"{about}: {message}" if about else message)


def note(message: str) -> None:
    click.echo(escaping.terminal(message), err=True)


def show_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, allow_nan=False))


def show(*tables: Table, format: str = "text") -> None:
    click.echo("\n".join(table.render(format) for table in tables), nl=False)


def refuse_overwrite(output: Path | None, *inputs: str | Path | None) -> None:
    for source in map(Path, filter(None, inputs)):
        if output and output.is_file() and source.exists() and output.samefile(source):
            raise InputError(f"{output} is also an input; write to another file")
