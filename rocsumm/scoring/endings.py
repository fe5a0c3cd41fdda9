"""The field `ending`, by which `predict` says that a row's answer was cut off or refused."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from rocsumm.files.readers.records import KnownIds, Record, Schema
from rocsumm.llm.replies import CUT_OFF, REFUSED


class EndingReader:
    """Takes the field `ending` (`cut off` or `refused`) out of one file's rows, and records it."""

    def __init__(self) -> None:
        self._found: list[tuple[Record, str]] = []

    def without_endings(self, records: Iterable[Record]) -> Iterator[Record]:
        """Yield each record without its field `ending`, so that it is read like the other rows.

        Only the values `cut off` and `refused` are removed. Any other is the user's own, and stays.
        """
        for record in records:
            ending = record.fields.get("ending")
            if isinstance(ending, str) and ending in (CUT_OFF, REFUSED):
                fields = {name: value for name, value in record.fields.items() if name != "ending"}
                record = replace(record, fields=fields)
                self._found.append((record, ending))
            yield record

    def by_id(self, ids: Sequence[str], schema: Schema) -> dict[str, str]:
        """Map each of `ids` whose row was `cut off` or `refused` to that value.

        Rows without an id are ignored.
        """
        if not self._found:
            return {}
        known = KnownIds(ids)
        endings = {}
        for record, ending in self._found:
            if id := known.find(schema.id_of(record) or ""):
                endings[id] = ending
        return endings
