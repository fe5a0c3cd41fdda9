"""Read TOML, with errors that a user can act on."""

import tomllib
from pathlib import Path
from typing import Any

from rocsumm.errors import InputError
from rocsumm.files.readers.text_file import read_text


def read_toml(path: Path) -> dict[str, Any]:
    """Read a TOML file. An error does not name the file: the caller adds that."""
    return parse_toml(read_text(path))


def parse_toml(text: str) -> dict[str, Any]:
    """Parse a TOML text, or raise an `InputError` that says where its syntax is wrong."""
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid TOML ({error})") from None
