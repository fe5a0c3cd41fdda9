"""`rocsumm task publish`: write a copy of a task for participants, with no test references.

A leaderboard entry that is made on the copy must be valid on the full task. So the copy keeps the
tokenizer, and every test and training document with its id.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tomlkit

from rocsumm.errors import InputError, count, first_few, quote
from rocsumm.files.atomic import locked_folder, protecting_inputs, write_files
from rocsumm.files.toml_file import read_toml
from rocsumm.tasks.documents import Example
from rocsumm.tasks.own.init import write_task
from rocsumm.tasks.own.task import (
    FORMAT,
    HIDE_REFERENCES,
    PARTICIPANTS_COPY,
    SETTINGS,
    CustomTask,
    same_text_key,
    task_name,
    text_key,
)
from rocsumm.text.tokens import TURKIC, UNICODE

_STOCK_DOCUMENTS = 5
"""A summary that this many different documents have is a stock answer, such as "No findings."."""
_QUOTED_BYTES = 20
"""The shortest reference, in bytes of its `text_key`, that counts as quoted inside another text.

A shorter one may be there by chance.
"""
_COPIED_KEYS = ("about", "credit", "protocol", "language", "prompt", "rank_by")

_Splits = Mapping[str, Sequence[Example]]


@dataclass(frozen=True)
class PublishedCopy:
    """What `publish_task` wrote, and what the organiser should be told about it."""

    examples: _Splits
    """The examples of each split of the copy."""
    warnings: list[str]


def publish_task(task: CustomTask, output: Path, *, force: bool) -> PublishedCopy:
    """Write a copy of the task with no test references into `output`, for participants.

    It also sets `hide_references` in the task's own `task.toml`.
    """
    if task.is_participants_copy:
        raise InputError(f"{task.folder} is a participants' copy. Publish the full task")
    _check_output_folder(task, output)
    splits = task.stored_splits()
    if not any(example.references for example in splits["test"]):
        raise InputError(f"{task.name} test has no references to hide")
    stored = read_toml(task.folder / SETTINGS)
    hidden = _hidden_references(splits)
    settings = _copy_settings(task, stored)
    _refuse_quoted_references(settings, hidden, task.folder / SETTINGS)
    copy = _without_hidden(splits, hidden)
    warnings = [
        *_withheld_warnings(splits, copy),
        *_exposed_warnings(splits, hidden),
        *_earlier_copy_warnings(output, hidden),
    ]

    _mark_as_published(task.folder)  # first, so that no copy exists of a task that is not marked
    write_task(output, copy, settings, force=force, prune=True)

    if stored.get("publish_texts"):
        warnings.append(
            "publish_texts has no effect from now on. A site that you built with it holds the "
            "references, so build that site again."
        )
    if task_name(output) != task.name:
        warnings.append(
            f"The board's Submit page will call the task {task.name}, so hand the copy out in a "
            "folder of that name."
        )
    return PublishedCopy(copy, warnings)


def _check_output_folder(task: CustomTask, output: Path) -> None:
    """Refuse an output folder unless it is new, empty, or an earlier copy for participants.

    Any other file in it would be handed out with the copy.
    """
    task_name(output)
    if task.folder.resolve().is_relative_to(output.resolve()):
        raise InputError(f"{output} holds the full task. Write the copy to a new folder")
    if (output / SETTINGS).exists():
        with protecting_inputs():  # forget these reads, so that the files can be replaced later
            is_copy = CustomTask(output).is_participants_copy
        if not is_copy:
            raise InputError(f"{output} is a task, and not a copy. Write the copy to a new folder")
    elif others := sorted(path.name for path in output.glob("[!.]*")):
        raise InputError(
            f"{output} holds other files, which would be handed out too: {first_few(others)}. "
            "Write the copy to a new folder"
        )


def _hidden_references(splits: _Splits) -> dict[bytes, str]:
    """Return the test references to keep secret, as a mapping from `text_key` to document id.

    A reference that many documents share, such as "No findings.", is not kept secret.
    """
    ids = {}
    for example in splits["test"]:
        for reference in example.references:
            ids[text_key(reference)] = example.id
    documents_with: dict[bytes, set[bytes]] = defaultdict(set)
    for examples in splits.values():
        for example in examples:
            for key in ids.keys() & map(text_key, example.references):
                documents_with[key].add(same_text_key(example))
    return {key: id for key, id in ids.items() if len(documents_with[key]) < _STOCK_DOCUMENTS}


def _without_hidden(splits: _Splits, hidden: Collection[bytes]) -> dict[str, list[Example]]:
    """Return the splits without the references that participants must not see.

    Those are the references of any document that is in test, and any whose `text_key` is in
    `hidden`. A document of valid that has no reference left is dropped.
    """
    tested = set(map(same_text_key, splits["test"]))

    def cleared(example: Example) -> Example:
        if same_text_key(example) in tested:
            return replace(example, references=())
        kept = [text for text in example.references if text_key(text) not in hidden]
        return replace(example, references=tuple(kept))

    # A training document stays even with no summary, since training subsets are drawn from all ids.
    copy = {split: list(map(cleared, examples)) for split, examples in splits.items()}
    if "valid" in copy:
        copy["valid"] = [example for example in copy["valid"] if example.references]
        if not copy["valid"]:
            del copy["valid"]
    return copy


def _copy_settings(task: CustomTask, stored: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `task.toml` for the participants' copy, given the full task's as `stored`.

    It is built from scratch, since the organiser's comments are private.
    """
    settings: dict[str, Any] = {"format": FORMAT, "title": task.title}
    settings |= {key: stored[key] for key in _COPIED_KEYS if key in stored}
    tokenizer = task.protocol.tokenizer  # chosen from test references, which the copy lacks
    if tokenizer == TURKIC:
        tokenizer = UNICODE  # `language` makes it the Turkic one
    return settings | {"tokenizer": tokenizer.name, PARTICIPANTS_COPY: True, "splits": {}}


