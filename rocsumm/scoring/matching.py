"""Match the rows of a file of predictions to a split's documents: by id, or else by position."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from rocsumm.errors import DataError, InputError, count, first_few, quote
from rocsumm.files import limits
from rocsumm.files.bundled import pinned
from rocsumm.files.locations import DataDir, Locations
from rocsumm.files.readers.field_paths import leaves
from rocsumm.files.readers.records import KnownIds, Record, Schema, listed, plain_id
from rocsumm.tasks import TASKS, Task
from rocsumm.tasks.cnndm import SMALL_TEST
from rocsumm.tasks.documents import Split
from rocsumm.tasks.own.read_options import ReadOptions

Rows = Iterable[tuple[Record, str]]
"""Each record of a file, with the summary that it holds."""
_SAMPLE_ROWS = 200  # the first rows of a file without ids, which are checked for signs of ids
_MOST_SMALL_TEST_ROWS = 5000  # a file without ids that has more is meant for the whole test split
_CNNDM_ID = r"[0-9a-f]{40}"


@dataclass
class _IdMatch:
    """The outcome of matching a file's rows to documents by id: the summaries, and the bad ids."""

    texts: dict[str, str] = field(default_factory=dict)
    """The summary of each document that has a row."""
    unknown: list[tuple[str, str]] = field(default_factory=list)
    """Each id that the split lacks, with its place in the file."""
    duplicates: list[tuple[str, str]] = field(default_factory=list)
    """Each repeated id, with the places in the file of its first row and of the repeat."""
    better_id_field: str = ""
    """The field to suggest for `--id-field`, or "" if there is none.

    It holds a valid id in the first row whose own id is not in the split.
    """
    stopped_at: str = ""
    """The place in the file where too many bad ids ended the reading, or "" if all was read."""


