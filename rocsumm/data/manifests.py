"""What `data_splits/` pins about each corpus: sources, checksums, counts and ids."""

import tomllib
from functools import cache
from typing import Any

from rocsumm.bundled import bundled


@cache
def manifest(corpus: str) -> dict[str, Any]:
    return tomllib.loads((bundled("data_splits") / corpus / "manifest.toml").read_text("utf-8"))


@cache
def pinned(corpus: str, name: str) -> tuple[str, ...]:
    """The lines of a list such as `test.ids`."""
    return tuple((bundled("data_splits") / corpus / name).read_text("utf-8").split())
