"""Per-example scores as a file."""

import csv
import io
from pathlib import Path

from rocsumm import escaping
from rocsumm.atomic import write_jsonl, write_text
from rocsumm.scoring.result import FORMAT, Result

_DELIMITERS = {".csv": ",", ".tsv": "\t"}


def write_per_example(result: Result, path: Path) -> None:
    """CSV or TSV where the name asks for it, and JSON Lines otherwise."""
    rows = [{**row, "format": FORMAT} for row in result.to_rows()]
    if path.suffix.lower() not in _DELIMITERS:
        write_jsonl(path, rows)
        return
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=_DELIMITERS[path.suffix.lower()], lineterminator="\n")
    writer.writerow(rows[0])
    writer.writerows(
        [escaping.spreadsheet(cell) if isinstance(cell, str) else cell for cell in row.values()]
        for row in rows
    )
    write_text(path, stream.getvalue())
