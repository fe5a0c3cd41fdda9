"""Follow dotted paths, such as `choices.0.message.content` or `turns.*.text`, into a record."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from rocsumm.files.readers.chats import role_of
from rocsumm.files.readers.records import Record, matching

_ABSENT = object()
"""The result of following a path that the record lacks. None is taken: it means JSON's null."""
_INDEX = re.compile(r"-?[0-9]{1,9}")
_SAMPLED_ITEMS = 5


def with_paths(record: Record, paths: Sequence[str]) -> Record:
    """Follow each dotted path into the record, and return a copy with the values as new fields.

    Each new field is named after its path, such as `a.b`. A path that leads nowhere is skipped, and
    so is one that is already a field's name.
    """
    root = record.fields or record.value
    added = {}
    for path in paths:
        if matching(record.fields, (path,)):
            continue
        value = _follow(root, path.split("."))
        if value is not _ABSENT:
            added[path] = value
    return replace(record, fields={**record.fields, **added}) if added else record


def value_at(root: object, path: str) -> object:
    """Return the value at a dotted path such as `choices.0.text`, or None if there is none."""
    value = _follow(root, path.split("."))
    return None if value is _ABSENT else value


def leaves(value: object, path: str = "", depth: int = 8) -> Iterator[tuple[str, object]]:
    """Yield the path and value of each scalar in a nested value, to sample what it holds.

    Only the first few items of a list are visited, and only `depth` levels.
    """
    children: Iterable[tuple[object, object]]
    if isinstance(value, Mapping):
        children = value.items()
    elif isinstance(value, list | tuple):
        children = enumerate(value[:_SAMPLED_ITEMS])
    else:
        yield path, value
        return
    if depth > 0:
        for key, child in children:
            yield from leaves(child, f"{path}.{key}" if path else str(key), depth - 1)


def nested_texts(fields: Mapping[str, object]) -> list[str]:
    """Return the paths of the texts that are nested inside a record's fields, longest first.

    What a chat's user or system said is left out, since it is never a model's summary.
    """
    lengths = {
        path: len(value)
        for path, value in leaves(fields)
        if isinstance(value, str) and " " in value and path not in fields
    }
    paths = [path for path in lengths if not _is_in_prompt(fields, path)]
    return sorted(paths, key=lambda path: -lengths[path])


def _is_in_prompt(fields: Mapping[str, object], path: str) -> bool:
    """Whether a path leads into a chat message that is not the assistant's."""
    steps = path.split(".")
    roles = {role_of(_follow(fields, steps[:length])) for length in range(1, len(steps))}
    return bool(roles - {"", "assistant"})


def _follow(value: object, steps: Sequence[str]) -> object:
    """Follow a path's keys, indexes and `*`s into a value. Return what is there, or `_ABSENT`."""
    for position, step in enumerate(steps):
        if isinstance(value, Mapping):
            keys = [step] if step in value else matching(map(str, value), (step,))
            if len(keys) != 1:
                return _ABSENT
            value = value.get(keys[0], _ABSENT)
        elif not isinstance(value, list | tuple):
            return _ABSENT
        elif step == "*":
            return _follow_each(value, steps[position + 1 :])
        elif _INDEX.fullmatch(step) and -len(value) <= int(step) < len(value):
            value = value[int(step)]
        else:
            return _ABSENT
    return value


def _follow_each(items: Sequence[object], steps: Sequence[str]) -> object:
    """Follow the rest of a path after `*` from each item of a list, and return one flat list.

    Items that lack the path are skipped. If all of them lack it, return `_ABSENT`.
    """
    results = [_follow(item, steps) for item in items]
    present = [result for result in results if result is not _ABSENT]
    if items and not present:
        return _ABSENT
    if "*" not in steps:
        return present
    flat: list[object] = []
    for result in present:
        flat += result if isinstance(result, list) else [result]
    return flat