@dataclass(frozen=True)
class Matcher:
    """Matches a file's rows to the documents of `split`, or raises an error that says why not.

    `task` and `data_dir` are used to look at other splits: to say in an error which split the rows
    belong to, and to accept rows for CNN/DailyMail's whole test split when scoring `test-500`.
    """

    task: Task
    split: Split
    data_dir: DataDir = None

    def by_id(self, rows: Rows, schema: Schema, reading: ReadOptions) -> dict[str, str]:
        """Match rows to documents by id, and return {id: summary} in the split's order.

        Unknown, duplicate and missing ids are reported together, in one error.
        """
        is_entry_under_review = reading.stored and reading.needs_all  # it may have no extra rows
        if self._is_small_test and not is_entry_under_review:
            rows = self._without_rest_of_test(rows, schema)
        match = self._look_up_ids(rows, schema)
        problems = []
        if match.stopped_at:
            problems.append(
                f"It is over the limit of {limits.MAX_STRAY_ROWS:,} unknown or duplicate ids, so "
                f"nothing after {match.stopped_at} was read."
            )
        if match.unknown:
            problems.append(self._unknown_ids_problem(match))
        if match.duplicates:
            problems.append(f"{_with_places(match.duplicates, 'duplicate id')}. Keep one of each.")
        missing = [id for id in self.split.ids if id not in match.texts]
        if missing and not (reading.allow_missing or match.stopped_at):
            problems.append(self._missing_ids_problem(missing, match, reading))
        if problems:
            raise InputError(f"the ids do not match {self.split}", *map(str.strip, problems))
        return {id: match.texts[id] for id in self.split.ids if id in match.texts}

    def by_position(self, rows: Rows, schema: Schema) -> dict[str, str]:
        """Match rows that have no ids to the documents in order, and return {id: summary}."""
        split = self.split
        rows = iter(rows)
        if self._is_small_test:
            head = list(islice(rows, _MOST_SMALL_TEST_ROWS + 1))
            rows = chain(head, rows)
            if len(head) > _MOST_SMALL_TEST_ROWS:
                whole_test = self.task.load("test", Locations.from_environment(self.data_dir))
                by_id = replace(self, split=whole_test).by_position(rows, schema)
                return {id: by_id[id] for id in split.ids}
        sample = list(islice(rows, _SAMPLE_ROWS))
        records = [record for record, _ in sample]
        _refuse_column_of_ids(records, schema, split)
        _refuse_sources_in_other_order(records, split)
        _refuse_ids_inside_lines([text for _, text in sample], schema)

        texts = self._texts_in_order(chain(sample, rows), schema)
        expected = self._expected_rows(len(texts))
        summaries = _without_spare_blanks(texts, expected)
        if len(summaries) == expected:
            # Under --limit the file may have more rows than the split has ids.
            by_id = dict(zip(split.row_ids or split.ids, summaries, strict=False))
            return {id: by_id[id] for id in split.ids}

        if not split.row_ids and 0 < len(summaries) - expected <= len(split.blank_end):
            raise InputError(
                f"it has {count(len(summaries), 'summary', 'summaries')} for "
                f"{count(expected, 'document')}, and {split.blank_end[0]} is blank. If that is a "
                "document with no reference, leave it out with --allow-missing"
            )
        is_plain_text = records[0].place.startswith("line") and len(records[0].fields) <= 1
        raise InputError(
            f"it has {count(len(texts), 'line' if is_plain_text else 'row')} without ids, but "
            f"{split} has {count(expected, 'document')}. {split.row_count_hint}"
            "Give one summary per line in the order of "
            '`rocsumm data export`, or write {"id": ..., "summary": ...} on each line'
        )

    def advice_on_unknown_ids(self, ids: Sequence[str]) -> str:
        """Return a hint about unknown ids, such as which split has them, or "" if there is none."""
        if self.split.numbered:
            return "Rows without ids are numbered from 1; name their id field with --id-field."
        if self.split.name == "custom":
            return ""
        if self.task.folder:
            return self._advice_for_own_task(ids)
        return self._advice_for_built_in_task({id.lower() for id in ids})

    @property
    def _is_small_test(self) -> bool:
        return self.task is TASKS["cnndm"] and self.split.name == SMALL_TEST

    def _without_rest_of_test(self, rows: Rows, schema: Schema) -> Iterator[tuple[Record, str]]:
        """Leave out the rows for test articles that are not in `test-500`."""
        test_ids: set[str] = set()
        for record, text in rows:
            id = (schema.id_of(record) or "").lower()
            if id not in schema.known_ids:
                # Most files have no such row, so the ids are loaded only when one comes.
                test_ids = test_ids or set(pinned("cnndm", "test.ids"))
                if id in test_ids:
                    continue
            yield record, text

    def _look_up_ids(self, rows: Rows, schema: Schema) -> _IdMatch:
        known = KnownIds(self.split.ids + self.split.ignored_ids)
        match = _IdMatch()
        places: dict[str, str] = {}
        for record, text in rows:
            written = schema.id_of(record)
            if written is None:
                raise InputError(
                    f"{record.place} has no field {schema.id_names[0]!r}; its fields are "
                    f"{listed(record.fields)}. Name the id's field with --id-field"
                )
            id = known.find(written)
            if id is not None and id not in places:
                match.texts[id] = text
                places[id] = record.place
                continue

            if id is not None:
                match.duplicates.append((id, f"{places[id]} and {record.place}"))
            else:
                if not match.unknown:
                    match.better_id_field = _field_with_known_id(record, schema)
                match.unknown.append((written[:300], record.place))  # an id may be a megabyte
            if len(match.unknown) + len(match.duplicates) > limits.MAX_STRAY_ROWS:
                match.stopped_at = record.place
                break
        return match

    def _unknown_ids_problem(self, match: _IdMatch) -> str:
        if match.better_id_field:
            name = quote(match.better_id_field, 200)
            advice = f"The field {name} holds one of its ids: name that with --id-field."
        else:
            advice = self.advice_on_unknown_ids([id for id, _ in match.unknown])
        return f"{_with_places(match.unknown, 'unknown id')}. {advice}"

    def _missing_ids_problem(
        self, missing: list[str], match: _IdMatch, reading: ReadOptions
    ) -> str:
        ids = self.split.ids
        present = match.texts.keys()
        if match.unknown:
            advice = ""  # the advice on the unknown ids mends both
        elif self.task is TASKS["cnndm"] and present == set(pinned("cnndm", "test-500.ids")):
            advice = "Those given are exactly test-500: use --split test-500."
        elif reading.needs_all:
            advice = "Add them."
        else:
            advice = "Add them, or score them as 0 with --allow-missing."
            size = len(present)
            if present == set(ids[:size]):
                advice = f"It has the first {size:,}; --limit {size} scores only those. {advice}"
        shown = first_few([quote(id) for id in missing[:3]], len(missing))
        return f"{count(len(missing), 'missing id')} of {len(ids):,}: {shown}. {advice}"

    def _advice_for_own_task(self, ids: Sequence[str]) -> str:
        for name in self.task.splits:
            if name == self.split.name:
                continue
            if set(ids) <= set(self.task.load(name, Locations.from_environment()).ids):
                return f"They belong to {self.task.name} {name}: use --split {name}."
        return f"Its own ids are like {quote(self.split.ids[0])}; `rocsumm data export` gives them."

    def _advice_for_built_in_task(self, ids: set[str]) -> str:
        look_like_cnndm = all(re.fullmatch(_CNNDM_ID, id) for id in ids)
        shared: dict[tuple[str, str], int] = {}  # how many of the ids each task's split has
        for known_task in TASKS.values():
            for name, members in known_task.pinned_ids().items():
                shared[known_task.name, name] = len(ids.intersection(members))
        if look_like_cnndm:
            # The ids of its validation split are known only from a copy. Nothing is downloaded.
            cnndm = TASKS["cnndm"]
            with suppress(DataError):
                files = cnndm.find("valid", Locations.from_environment(self.data_dir))
                shared["cnndm", "valid"] = len(ids.intersection(cnndm.read_ids(files)))

        task, split = max(shared, key=shared.__getitem__)
        if size := shared[task, split]:
            they_belong = "They belong" if size == len(ids) else f"{size:,} of them belong"
            if task == self.split.task and split.startswith(self.split.name):
                return (
                    f"{they_belong} to {self.split}, but the copy of it on this machine lacks them."
                )
            return f"{they_belong} to {task} {split}: use --task {task} --split {split}."
        if look_like_cnndm:
            return (
                "They look like cnndm ids, but are not in its test split, nor in a validation "
                "split on this machine. The official id is the SHA-1 of the article's address."
            )
        if all(id.isdigit() for id in ids):
            return (
                "They look like row numbers: use the ids that `rocsumm data export` gives, or for "
                "summaries in that order leave the column out (in pandas, index=False)."
            )
        return ""

    def _texts_in_order(self, rows: Rows, schema: Schema) -> list[str]:
        """List every row's text, even if blank. Refuse a row with an id, or far too many rows."""
        documents = len(self.split.ids) + len(self.split.ignored_ids)
        texts = []
        filled = 0
        for record, text in rows:
            if schema.id_of(record) is not None:
                raise InputError(f"{record.place} has an id, but the first prediction has none")
            texts.append(text)
            if text:
                filled += 1
            if filled > documents + limits.MAX_STRAY_ROWS:
                raise InputError(
                    f"it is over the limit of {limits.MAX_STRAY_ROWS:,} rows more than the "
                    f"{count(documents, 'document')} of {self.split}"
                )
        return texts

    def _expected_rows(self, size: int) -> int:
        """Return how many rows a file without ids should have. `size` is how many it does have."""
        split = self.split
        documents = len(split.ids) + len(split.ignored_ids)
        if size >= documents:
            return documents
        if split.row_ids and size >= documents - len(split.blank_end):
            return size  # the last "documents" were only blank lines that end the references
        return len(split.row_ids or split.ids)  # under --limit, a file may have only the first ones


