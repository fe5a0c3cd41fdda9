"""The sample task's stories, which ship with the package."""

import tomllib
from functools import cache
from pathlib import Path

from rocsumm.documents import Document, Example

PATH = Path(__file__).with_name("sample.toml")


@cache
def read() -> tuple[Example, ...]:
    return tuple(
        Example(Document.from_sentences(story["id"], story["sentences"]), tuple(story["summaries"]))
        for story in tomllib.loads(PATH.read_text("utf-8"))["stories"]
    )
