"""ROUGE's tokenizers, and the choice of one that can read a set of references."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from stringzilla import translate

TOKENIZERS = ("ascii", "unicode", "characters")
"""The tokenizers that a user can choose."""

_KEPT = b"abcdefghijklmnopqrstuvwxyz0123456789"
# A table of 256 bytes that lower-cases letters, keeps digits, and turns all else into a space.
_TO_SPACES = bytes(byte if byte in _KEPT else ord(" ") for byte in bytes(range(256)).lower())
# The only characters beyond ASCII whose lower case holds an ASCII letter.
_DOTTED_I = "\u0130"
_KELVIN = "\u212a"

_UNSPACED_SCRIPTS = "Han Hiragana Katakana Thai Lao Khmer Myanmar".split()
# Words that are frequent in English, and rare in other languages.
_ENGLISH_WORDS = frozenset("and from her his it of she that the they to with".split())


class Tokenizer(NamedTuple):
    """A tokenizer cuts text into the units that ROUGE counts. Its name says how.

    - `ascii` is rouge-score's. It takes the runs of `[a-z0-9]` in the lower-cased text.
    - `unicode` takes runs of letters, marks and digits, and each character of a script that has
      no spaces. It folds their case.
    - `unicode-turkic` is `unicode` with the capitals of Turkish and Azerbaijani.
    - `characters` takes every character but a space, in its own case.

    All but `ascii` normalise to NFC.
    """

    name: str = "ascii"

    def tokens(self, text: str) -> list[str]:
        """Cut a text into its tokens."""
        if self == TURKIC:  # where I is the capital of a dotless i
            return UNICODE.tokens(unicodedata.normalize("NFC", text).replace("I", "\u0131"))
        if self.name == "ascii" or (self.name == "unicode" and text.isascii()):
            return ASCII.spaced(text).decode().split()
        if self.name == "unicode":  # folding a Turkish dotted I leaves its dot behind
            text = unicodedata.normalize("NFD", text).casefold().replace("i\u0307", "i")
        tokens: list[str] = _pattern(self.name).findall(unicodedata.normalize("NFC", text))
        return tokens

    def spaced(self, text: str) -> bytes:
        """The text's tokens in UTF-8, with one or more spaces between them.

        For `ascii` this is much faster than `tokens`, and can be searched without being split.
        """
        if self.name != "ascii":
            return " ".join(self.tokens(text)).encode("utf-8", "replace")
        if _DOTTED_I in text or _KELVIN in text:
            text = text.lower()
        spaced: bytes = translate(text.encode("ascii", "replace"), _TO_SPACES)
        return spaced

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """The start and the end of each token in the text as it is written."""
        pattern = _pattern("unicode" if self == TURKIC else self.name)
        return (token.span() for token in pattern.finditer(text))


ASCII = Tokenizer("ascii")
UNICODE = Tokenizer("unicode")
TURKIC = Tokenizer("unicode-turkic")


def first_words(text: str, words: int) -> str:
    """Keep the first `words` words. In a script without spaces, two characters count as a word."""
    next_word = next(islice(_pattern("words").finditer(text), words, None), None)
    return text[: next_word.start()].rstrip() if next_word else text


def tokenizer_for(references: Iterable[str]) -> Tokenizer:
    """Choose `ascii`, or `unicode` if too many words have a letter outside a to z.

    Too many is 1% of all the references' words, or a third of any one reference's.
    """
    total_words = 0
    total_non_ascii = 0
    for text in references:
        if text.isascii():
            total_words += len(ASCII.spaced(text).split())
            continue
        tokens = _pattern("unicode").findall(text)
        words = [token for token in tokens if not token.isnumeric()]
        non_ascii = [word for word in words if not word.isascii()]
        if non_ascii and 3 * len(non_ascii) >= len(words):
            return UNICODE
        total_words += len(tokens)
        total_non_ascii += len(non_ascii)
    if total_non_ascii and 100 * total_non_ascii >= total_words:
        return UNICODE
    return ASCII


def is_english(texts: Sequence[str], tokenizer: Tokenizer) -> bool:
    """Whether texts are English, going by how often they use a few common English words.

    `tokenizer` is the one that `tokenizer_for` chose for the texts. With `ascii`, a lower share of
    common words is enough, and a sample of under 200 words always counts as English.
    """
    step = 1 + len(texts) // 200  # the openings of up to 200 texts are enough
    sample = " ".join(text[:2000] for text in texts[::step])
    words = (ASCII if sample.isascii() else UNICODE).tokens(sample)
    english = [word for word in words if word in _ENGLISH_WORDS]
    share = len(english) / max(len(words), 1)
    if tokenizer == ASCII:
        return share >= 0.015 or len(words) < 200
    return share >= 0.05


@cache
def _pattern(name: str) -> Any:
    """The compiled pattern of one token, for a tokenizer's name or for `words`."""
    if name == "ascii":
        return re.compile(r"[A-Za-z0-9]+")
    import regex  # `re` knows neither marks nor scripts

    scripts = "".join(rf"\p{{{script}}}" for script in _UNSPACED_SCRIPTS)
    unspaced = rf"[[\p{{L}}\p{{Nl}}]&&[{scripts}\u30fc\uff70]]"  # with kana's long-vowel signs
    letter = rf"[[\p{{L}}\p{{N}}]--{unspaced}]"
    word = rf"{letter}[{letter}\p{{M}}]*"
    patterns = {
        "unicode": rf"{word}|{unspaced}\p{{M}}*",
        "words": rf"{word}|(?:{unspaced}\p{{M}}*){{1,2}}",
        "characters": r"\S\p{M}*",
    }
    return regex.compile(patterns[name], regex.VERSION1)
