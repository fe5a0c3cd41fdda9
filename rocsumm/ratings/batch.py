"""The files of a batch: a CSV and a template for Mechanical Turk, and a page that works offline."""

import csv
import html
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from rocsumm.atomic import write_text
from rocsumm.errors import InputError
from rocsumm.ratings.study import texts_digest

Rows = Sequence[Mapping[str, str]]

# What a spreadsheet would run, what the site reads as a placeholder, and what it may refuse.
_AS_ENTITY = re.compile(r"^[=+@-]|[$\t\n]|[^\x00-\x7f]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def displayable(text: str) -> str:
    """HTML has no way to write these characters, so raters see a space."""
    return _CONTROL.sub(" ", text).strip()


def as_html(text: str) -> str:
    """Shows as `text` when pasted into a page, and stays text in a spreadsheet."""
    return _AS_ENTITY.sub(lambda found: f"&#{ord(found[0])};", html.escape(displayable(text)))


def batch_files(rows: Rows, *, collect: bool, one_sentence: bool) -> dict[str, str]:
    """File name -> content. None of it says which system wrote what."""
    encoded = [{name: as_html(text) for name, text in row.items()} for row in rows]
    stream = io.StringIO()
    writer = csv.DictWriter(stream, list(rows[0]))
    writer.writeheader()
    writer.writerows(encoded)
    pages = Environment(
        loader=PackageLoader("rocsumm.ratings"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    items = [
        {"shown": {name: displayable(text) for name, text in row.items()}, "input": cells}
        for row, cells in zip(rows, encoded, strict=True)
    ]
    study = {"id": texts_digest(stream.getvalue()), "items": items}
    settings = {"collect": collect, "one_sentence": one_sentence, "study": study}
    return {
        "batch.csv": stream.getvalue(),
        "template.html": pages.get_template("turk.html").render(settings),
        "write.html" if collect else "rate.html": pages.get_template("page.html").render(settings),
    }


def write_study(files: Mapping[Path, str]) -> None:
    """Never over another study: ratings that are under way mean nothing without their key."""
    for path, content in files.items():
        if path.is_file() and path.read_bytes() != content.encode():
            raise InputError(f"{path} belongs to another study; choose another place to write")
    for path, content in files.items():
        write_text(path, content)
