"""How commands print. Results go to standard output, and everything else to standard error."""

import json
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from rocsumm.errors import DataWarning
from rocsumm.report.table import Table
from rocsumm.text import escaping

if TYPE_CHECKING:
    from rocsumm.scoring.scores import Scores


def show(*tables: Table, format: str = "text") -> None:
    """Print tables to standard output."""
    click.echo("\n".join(table.render(format) for table in tables), nl=False)


def show_json(value: object) -> None:
    """Print a value to standard output as JSON."""
    click.echo(json.dumps(value, indent=2, allow_nan=False))


def say(message: str) -> None:
    """Print a line that is part of the result, to standard output."""
    click.echo(escaping.terminal(message))


def note(message: str) -> None:
    """Print a line that is not part of the result, such as what was read, to standard error."""
    click.echo(escaping.terminal(message), err=True)


def complain(kind: str, message: str) -> None:
    """Print a message to standard error after its kind, which is `error` or `warning`."""
    note(f"{kind}: {message}")


def warn(messages: Iterable[str], about: str = "") -> None:
    """Print warnings. `about` names the system or the file that they concern."""
    for message in messages:
        complain("warning", f"{about}: {message}" if about else message)


def warn_about(scores: "Scores", data_warnings: Sequence[str]) -> None:
    """Print the data's warnings once, and then each system's own warnings and `audit.FLAGS`."""
    warn(data_warnings)
    for system, result in scores.items():
        warn([text for text in result.warnings if text not in data_warnings], about=system.label)
        warn([f"it raises the flag {flag}" for flag in result.flags], about=system.label)


@contextmanager
def showing_data_warnings() -> Iterator[None]:
    """Inside this block, print each `DataWarning` once, in the form of our other warnings."""
    shown: set[str] = set()
    show_other_warning = warnings.showwarning

    def show_warning(
        message: Warning | str, category: type[Warning], *args: Any, **kwargs: Any
    ) -> None:
        if category is not DataWarning:
            show_other_warning(message, category, *args, **kwargs)
        elif str(message) not in shown:
            shown.add(str(message))
            warn([str(message)])

    with warnings.catch_warnings():
        warnings.simplefilter("always", DataWarning)
        warnings.showwarning = show_warning
        yield
