"""Checksummed downloads that never leave a broken file behind."""

import hashlib
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from rocsumm.atomic import atomic_file
from rocsumm.errors import DataError, InputError

ATTEMPTS = 3
RETRY_SECONDS = 0.5
TIMEOUT_SECONDS = 30


def sha256_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def download(urls: Sequence[str], target: Path, sha256: str) -> None:
    """Save the first of `urls` that has the right checksum. The error lists what each one did."""
    import pooch
    import requests

    fetch = pooch.HTTPDownloader(progressbar=_on_terminal(), timeout=TIMEOUT_SECONDS)
    failures = {}
    with TemporaryDirectory(prefix="rocsumm-") as folder:
        draft = Path(folder, target.name)
        for url in urls:
            for attempt in range(ATTEMPTS):
                time.sleep(RETRY_SECONDS * attempt)
                try:
                    fetch(url, str(draft), None)
                except requests.HTTPError as error:
                    status = error.response.status_code
                    failures[url] = f"HTTP {status}"
                    if status < 500 and status not in (408, 429):
                        break  # asking again would get the same answer
                except requests.exceptions.ChunkedEncodingError:
                    failures[url] = "the transfer was cut short"
                except requests.RequestException as error:
                    failures[url] = f"no answer ({type(error).__name__})"
                else:
                    if (found := sha256_of(draft)) == sha256:
                        return _install(draft, target)
                    failures[url] = f"wrong checksum ({found[:12]}...)"
    lines = [f"  {url}: {reason}" for url, reason in failures.items()]
    raise DataError("\n".join([f"could not download {target.name}:", *lines]))


def _install(draft: Path, target: Path) -> None:
    try:
        with atomic_file(target, state=True) as stream:
            stream.write(draft.read_bytes())
    except InputError as error:
        raise DataError(f"{error}. Set ROCSUMM_CACHE to a folder that you can write") from None


def _on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()
