"""Read the output of `fairseq-generate`, whole or filtered with grep.

Each line has a tag, the number of its input, and a tab: `S-7` is the source, `T-7` the target,
`H-7` a score and the hypothesis, and `D-7` the same hypothesis detokenised.
"""

import re
from collections.abc import Iterator

from rocsumm.errors import InputError
from rocsumm.files.readers.records import Record, Schema
from rocsumm.files.readers.text_file import TextFile

_LINE = re.compile(r"(?P<tag>[STHD])-(?P<row>\d{1,9})\t(?P<text>.*)")
_SCORE = re.compile(r"[^\t]*\t|-\d+\.\d+$")  # an editor may trim the tab before an empty text
_FIELD_BY_TAG = {"S": "text", "T": "reference", "H": "hypothesis", "D": "hypothesis"}
"""The record's field for each tag. D is listed after H, so that it replaces H."""


def looks_like_fairseq(file: TextFile, schema: Schema) -> bool:
    """Whether a line near the file's start opens with one of fairseq's tags, such as `H-0`.

    A tag does not count if it is one of the expected document ids.
    """
    if "\t" not in file.head:
        return False
    match = _LINE.search(file.head)
    if not match:
        return False
    character_before = file.head[match.start() - 1 : match.start()]
    if character_before.strip():
        return False
    return not schema.is_id(f"{match['tag']}-{match['row']}")


def fairseq_records(file: TextFile) -> Iterator[Record]:
    """Yield a record for each input, in the original order. fairseq sorts them by length."""
    rows = _texts_by_row(file)
    for row in range(len(rows)):
        if row not in rows:
            raise InputError(
                f"fairseq's lines for row {row} are missing, so the rest cannot be matched by "
                "position. Was that input skipped as too long, or is this one shard?"
            )
        texts = rows[row]
        fields = {field: texts[tag] for tag, field in _FIELD_BY_TAG.items() if tag in texts}
        yield Record(f"row {row}", fields)


def _texts_by_row(file: TextFile) -> dict[int, dict[str, str]]:
    """Return {input's number: {tag: text}}, with the score removed from each hypothesis."""
    rows: dict[int, dict[str, str]] = {}
    previous_row = None
    for number, line in file.lines():
        match = _LINE.match(line)
        if not match:
            continue  # fairseq's log, or the scores of single tokens
        tag, text = match["tag"], match["text"]
        row = int(match["row"])
        texts = rows.setdefault(row, {})
        if tag in texts and row != previous_row:
            raise InputError(f"line {number}: fairseq's {tag}-{row} comes twice. Give one run")
        if tag in ("H", "D") and (score := _SCORE.match(text)):
            text = text[score.end() :]
        texts.setdefault(tag, text)  # of several hypotheses, the best is printed first
        previous_row = row
    return rows
