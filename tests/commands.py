"""Every command of the command line, by the words that call it."""

import re
import shlex

import click

from rocsumm.cli.main import main
from rocsumm.errors import InputError


def all_commands(command=main, path=""):
    found = {path: command}
    for name in command.list_commands(None) if isinstance(command, click.Group) else ():
        found |= all_commands(command.get_command(None, name), f"{path} {name}".strip())
    return found


def parse_calls(script):
    """Check the options of each call of `rocsumm` in a shell script, and run none."""
    calls = re.findall(
        r"(?<!--task )(?<!--tasks )\brocsumm ([^|>)#\n]*)", script.replace("\\\n", " ")
    )
    for call in calls:
        words, command = shlex.split(call), main
        while isinstance(command, click.Group):
            command = command.get_command(None, words.pop(0))
        try:
            command.make_context(call, words)
        except InputError as error:
            # Only a task's folder may be missing, which an earlier command would have made.
            if not str(error).startswith("no task "):
                raise
    return calls
