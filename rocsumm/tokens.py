"""ROUGE's idea of a word: a run of `[a-z0-9]` in the lower-cased text."""

_KEPT = b"abcdefghijklmnopqrstuvwxyz0123456789"
_TO_SPACES = bytes(byte if byte in _KEPT else 32 for byte in bytes(range(256)).lower())
# The only characters beyond ASCII whose lower case holds an ASCII letter.
_DOTTED_I, _KELVIN = "\u0130", "\u212a"


def spaced(text: str) -> bytes:
    """The lower-cased text, with a space for every character that is no part of a token."""
    if _DOTTED_I in text or _KELVIN in text:
        text = text.lower()
    return text.encode("ascii", "replace").translate(_TO_SPACES)


def tokens(text: str) -> list[str]:
    return spaced(text).decode().split()
