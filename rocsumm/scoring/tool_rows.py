"""Read predictions from the rows that another tool wrote, as its `ToolLayout` describes them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rocsumm.errors import InputError, count, first_few, quote
from rocsumm.files.readers.records import Record, Schema, listed
from rocsumm.files.readers.tool_layouts import ToolLayout
from rocsumm.tasks.own.read_options import ReadOptions, SummaryReader
from rocsumm.tasks.own.reference_fields import reference_layout


class ToolRows:
    """Reads predictions from one file that another tool wrote, such as a batch API's output.

    It skips the rows whose request to the model failed, and records them.
    """

    def __init__(self, layout: ToolLayout) -> None:
        self.layout = layout
        self._failures: list[str] = []

    def schema(self, usual: Schema, first: Record, reading: ReadOptions) -> Schema:
        """Return `usual` with the tool's id field, unless the file has the field of `--id-field`.

        `--id-field` applies to all of a command's files, so it may be meant for the references.
        """
        if reading.id_field and usual.id_fields(first.fields):
            return usual
        return replace(usual, id_names=(self.layout.id,)) if self.layout.id else usual

    def gives_summary(self, first: Record, schema: Schema, reading: ReadOptions) -> bool:
        """Whether to read the summary from the field in which this tool writes the model's reply.

        That is so unless the user named a field, or another field has a usual name, like `summary`.
        """
        outer_name = self.layout.summary[0].partition(".")[0]  # Inspect's `output` is usual too
        return not reading.text_field and schema.text_fields(first.fields) in ([], [outer_name])

    def answered(self, records: Iterable[Record], schema: Schema) -> Iterator[Record]:
        """Yield the records whose request to the model succeeded, and note the others' failures."""
        for record in records:
            if reason := self.layout.failure_in(record.fields):
                id = quote(schema.id_of(record))
                self._failures.append(f"{id} on {record.place} ({quote(reason, 80)})")
            else:
                yield record

    def with_summaries(
        self, records: Iterable[Record], summaries: SummaryReader
    ) -> Iterator[tuple[Record, str]]:
        """Pair each record with the text of its summary."""
        for record in records:
            name, value = self.layout.summary_in(record.fields)
            if value is None:
                raise InputError(
                    f"{record.place} has no answer of the model in {name!r}; its fields are "
                    f"{listed(record.fields)}. A chat must end with the assistant's turn"
                )
            yield record, summaries.text(value, record.place, name)

    def refuse_summary_as_reference(self, first: Record, name: str, reading: ReadOptions) -> None:
        """Raise an error if the field `name` would be read as both the summary and the reference.

        This is allowed if the user named the fields of both explicitly.
        """
        if reading.text_field and reading.reference_fields:
            return
        references = list(reading.reference_fields)
        if reference_layout(first, reading):
            references = [self.layout.reference]
        if any(_is_within(name, other) or _is_within(other, name) for other in references):
            raise InputError(
                f"{first.place}: {name!r} would be both the summary and its reference. Give the "
                "references in another file, or name one field with --text-field and one with "
                f"--reference-field; it has {listed(first.fields)}"
            )

    @property
    def failure_notes(self) -> list[str]:
        """A list with one message about the requests that failed so far. Empty if none did."""
        if not self._failures:
            return []
        failed = count(len(self._failures), "failed request")
        return [f"Skipped {failed}: {first_few(self._failures)}."]


def _is_within(path: str, outer: str) -> bool:
    return f"{path}.".startswith(f"{outer}.")
