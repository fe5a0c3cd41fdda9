"""Read a user's own documents and references.

`read_own_split` reads them for scoring, `read_documents` for predicting, and `read_corpus` as a
task's splits. All three use `ExampleFile`. They differ in how they combine several files, and in
what they do about a missing reference.
"""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence

from rocsumm.errors import InputError, quote
from rocsumm.files.readers.dispatch import Files
from rocsumm.tasks.documents import Document, Example, Split
from rocsumm.tasks.own.example_file import ExampleFile, Expected
from rocsumm.tasks.own.read_options import ReadOptions
from rocsumm.tasks.own.rows import (
    FileRows,
    concatenate_files,
    join_files,
    restore_blank_ends,
    to_examples,
)
from rocsumm.tasks.own.unusable_references import UnusableReference, leave_out_unusable
from rocsumm.tasks.own.written_summaries import are_written_summaries, read_written_summaries

# The Nth reference of every document is suspected of being the source if, summed over documents, it
# is this many times as long as the next longest, and is the longest in this share of the documents.
_SOURCE_LENGTH_RATIO = 2
_SOURCE_LONGEST_SHARE = 0.9


def read_own_split(
    references: object, sources: object, *, task: str, reading: ReadOptions
) -> tuple[Split, list[str]]:
    """Read `--references` and `--documents` as a split to score. Either may be None.

    Returns the split, and a line for each file that says what was read. Documents with no ids are
    numbered from 1.
    """
    files = [] if references is None else _open_files(references, Expected.REFERENCES, reading)
    if are_written_summaries(files):  # these hold their own sources
        written = read_written_summaries(files, reading)
        split = Split(task, "custom", tuple(written.examples), tuple(written.warnings))
        split = leave_out_unusable(split, written.unusable, allowed=reading.allow_missing)
        return split, [written.log_line]
    has_references = bool(files)
    if sources is not None:
        files.append(ExampleFile(sources, Expected.DOCUMENTS, reading))
    _check_named_fields(files, [*reading.reference_fields, reading.source_field])
    parts = [file.read_rows() for file in files]
    split = _joined_split(
        parts,
        task,
        needs_references=has_references,
        needs_sources=sources is not None,
        allow_missing=reading.allow_missing,
    )
    if not reading.reference_fields:
        _refuse_source_among_references(split.examples)
    return split, [part.log_line for part in parts]


def read_documents(source: object, reading: ReadOptions) -> tuple[list[Document], str]:
    """Read documents that are to be summarized. Returns them, and a line on what was read."""
    file = ExampleFile(source, Expected.DOCUMENTS, reading).read_rows()
    return [Document(id, row.source) for id, row in file.rows.items()], file.log_line


def read_corpus(
    sources: Mapping[str, object],
    reading: ReadOptions,
    *,
    unlabelled: Collection[str] = (),
    stored: bool = False,
) -> dict[str, tuple[list[Example], str]]:
    """Read a task's splits, given the files of each. Return {split: (examples, log message)}.

    Every example needs a source. It needs a reference too, except in the `unlabelled` splits and in
    a test split that has none at all. `stored` is for the files in a task's folder: it accepts a
    reference with no letter or digit, because earlier releases did.
    """
    files = {
        split: _open_files(source, Expected.EXAMPLES, reading) for split, source in sources.items()
    }
    _check_named_fields(
        [file for split_files in files.values() for file in split_files],
        [*reading.reference_fields, reading.source_field, reading.id_field],
    )
    if "test" in files and all(file.holds_only_sources() for file in files["test"]):
        unlabelled = [*unlabelled, "test"]
    return {
        split: _read_corpus_split(split, files[split], reading, split in unlabelled, stored)
        for split in files
    }


