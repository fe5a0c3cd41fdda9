"""`rocsumm task init`: make a task's folder from a user's files, which are left unchanged."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import tomlkit

from rocsumm.errors import InputError, count, naming_source, quote
from rocsumm.files import limits
from rocsumm.files.atomic import HIDDEN_PREFIX, Content, as_bytes
from rocsumm.files.folder_update import Index, updating
from rocsumm.files.output_folder import refuse_changes
from rocsumm.files.toml_file import parse_toml
from rocsumm.tasks import TASKS
from rocsumm.tasks.documents import Example
from rocsumm.tasks.own.read_options import ReadOptions
from rocsumm.tasks.own.references import read_corpus
from rocsumm.tasks.own.task import (
    FORMAT,
    HIDE_REFERENCES,
    PARTICIPANTS_COPY,
    SETTINGS,
    SPLITS,
    same_text_key,
    task_name,
)
from rocsumm.tasks.prompts import BY_PROTOCOL
from rocsumm.text.protocol import language_code

_SPLITS_FOLDER = "splits"
_RANK_BY = "rouge1.f1"  # for either protocol, since recall rewards a list of words
_TEMPLATE = """\
format = {format}
title = {title}
about = ""   # a sentence or two, for the site
credit = ""  # who made the data, and its licence
protocol = "cnndm"  # "cnndm" scores whole summaries; "rocsumm" one sentence of up to 20 words
prompt = {prompt}
rank_by = "{rank_by}"
publish_texts = false  # the site shows scores only, unless this is true

[splits]  # paths from this folder
"""


@dataclass(frozen=True)
class NewTask:
    """What `init_task` wrote, and what the user should be told about it."""

    examples: Mapping[str, Sequence[Example]]
    """The examples of each split."""
    notes: list[str]
    """For each split, a sentence that says how its files were read."""
    warnings: list[str]


def init_task(
    folder: Path,
    sources: Mapping[str, object],
    reading: ReadOptions,
    keys: Mapping[str, str],
    *,
    force: bool,
    no_references: bool = False,
) -> NewTask:
    """Make a task's folder: a JSON Lines file for each split, and `task.toml`.

    `sources` has the user's files for each split, and `keys` has values to set in `task.toml`. With
    `no_references`, the test split keeps only its documents.
    """
    name = task_name(folder)
    language_code(keys.get("language", "en"))  # which refuses an unknown language
    if _is_set(folder, PARTICIPANTS_COPY):
        raise InputError(
            f"{folder} is a participants' copy, which must hold no test references. Change the "
            "full task, and publish it again"
        )
    unlabelled = ["train", "test"] if no_references else ["train"]
    corpus = read_corpus(sources, reading, unlabelled=unlabelled)
    splits = {split: examples for split, (examples, _) in corpus.items()}
    if no_references:
        splits["test"] = [Example(example.document, ()) for example in splits["test"]]
    for examples in splits.values():
        _check_size(examples)  # before the folder is made

    changed_splits = write_task(folder, splits, _settings(folder, keys), force=force)

    warnings = [
        *_overlap_warnings(splits),
        *_reference_warnings(splits),
        *_entry_warnings(folder, changed_splits),
    ]
    if changed_splits and _is_set(folder, HIDE_REFERENCES):
        warnings.append(
            "The participants' copy has the earlier data. Write it again with "
            "`rocsumm task publish --force`."
        )
    if name.lower() in TASKS:
        warnings.append(f"--task {name} means the built-in task. For yours, write ./{name}.")
    return NewTask(splits, [note for _, note in corpus.values()], warnings)


def write_task(
    folder: Path,
    splits: Mapping[str, Sequence[Example]],
    settings: Any,
    *,
    force: bool,
    prune: bool = False,
) -> list[str]:
    """Write the splits and `task.toml` in one update, and return the splits that changed.

    `settings` is the table of `task.toml`, whose `splits` this fills in. With `prune`, the files of
    splits that the task no longer has are deleted.
    """
    files = {split: f"{_SPLITS_FOLDER}/{split}.jsonl" for split in splits}
    index = Index(
        SETTINGS,
        data_names=re.compile(rf"{_SPLITS_FOLDER}/[\w.-]+\.jsonl"),
        parse=_listed_files,
        spare_prefix=HIDDEN_PREFIX,
    )
    # Update the folder in place. It also holds leaderboard entries and the user's own files, and
    # may be the current directory.
    with updating(folder, index, beside=False) as update:
        for split, examples in splits.items():
            update.add(files[split], map(_json_line, examples))
        settings_text = partial(_settings_text, settings, files)
        contents: dict[Path, Content] = {folder / name: path for name, path in update.files.items()}
        contents[folder / SETTINGS] = settings_text({name: name for name in update.files})
        refuse_changes(contents, "is there already, with other content", force=force)
        # An update that was killed may have left splits under their temporary names.
        spares = folder.glob(f"{_SPLITS_FOLDER}/{HIDDEN_PREFIX}*.jsonl")
        unused = [f"{_SPLITS_FOLDER}/{path.name}" for path in spares]
        if prune:
            unused += [f"{_SPLITS_FOLDER}/{split}.jsonl" for split in SPLITS if split not in splits]
        changed = update.commit(settings_text, unused)
    return [split for split, file in files.items() if file in changed]


def _settings(folder: Path, keys: Mapping[str, str]) -> Any:
    """The folder's `task.toml` as its author left it, or else a new one, with `keys` set.

    It is a tomlkit document, which keeps the author's comments and order.
    """
    title = json.dumps(task_name(folder), ensure_ascii=False)
    prompt = json.dumps(BY_PROTOCOL["cnndm"])
    template = _TEMPLATE.format(format=FORMAT, title=title, prompt=prompt, rank_by=_RANK_BY)
    settings: Any = tomlkit.parse(template)
    with suppress(OSError, ValueError):
        stored = tomlkit.parse((folder / SETTINGS).read_text("utf-8-sig"))
        if stored.get("format") == FORMAT and isinstance(stored.get("splits"), dict):
            settings = stored
    if _is_set(folder, HIDE_REFERENCES):  # keep this key even if `task.toml` is replaced
        settings[HIDE_REFERENCES] = True
    protocol = keys.get("protocol")
    if protocol and protocol != settings.get("protocol", "cnndm"):
        settings["rank_by"] = _RANK_BY  # the other protocol may lack the author's metric
        if settings.get("prompt") in BY_PROTOCOL.values():
            settings["prompt"] = BY_PROTOCOL[protocol]
    settings.update(keys)
    return settings


def _is_set(folder: Path, key: str) -> bool:
    """Whether the folder's `task.toml` sets a key to true, even if another line of it is broken."""
    path = folder / SETTINGS
    if not path.is_file():
        return False
    text = path.read_text("utf-8-sig", "replace")
    return re.search(rf"^\s*{key}\s*=\s*true", text, re.MULTILINE) is not None


