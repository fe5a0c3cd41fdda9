"""Decode a stream of bytes into lines of text, whatever its encoding and its line ends."""

import codecs
import os
import re
from collections.abc import Iterator
from typing import IO

from rocsumm.errors import InputError
from rocsumm.files import limits
from rocsumm.files.readers.unpacking import CHUNK_BYTES, open_unpacked

_COMMON_ENCODINGS = (
    "utf-8 utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be cp1250 cp1251 cp1252 cp1253 "
    "cp1254 cp1255 cp1256 cp932 cp949 gb18030 big5hkscs"
).split()
"""The encodings that chardet chooses among. A longer list makes its guesses less accurate."""
_DETECTION_BYTES = 16 * limits.MEGABYTE
"""How much of a file's start its encoding is detected from."""
_QUOTED_CELL = re.compile(r'(?<=[,;\t])"(?:[^"]++|"")*+(?:"|\Z)')
_BOM = "\ufeff"
_DOS_END_OF_FILE = "\x1a"
_ISO_2022_ESCAPE = "\x1b$"


class TextFile:
    """Reads a seekable stream of bytes as text, a piece at a time and as often as needed."""

    encoding: str
    head: str
    """The first chunk of the text, from which the format is recognised."""
    newline: str
    """The character that ends a line: a line feed, or in an old Mac file a carriage return."""

    def __init__(self, stream: IO[bytes], encoding: str | None = None) -> None:
        """Detect the encoding unless `encoding` is given. A UTF-8 file is always read as UTF-8."""
        self._stream = stream
        stream.seek(0)
        if encoding:
            # One --encoding serves all of a command's files, and most of them are UTF-8.
            codec = _codec_name(encoding)
            self.encoding = "utf-8" if _is_utf_8(stream) else codec
        else:
            self.encoding = _detect_encoding(stream.read(_DETECTION_BYTES))
        self.head = next(self.chunks(), "").lstrip(_BOM)
        self.newline = _detect_newline(self.head)

    def chunks(self) -> Iterator[str]:
        """Yield the text from its start, in pieces. Refuse bytes that are not text."""
        self._stream.seek(0)
        line = 1
        try:
            for chunk in _decoded_chunks(self._stream, self.encoding):
                if "\0" in chunk:
                    raise _not_text_error(line + chunk.count("\n", 0, chunk.index("\0")))
                line += chunk.count("\n")
                yield chunk
        except UnicodeDecodeError as error:
            raise _not_text_error(line + error.object.count(b"\n", 0, error.start)) from None

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line's number, from 1, and its text without the line end."""
        number = 0
        unfinished = ""
        for chunk in self.chunks():
            *finished, unfinished = (unfinished + chunk.replace(self.newline, "\n")).split("\n")
            limits.check_line_count(number + len(finished))
            for line in finished:
                number += 1
                if len(line) > limits.SAFE_LINE_LENGTH:  # spares a call for nearly every line
                    limits.check_line(line, f"line {number}")
                yield number, line.rstrip("\r").lstrip(_BOM)  # `cat` keeps each file's BOM
            limits.check_line(unfinished, f"line {number + 1}")
        last = unfinished.rstrip("\r\n" + _DOS_END_OF_FILE).lstrip(_BOM)
        if last:
            yield number + 1, last

    def text(self) -> str:
        """Return the whole text, with a line feed between its lines and none at its end."""
        return "\n".join(line for _, line in self.lines())


def read_text(path: str | os.PathLike[str]) -> str:
    """Read a whole text file, or standard input for `-`, with line feeds as its line ends."""
    with open_unpacked(path) as stream:
        return TextFile(stream).text()


def read_paragraphs(path: str | os.PathLike[str]) -> list[str]:
    """Read a text file, and split it at its blank lines."""
    return [part.strip() for part in re.split(r"\n\s*\n", read_text(path)) if part.strip()]


def _decoded_chunks(stream: IO[bytes], encoding: str) -> Iterator[str]:
    blocks = iter(lambda: stream.read(CHUNK_BYTES), b"")
    return codecs.iterdecode(blocks, encoding)


def _detect_newline(head: str) -> str:
    """Return a carriage return if that alone ends the lines in `head`, or else a line feed."""
    text = head.strip()
    if "\r" in text and "\r\n" not in text:
        text = _QUOTED_CELL.sub("", text)  # a line break inside a cell says nothing of the rows
    return "\r" if "\r" in text and "\n" not in text else "\n"


def _is_utf_8(stream: IO[bytes]) -> bool:
    try:
        # UTF-16 and ISO-2022 can be valid UTF-8 too. A NUL or an escape gives them away.
        chunks = _decoded_chunks(stream, "utf-8")
        return not any("\0" in chunk or _ISO_2022_ESCAPE in chunk for chunk in chunks)
    except UnicodeDecodeError:
        return False


def _detect_encoding(sample: bytes) -> str:
    # Check for UTF-8 first. chardet would take damaged UTF-8 for some code page, when it should be
    # refused at its first wrong byte. chardet also takes a tenth of a second to start.
    if _is_mostly_utf_8(sample):
        return "utf-8"
    import chardet

    guess = chardet.detect(
        sample, max_bytes=_DETECTION_BYTES, include_encodings=_COMMON_ENCODINGS, compat_names=False
    )
    return guess["encoding"] or "utf-8"


def _is_mostly_utf_8(sample: bytes) -> bool:
    """Whether the bytes have no NUL, and two thirds of those outside ASCII are valid UTF-8."""
    ascii_bytes = len(sample.decode("ascii", "ignore"))
    valid_bytes = len(sample.decode("utf-8", "ignore").encode())
    invalid_bytes = len(sample) - valid_bytes
    return b"\0" not in sample and valid_bytes - ascii_bytes >= 2 * invalid_bytes


def _codec_name(encoding: str) -> str:
    """Return Python's own name for an encoding, or refuse an unknown one."""
    try:
        "".encode(encoding)  # `lookup` alone would accept codecs that are not for text, as `zip`
        return codecs.lookup(encoding).name
    except (LookupError, ValueError):
        raise InputError(f"no encoding {encoding!r:.50}; write one such as cp1251") from None


def _not_text_error(line: int) -> InputError:
    return InputError(
        f"line {line} holds bytes that are not text. Save an Excel workbook as .xlsx with no "
        "password and a pickle as JSON Lines, and unpack any archive but gzip. If it is text, it "
        "is damaged or in mixed encodings: save it as UTF-8, or name its own with --encoding"
    )
