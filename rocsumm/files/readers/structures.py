"""Turn lists, mappings and data frames into records, whether they come from JSON or from Python.

pandas and Arrow objects are recognised by their attributes, so that neither library is imported.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from rocsumm.errors import InputError
from rocsumm.files.readers.records import Record, Schema, matching
from rocsumm.files.readers.tool_layouts import rows_of_log

_WRAPPER_KEYS = ("predictions", "summaries", "references", "outputs", "results", "data", "rows")
"""The keys that may hold the records, in an object like `{"model": ..., "predictions": [...]}`."""


class KeyedItem(NamedTuple):
    """One key of a mapping, its value, and where it is for messages, such as `entry 3`."""

    place: str
    key: object
    value: object


def python_records(source: object, schema: Schema) -> Iterator[Record]:
    """Return the records of a DataFrame, a Series, an Arrow table, a mapping or a sequence."""
    if hasattr(source, "columns") and hasattr(source, "iloc"):
        return _frame_records(source, schema)
    if hasattr(source, "to_pylist"):  # an Arrow table
        source = source.to_pylist()
    if hasattr(source, "iloc") and _has_default_index(source):  # a Series with no ids
        source = _from_numpy(source)
    if hasattr(source, "items"):
        entries = [
            KeyedItem(f"entry {number}", key, _from_numpy(value))
            for number, (key, value) in enumerate(source.items(), 1)
        ]
        return mapping_records(entries, schema)
    if isinstance(source, Iterable) and not isinstance(source, str | bytes | set | frozenset):
        return (
            item_record(f"entry {number}", _from_numpy(item), schema)
            for number, item in enumerate(source, 1)
        )
    raise InputError(
        f"expected a path, a mapping from id to text, a list or a DataFrame, "
        f"not {type(source).__name__}"
    )


def item_record(place: str, item: object, schema: Schema) -> Record:
    """Return the record for one item of a list, or one line of JSON Lines.

    The item may be `{id: text}`, an object with fields, `[id, text]`, or a bare value.
    """
    if isinstance(item, Mapping):
        if len(item) == 1:
            [(key, value)] = item.items()
            if schema.is_id(key):
                return Record(place, key=key, value=value)
        fields = {str(name): _from_numpy(value) for name, value in item.items()}
        return Record(place, fields, value=item)
    if isinstance(item, list | tuple) and len(item) == 2 and schema.is_id(item[0]):
        return Record(place, key=item[0], value=item[1])
    return Record(place, value=item)


def mapping_records(
    entries: list[KeyedItem], schema: Schema, place: str = "entry 1"
) -> Iterator[Record]:
    """Yield the records in a mapping, after working out which shape it has.

    It may be a table's columns, a wrapper around a list of records, a single record, or a mapping
    from ids to texts. `place` says where the mapping is in its file, for messages.
    """
    mapping: dict[str, Any] = {str(entry.key): entry.value for entry in entries}
    id_fields = schema.id_fields(mapping)
    text_fields = schema.text_fields(mapping)
    path_starts = matching(mapping, tuple(path.partition(".")[0] for path in schema.paths))
    logged_rows = rows_of_log(mapping)
    if logged_rows is not None:
        # Another tool's log: {"eval": ..., "samples": [...]}
        yield from python_records(logged_rows, schema)
    elif id_fields and isinstance(mapping[id_fields[0]], list | dict):
        # Columns: {"id": [...], "summary": [...]}
        yield from _column_records(mapping, id_fields[0])
    elif isinstance(mapping.get("columns"), list) and isinstance(mapping.get("data"), list):
        # pandas's orient="split": {"columns": [...], "data": [[...], ...]}
        yield from _row_records(mapping["columns"], mapping["data"])
    elif not id_fields and _is_table_without_ids(mapping, schema):
        # Columns with no ids: {"summary": [...], "reference": [...]}
        yield from _column_records(mapping, text_fields[0])
    elif not path_starts and (wrapped := _wrapped_records(mapping, schema)) is not None:
        # A wrapper: {"model": ..., "predictions": [...]}
        yield from python_records(wrapped, schema)
    elif id_fields or text_fields or path_starts:
        # One record: {"id": ..., "summary": ...}
        if len(mapping) < len(entries):
            raise InputError(f"{place}: a field appears twice")
        yield Record(place, mapping)
    else:
        # Ids as keys: {id: text, ...} or {id: {"summary": ...}, ...}
        for entry in entries:
            fields = item_record(entry.place, entry.value, schema).fields
            yield Record(entry.place, fields, key=entry.key, value=entry.value)


def _is_table_without_ids(mapping: Mapping[str, Any], schema: Schema) -> bool:
    """Whether a mapping has a column of texts, and at least one more column of that length."""
    names = schema.text_fields(mapping)
    if not names or not isinstance(mapping[names[0]], list | dict):
        return False
    texts = mapping[names[0]]
    columns = [
        value
        for value in mapping.values()
        if type(value) is type(texts) and len(value) == len(texts)
    ]
    if len(columns) < 2:
        return False
    if isinstance(texts, dict):  # pandas numbers a column's rows; any other keys are ids
        return list(map(str, texts)) == list(map(str, range(len(texts))))
    holds_records = bool(texts) and isinstance(texts[0], dict)
    return not holds_records


def _wrapped_records(mapping: Mapping[str, Any], schema: Schema) -> object:
    """Return the records in a wrapper such as `{"predictions": [...]}`, or else None."""
    id_values = [mapping[name] for name in schema.id_fields(mapping)]
    if any(map(schema.is_id, [*mapping, *id_values])):
        return None
    candidates: list[object] = [
        value
        for value in mapping.values()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    if not candidates and not id_values:
        names = matching(mapping, _WRAPPER_KEYS + schema.text_names)
        candidates = [mapping[name] for name in names if isinstance(mapping[name], list | dict)]
    return candidates[0] if len(candidates) == 1 else None


def _column_records(mapping: Mapping[str, Any], main_column: str) -> Iterator[Record]:
    """Turn a mapping of columns into a record for each row.

    A column is a list, or a dict by row. Only columns with the same rows as `main_column` are used.
    """
    columns = {
        name: dict(enumerate(cells)) if isinstance(cells, list) else cells
        for name, cells in mapping.items()
        if isinstance(cells, list | dict)
    }
    rows = columns[main_column].keys()
    aligned = {name: cells for name, cells in columns.items() if cells.keys() == rows}
    if len(aligned) == 1 and len(columns) > 1:
        sizes = ", ".join(f"{name} has {len(cells):,}" for name, cells in columns.items())
        raise InputError(f"the columns differ in their rows: {sizes}")
    for number, row in enumerate(rows, 1):
        yield Record(f"row {number}", {name: cells[row] for name, cells in aligned.items()})


def _row_records(columns: list[object], rows: Iterable[object]) -> Iterator[Record]:
    names = distinct_names(map(str, columns))
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list | tuple) or len(row) != len(names):
            raise InputError(f"row {number} does not have one value for each column")
        yield Record(f"row {number}", dict(zip(names, map(_from_numpy, row), strict=True)))


def _frame_records(frame: Any, schema: Schema) -> Iterator[Record]:
    """Return a DataFrame's rows as records. Its index counts as a column if it holds the ids."""
    if not schema.id_fields(map(str, frame.columns)):
        if schema.id_fields([str(frame.index.name)]):
            frame = frame.reset_index()
        elif any(isinstance(label, str) and schema.is_id(label) for label in frame.index):
            frame = frame.rename_axis(schema.id_names[0]).reset_index()
    return _row_records(list(frame.columns), frame.itertuples(index=False, name=None))


def distinct_names(names: Iterable[str]) -> list[str]:
    """Make column names unique, and call an unnamed one `column N`.

    A repeated name is padded with spaces, which `matching` ignores. So both columns are kept, and
    asking for that name is refused as ambiguous.
    """
    seen: dict[str, int] = {}
    distinct = []
    for number, name in enumerate(names, 1):
        repeats = seen.get(name, 0)
        seen[name] = repeats + 1
        distinct.append(name.ljust(len(name) + repeats) if name else f"column {number}")
    return distinct


def _has_default_index(series: Any) -> bool:
    return list(series.index) == list(range(len(series)))


def _from_numpy(value: object) -> object:
    """Convert a numpy array or scalar to Python's own types. Other values are unchanged."""
    return value.tolist() if hasattr(value, "tolist") else value
