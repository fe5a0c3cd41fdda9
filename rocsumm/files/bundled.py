"""Files that ship with the package: the site's templates, and each corpus's checksums and ids."""

from functools import cache
from pathlib import Path
from typing import Any, Literal

from rocsumm.files.toml_file import read_toml


def bundled(folder: Literal["data_splits", "leaderboard"]) -> Path:
    """Return the path of a folder of data that ships with rocsumm.

    An installed wheel has it inside the package, and a clone has it beside the package.
    """
    package = Path(__file__).parents[1]
    installed = package / "_bundled" / folder
    return installed if installed.is_dir() else package.parent / folder


@cache
def manifest(corpus: str) -> dict[str, Any]:
    """Return a corpus's `manifest.toml`, which says where it comes from and how to verify it."""
    return read_toml(bundled("data_splits") / corpus / "manifest.toml")


@cache
def pinned(corpus: str, name: str) -> tuple[str, ...]:
    """Return the lines of one of a corpus's shipped lists, such as `test.ids`."""
    return tuple((bundled("data_splits") / corpus / name).read_text("utf-8").split())