def _with_places(faults: Sequence[tuple[str, str]], noun: str) -> str:
    """Count ids and name the first few, as in `1 unknown id: 'x' on line 3`."""
    shown = first_few([f"{quote(id)} on {place}" for id, place in faults[:3]], len(faults))
    return f"{count(len(faults), noun)}: {shown}"


def _field_with_known_id(record: Record, schema: Schema) -> str:
    """The path of a field of `record` whose value is a known document id, or "" if none is."""
    for path, value in leaves(record.fields):
        id = (plain_id(value) or "").lower()
        # A number proves nothing: where the ids are row numbers, any small count equals one.
        if id in schema.known_ids and not id.isdigit():
            return path
    return ""


def _without_spare_blanks(texts: Sequence[str], expected: int) -> list[str]:
    """Drop blank rows if there are too many rows. Otherwise a blank row is an empty summary."""
    kept = list(texts)
    while len(kept) > expected and not kept[-1]:
        kept.pop()
    if len(kept) > expected:  # blank lines may stand between the summaries
        return [text for text in kept if text]
    return kept


def _refuse_column_of_ids(records: Sequence[Record], schema: Schema, split: Split) -> None:
    """Refuse to match by position if a field with an unusual name holds the ids."""
    columns: dict[str, list[str]] = defaultdict(list)
    for record in records:
        for path, value in leaves(record.fields):
            columns[path].append((plain_id(value) or "").lower())
    from_zero = [str(number) for number in range(len(records))]
    from_one = [str(number + 1) for number in range(len(records))]
    for name, values in columns.items():
        if not split.numbered:
            ids = {value for value in values if schema.is_id(value)}
        elif values in (from_zero, from_one):
            continue  # a row counter, which says no more than the rows' positions do
        else:
            ids = {value for value in values if value in schema.known_ids}
        # Numbers such as lengths may equal ids by chance, but they repeat. So a column of numbers
        # counts only if nearly every row has a different id.
        are_numbers = all(id.isdigit() for id in ids)
        enough = len(records) - 1 if are_numbers else len(records) // 2
        if ids and len(ids) >= enough:
            raise InputError(
                f"it has no field {schema.id_names[0]!r}, but {quote(name, 200)} holds ids, so "
                "its rows are not matched by position. Name that field with --id-field"
            )


