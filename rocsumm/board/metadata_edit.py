"""Edit the text of `submission.toml` as a person would, so that its comments and order stay."""

from collections.abc import Collection, Mapping
from typing import Any

import tomlkit
from tomlkit.items import AoT, Array, Table, Whitespace

from rocsumm.scoring.entry import SubmittedRun


def edit_metadata(
    text: str, details: Mapping[str, Any], kept_files: Collection[str], run: SubmittedRun
) -> str:
    """Return the edited TOML, with the fields in `details` set and with `run` added.

    An existing run is removed unless its file is in `kept_files`.
    """
    document = tomlkit.parse(text)
    _set_changed(document, details)
    fields = {key: value for key, value in run.model_dump().items() if value or key == "seed"}
    runs = document.get("runs")
    if not isinstance(runs, AoT):  # absent, or an inline array and not [[runs]] tables
        old_runs = runs.unwrap() if isinstance(runs, Array) and kept_files else []
        document.pop("runs", None)
        document["runs"] = [*(old for old in old_runs if old["file"] in kept_files), fields]
    elif all(table.get("file") in kept_files for table in runs):
        table = tomlkit.table()
        table.update(fields)
        table.trivia.indent = "" if text.endswith("\n\n") else "\n"  # one blank line above it
        runs.append(table)
    else:
        _replace_runs(runs, kept_files, fields)
    return tomlkit.dumps(document)


def _replace_runs(runs: AoT, kept_files: Collection[str], fields: Mapping[str, Any]) -> None:
    """Replace the runs that are not in `kept_files` with the new run, and keep their comments."""
    first, *others = [row for row, table in enumerate(runs) if table.get("file") not in kept_files]
    table = runs[first]
    comments = []
    for key, item in table.value.body:
        if key is not None and key.key not in fields:
            comments.append(item.trivia.comment)
    for row in others:
        comments += _all_comments(runs[row])

    for name in table.keys() - fields.keys():
        del table[name]
    _set_changed(table, fields)
    for row in reversed(others):
        del runs[row]
    for comment in comments:
        if comment:
            table.add(tomlkit.comment(comment.lstrip("# ")))


def _all_comments(table: Table) -> list[str]:
    """The comments beside a table's header, beside its keys, and on lines of their own."""
    comments = [table.trivia.comment]
    for _, item in table.value.body:
        if not isinstance(item, Whitespace):
            comments.append(item.trivia.comment)
    return comments


def _set_changed(table: Any, values: Mapping[str, Any]) -> None:
    """Set the values that differ from the table's. The rest keep their author's formatting."""
    for key, value in values.items():
        value = list(value) if isinstance(value, tuple) else value
        if table.get(key) != value:
            table[key] = value