def _refuse_quoted_references(
    settings: Mapping[str, Any], hidden: Mapping[bytes, str], path: Path
) -> None:
    """Refuse a value in `task.toml` that quotes a test reference, as a prompt's example might."""
    for name, value in settings.items():
        if not isinstance(value, str):
            continue
        text = text_key(value)
        for key, id in hidden.items():
            if len(key) >= _QUOTED_BYTES and key in text:
                raise InputError(
                    f"{path}: `{name}` quotes a reference of the test document {quote(id)}. "
                    "Take it out, and publish again"
                )


def _mark_as_published(folder: Path) -> None:
    """Set `hide_references` in the full task's `task.toml`, and keep the rest as it is."""
    path = folder / SETTINGS
    with locked_folder(folder):
        settings = tomlkit.parse(path.read_text("utf-8-sig"))
        if not settings.get(HIDE_REFERENCES):
            settings[HIDE_REFERENCES] = True
            write_files({path: tomlkit.dumps(settings)}, state=True)


def _withheld_warnings(splits: _Splits, copy: _Splits) -> Iterator[str]:
    """Warn about the documents of train and valid that lose summaries in the participants' copy."""
    for split, examples in splits.items():
        if split == "test":
            continue
        kept = {example.id: example.references for example in copy.get(split, ())}
        ids = [quote(one.id) for one in examples if kept.get(one.id, ()) != one.references]
        if ids:
            yield (
                f"Withheld summaries of {count(len(ids), 'document')} of {split}, since test has "
                f"the same document or summary: {first_few(ids)}."
            )


def _exposed_warnings(splits: _Splits, hidden: Collection[bytes]) -> Iterator[str]:
    """Warn about test references that cannot be hidden from participants.

    These are stock answers that many documents share, and references that their own source quotes.
    """
    stock: set[bytes] = set()
    in_source = []
    for example in splits["test"]:
        keys = [text_key(reference) for reference in example.references]
        stock.update(key for key in keys if key not in hidden)
        source = same_text_key(example)
        if any(len(key) >= _QUOTED_BYTES and key in source for key in keys):
            in_source.append(quote(example.id))
    if stock:
        yield (
            f"Test has {count(len(stock), 'stock answer')} that {_STOCK_DOCUMENTS} or more "
            "documents share. Train and valid keep those."
        )
    if in_source:
        yield (
            f"In {count(len(in_source), 'test document')}, the source itself holds a reference, "
            f"which cannot be hidden: {first_few(in_source)}."
        )


def _earlier_copy_warnings(output: Path, hidden: Collection[bytes]) -> Iterator[str]:
    """Warn if the earlier copy in `output` holds what are now test references, or stray files."""
    if not (output / SETTINGS).exists():
        return
    given_away: set[bytes] = set()
    with protecting_inputs(), suppress(InputError):  # a damaged copy is replaced all the same
        for examples in CustomTask(output).stored_splits().values():
            for example in examples:
                given_away.update(key for key in map(text_key, example.references) if key in hidden)
    if given_away:
        yield (
            f"The earlier copy held {count(len(given_away), 'summary', 'summaries')} of what is "
            "now test. Whoever has that copy knows them."
        )
    names = sorted(path.name for path in output.glob("[!.]*"))
    if others := [name for name in names if name not in (SETTINGS, "splits")]:
        yield f"{output} also holds {first_few(others)}. Look at that before you hand it out."