def _refuse_sources_in_other_order(records: Sequence[Record], split: Split) -> None:
    """Refuse a table that has a column of sources, if those are not in the split's order."""
    if len(records[0].fields) < 2:
        return
    row_of_id = {id: row for row, id in enumerate(split.row_ids or split.ids)}
    row_of_source = {example.text: row_of_id[example.id] for example in split.examples}
    for example in split.examples:
        if row_of_id[example.id] >= len(records):
            continue
        record = records[row_of_id[example.id]]
        cells = {value.strip() for value in record.fields.values() if isinstance(value, str)}
        sources = [cell for cell in cells if cell and cell in row_of_source]
        if sources and example.text not in cells:
            raise InputError(
                f"{record.place} holds the source of document {row_of_source[min(sources)] + 1:,}, "
                f"so its rows are not in the order of {split}. Give each row its id"
            )


def _refuse_ids_inside_lines(texts: Sequence[str], schema: Schema) -> None:
    """Refuse plain text in which most lines hold an id, which would be scored as a word."""

    def holds_id(line: str) -> bool:
        long_words = re.findall(r"[\w-]{8,}", line[:2000])
        return any(schema.is_id(word) for word in long_words)

    lines = [text for text in texts[:50] if text]
    with_ids = [line for line in lines if holds_id(line)]
    if len(with_ids) > len(lines) / 2:
        raise InputError(
            f"its lines hold ids, as in {quote(with_ids[0], 70)}, but it is not JSON, or a table "
            "with a header such as `id,summary`. Save it in one of these forms"
        )