def _settings_text(settings: Any, files: Mapping[str, str], stored_as: Mapping[str, str]) -> str:
    """Point `[splits]` at the splits in `files` and no others, and return the text of `task.toml`.

    `stored_as` maps each file's name to the name that it has on disk, which may be a temporary one.
    """
    for split in settings["splits"].keys() - files.keys():
        del settings["splits"][split]
    settings["splits"].update({split: stored_as[file] for split, file in files.items()})
    return tomlkit.dumps(settings)


def _listed_files(settings: bytes) -> set[str] | None:
    """The files that a `task.toml` names, or None if it is too broken to tell."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        splits = parse_toml(settings.decode("utf-8-sig"))["splits"]
        return {Path(file).as_posix() for file in splits.values()}
    return None


def _json_line(example: Example) -> str:
    row = {"id": example.id, "text": example.text, "references": example.references}
    return json.dumps(row, ensure_ascii=False) + "\n"


def _check_size(examples: Sequence[Example]) -> None:
    """Refuse a split that, written as JSON Lines, would be too large for rocsumm to read back."""
    size = 0
    for example in examples:
        line = _json_line(example)
        limits.check_line(line, f"the document {quote(example.id)} with its references")
        size += len(as_bytes(line))
    with naming_source("a split, as JSON Lines"):
        limits.check_size(size)


def _overlap_warnings(splits: Mapping[str, Sequence[Example]]) -> Iterator[str]:
    """Warn about documents that are in two splits."""
    for earlier, later in combinations(splits, 2):
        # Only the later split's keys are held. Train comes first, and is by far the largest.
        later_ids = {same_text_key(example): example.id for example in splits[later]}
        earlier_ids = {}
        for example in splits[earlier]:
            key = same_text_key(example)
            if key in later_ids:
                earlier_ids[key] = example.id
        if not earlier_ids:
            continue
        first = next(key for key in later_ids if key in earlier_ids)
        if (earlier, later) == ("train", "test"):
            effect = "Training leaves them out."
        else:
            effect = f"Scores on {later} will be too high."
        yield (
            f"{count(len(earlier_ids), 'document')} of {later} also in {earlier}, such as "
            f"{quote(later_ids[first])}, which there is {quote(earlier_ids[first])}. {effect}"
        )


def _reference_warnings(splits: Mapping[str, Sequence[Example]]) -> Iterator[str]:
    """Warn about documents that have no reference."""
    if not splits["test"][0].references:
        yield "Test has no references, so it gets no ROUGE and no leaderboard."
    training = splits.get("train", ())
    unlabelled = [example for example in training if not example.references]
    if unlabelled:
        yield (
            f"{count(len(unlabelled), 'training document')} of {len(training):,} with no summary. "
            "Only SummAE and MeanSum learn from those."
        )


def _entry_warnings(folder: Path, changed_splits: Collection[str]) -> Iterator[str]:
    """Warn if a scored split has changed and the task already has leaderboard entries."""
    scored = [split for split in changed_splits if split != "train"]
    entries = [path for path in folder.glob("submissions/[!.]*") if path.is_dir()]
    if scored and entries:
        yield (
            f"The data of {' and '.join(scored)} changed, and the task has "
            f"{count(len(entries), 'entry', 'entries')}. If the documents are others now, predict "
            "and submit again. The check refuses a run that was made for other documents, but "
            "cannot tell for one that was submitted before rocsumm 0.2.0."
        )
