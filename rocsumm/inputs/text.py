"""A stream of bytes as lines of text."""

import codecs
import math
import os
import re
from collections.abc import Iterator
from typing import IO

from charset_normalizer import CharsetMatch, from_bytes

from rocsumm.errors import InputError
from rocsumm.inputs import limits
from rocsumm.inputs.unpacking import CHUNK, open_unpacked

_NARROW = ["utf_8", "cp1252"]
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
_SAMPLE = 16 * CHUNK
# What UTF-8 looks like in Windows-1252, which accepts nearly any bytes.
_GARBLED = re.compile(rb"[\xc2\xc3][\x80-\xbf]|[\xe2\xef][\x80-\xbf]{2}")


class TextFile:
    """Unicode or Windows-1252 text that can be read more than once, a piece at a time."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        stream.seek(0)
        self._encoding = _encoding(stream.read(_SAMPLE))
        self.head = next(self.chunks(), "").lstrip("\ufeff")
        # A lone carriage return belongs to the summary, unless the file has no other line ends.
        body = self.head.strip()
        self.newline = "\r" if "\r" in body and "\n" not in body else "\n"

    def chunks(self) -> Iterator[str]:
        self._stream.seek(0)
        line, blocks = 1, iter(lambda: self._stream.read(CHUNK), b"")
        try:
            for chunk in codecs.iterdecode(blocks, self._encoding):
                if "\0" in chunk:
                    raise _not_text(line + chunk.count("\n", 0, chunk.index("\0")))
                line += chunk.count("\n")
                yield chunk
        except UnicodeDecodeError as error:
            raise _not_text(line + error.object.count(b"\n", 0, error.start)) from None

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, without its line end."""
        number, pending = 0, ""
        for chunk in self.chunks():
            *whole, pending = (pending + chunk).split(self.newline)
            limits.check_line_count(number + len(whole))
            for line in whole:
                number += 1
                if len(line) > limits.MAX_LINE_BYTES // 4:
                    limits.check_line(line, f"line {number}")
                yield number, line.rstrip("\r").lstrip("\ufeff")  # `cat` keeps each file's BOM
            limits.check_line(pending, f"line {number + 1}")
        if last := pending.rstrip("\r\n\x1a").lstrip("\ufeff"):
            yield number + 1, last

    def text(self) -> str:
        """All of it, with plain line ends."""
        return "\n".join(line for _, line in self.lines())


def read_text(path: str | os.PathLike[str]) -> str:
    """A whole file, or standard input for `-`, with plain line ends."""
    with open_unpacked(path) as stream:
        return TextFile(stream).text()


def read_paragraphs(path: str | os.PathLike[str]) -> list[str]:
    """The parts of a text that blank lines separate."""
    return [part.strip() for part in re.split(r"\n\s*\n", read_text(path)) if part.strip()]


def _encoding(sample: bytes) -> str:
    end = len(sample)
    while len(sample) == _SAMPLE and end and sample[end - 1] > 127:  # not inside a character
        end -= 4
    wide = b"\0" in sample or sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    allowed = ["utf_8", *_WIDE] if wide else _NARROW
    # With no threshold: a model's output may well look like noise.
    readings = from_bytes(sample[:end], cp_isolation=allowed, threshold=math.inf)
    best = max(readings, key=_likelihood, default=None)
    if best is None or (best.encoding == "cp1252" and _GARBLED.search(sample)):
        return "utf_8"  # so that reading stops at the first wrong byte
    return best.encoding


def _likelihood(reading: CharsetMatch) -> tuple[bool, float, bool]:
    """The library's ranking expects prose, and misreads some short or odd UTF-8 files."""
    text = str(reading)
    spacing = (text.count(" ") + text.count("\n")) / max(len(text), 1)
    return reading.bom, spacing, reading.encoding == "utf_8"


def _not_text(line: int) -> InputError:
    return InputError(
        f"line {line} holds bytes that are not text; the file is damaged, binary or in mixed "
        "encodings. Save it as UTF-8"
    )