def _open_files(source: object, expected: Expected, reading: ReadOptions) -> list[ExampleFile]:
    """Open one input, or each of several paths. A plain list of strings is one input, of texts."""
    several: Sequence[object] = [source]
    if isinstance(source, Files):
        several = source
    elif isinstance(source, list | tuple):
        are_paths = bool(source) and all(isinstance(item, os.PathLike) for item in source)
        if are_paths:
            several = source
    return [ExampleFile(one_source, expected, reading) for one_source in several]


def _check_named_fields(files: Sequence[ExampleFile], names: Iterable[str | None]) -> None:
    """Refuse a field that the user named, if none of the files has it."""
    for name in names:
        if name and not any(file.has_field(name) for file in files):
            raise InputError(
                f"{files[0].name} has no field {quote(name, 200)}; its fields are "
                f"{files[0].listed_fields}"
            )


def _joined_split(
    files: Sequence[FileRows],
    task: str,
    *,
    needs_references: bool,
    needs_sources: bool,
    allow_missing: bool,
) -> Split:
    """Merge files about the same documents into a split.

    With `needs_sources`, a document with no source is an error. With `needs_references`, so is a
    missing or unusable reference, unless `allow_missing` leaves it out.
    """
    blank_end = restore_blank_ends(files, allow_missing=allow_missing)
    rows = join_files(files)
    split = Split(
        task,
        "custom",
        tuple(to_examples(rows)),
        numbered=all(file.numbered for file in files),
        blank_end=blank_end,
        row_count_hint=files[0].row_count_hint,
    )
    if needs_references:
        unusable = {
            id: row.unusable or [UnusableReference(row.place)]
            for id, row in rows.items()
            if row.unusable or not row.references
        }
        split = leave_out_unusable(split, unusable, allowed=allow_missing)
    if needs_sources:
        for example in split.examples:
            if not example.text:
                raise InputError(f"{rows[example.id].place}: the source is empty")
    return split


def _read_corpus_split(
    split: str, files: Sequence[ExampleFile], reading: ReadOptions, unlabelled: bool, stored: bool
) -> tuple[list[Example], str]:
    """Read all the files of one split of a task. Return its examples, and a log of what was read.

    A reference that is empty is an error. So is one with no letter or digit, unless `stored`.
    """
    unusable_by_document: Iterable[Sequence[UnusableReference]]
    if are_written_summaries(files):
        written = read_written_summaries(files, reading)
        examples = written.examples
        unusable_by_document = written.unusable.values()
        log = " ".join([written.log_line, *written.warnings])
    else:
        parts = [file.read_rows(references_optional=unlabelled) for file in files]
        rows = concatenate_files(parts, split)
        examples = to_examples(rows)
        unusable_by_document = (row.unusable for row in rows.values())
        log = "\n".join(part.log_line for part in parts)
    for unusable in unusable_by_document:
        for reference in unusable:
            if not (stored and reference.text):
                raise InputError(str(reference))
    return examples, log


def _refuse_source_among_references(examples: Iterable[Example]) -> None:
    """Raise an error if the source seems to have been read as one of the references.

    That happens with pairs of `[source, summary]`. The sign is that the documents have no source,
    and the reference at one position is much longer than the others.
    """
    lengths = [list(map(len, example.references)) for example in examples if not example.text]
    if len(lengths) < 2:
        return
    width = len(lengths[0])
    if width < 2 or any(len(row) != width for row in lengths):
        return
    totals = [sum(row[column] for row in lengths) for column in range(width)]
    longest, second_longest = sorted(totals, reverse=True)[:2]
    column = totals.index(longest)
    ratio = longest / second_longest
    rows_where_longest = [row for row in lengths if row[column] == max(row)]
    share_longest = len(rows_where_longest) / len(lengths)
    if ratio >= _SOURCE_LENGTH_RATIO and share_longest >= _SOURCE_LONGEST_SHARE:
        raise InputError(
            f"reference {column + 1} of each document is {ratio:.1f} times as long as the "
            "next longest, so it looks like the source. Name the references with "
            f"--reference-field, and the source with --source-field; in a list, it is {column}"
        )
