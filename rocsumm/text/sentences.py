"""Split text into sentences by fixed rules, which work on cased and on tokenised text.

A trained splitter would move scores whenever its library changed. These rules are part of the
protocol: any change to them needs a new name, which the signature carries.
"""

import re
from itertools import chain
from typing import NamedTuple

# A title never ends a sentence. The other abbreviations do so only before a word in `_OPENERS`.
_TITLES = frozenset(
    "adm capt col cpl det dr fr gen gov hon insp lt maj messrs mr mrs ms mt pfc prof pvt rep rev "
    "sen sgt st supt v vs".split()
)
_SHORT_FORMS = frozenset(
    "apr approx aug ave blvd bros calif co corp dec dept etc feb fla ft inc jan jr ltd no nov oct "
    "sep sept sr".split()
)
_OPENERS = frozenset(
    "A After An And As At But He Her His However I If In It On She That The Their There They This "
    "We When".split()
)
_INITIALS = re.compile(r"(?:[a-z]\.)*[a-z]")

# A possible end of a sentence: a run of stops, any closing quotes or brackets, and then a space.
_BORDER = re.compile(
    r"""
    (?P<mark> [.?!] (?<![.?!].) [.?!]*+ ) ["'\u2019\u201d)\]]*+
    (?: [ ] (?: '' | -rrb- | -RRB- | [')\u2019\u201d] ) (?=\s|$) )*+  # closers, when tokenised
    (?= \s+ (?P<next> \w+ | \S ) )
    """,
    re.VERBOSE,
)
_LAST_WORD = re.compile(r"[\w.]*$")
_LONGEST_SHORT_FORM = 12  # characters before a full stop that are searched for an abbreviation

# For other languages: their own stops, their titles, and ordinals such as German's "am 3. Mai".
_OTHER_STOPS = "\u3002\uff01\uff1f\uff61\u0964\u0965\u061f\u06d4\u0589\u1362\u104b\u17d4"
_CLOSERS = "\"')\u2019\u201d\u00bb\u300d\u300f\uff09"
_OTHER_SENTENCE = f"[^{_OTHER_STOPS}]*+(?:\u3002|[{_OTHER_STOPS}]*+)[{_CLOSERS}]*+"
_OTHER_SHORT_FORM = r"\d\d?|(?:[^\W\d]\.)*[^\W\d]|bzw|ca|dott|dra|hr|mme|nr|sig|sra?|srta"


class Splitter(NamedTuple):
    """A sentence splitter: `rules-1` for English, `unicode-1`, or `sentencex-CODE`."""

    name: str = "rules-1"

    def split(self, text: str) -> list[str]:
        """Split a text into its sentences, stripped. A line break always ends a sentence."""
        sentences = chain.from_iterable(map(self._split_line, text.split("\n")))
        return list(filter(None, map(str.strip, sentences)))

    def one_per_line(self, text: str) -> str:
        """Put each sentence on a line, for ROUGE-Lsum. A text with line breaks is not split."""
        text = text.strip()
        return text if "\n" in text else "\n".join(self.split(text))

    def _split_line(self, line: str) -> list[str]:
        if self == RULES:
            return _by_rules(line, english=True)
        if self == UNICODE_RULES:
            parts = re.findall(_OTHER_SENTENCE, line)
            return [sentence for part in parts for sentence in _by_rules(part, english=False)]
        from sentencex import segment

        # The line goes in pieces of up to 10,000 characters that end at a stop if they can,
        # because sentencex takes quadratic time on brackets that are never closed.
        pieces = re.findall(r"(?s).{1,10000}(?:(?<=[.\u3002])\s*|\Z)|.{10000}", line)
        language = self.name.removeprefix("sentencex-")
        return [sentence for piece in pieces for sentence in segment(language, piece)]


RULES = Splitter("rules-1")
"""The splitter for English."""
UNICODE_RULES = Splitter("unicode-1")
"""The splitter for any other language, unless the user names the language."""


def on_one_line(text: str) -> str:
    """Join the lines of a text into one, with single spaces. A text of one line stays as it is."""
    if "\n" not in text:
        return text
    line = text.replace("\n", " ")
    # The plain space is the only white space that is printable, so most texts need no splitting.
    if line.isprintable() and "  " not in line:
        return line.strip()
    return " ".join(line.split())


def _by_rules(line: str, english: bool) -> list[str]:
    """Split one line into sentences, at each match of `_BORDER` that `_ends_sentence` accepts."""
    cased = not line.islower()
    sentences = []
    start = 0
    for border in _BORDER.finditer(line):
        if _ends_sentence(line, border, cased, english):
            sentences.append(line[start : border.end()])
            start = border.end()
    return [*sentences, line[start:]]


def _ends_sentence(line: str, border: re.Match[str], cased: bool, english: bool) -> bool:
    """Whether a stop ends a sentence, and is not part of an abbreviation or an ellipsis."""
    mark, following = border.group("mark", "next")
    at = border.start()
    if following in ".,;:?!":
        return False
    if at == 0 or line[at - 1].isspace():  # tokenised text, where "mr." would have no space
        return not mark.startswith("..")
    if cased and following[0].islower():
        return False
    if mark != ".":
        return cased or not mark.startswith("..")
    last_word = _LAST_WORD.search(line, max(0, at - _LONGEST_SHORT_FORM), at)
    word = last_word[0].lower() if last_word else ""
    if word in _TITLES or (not english and re.fullmatch(_OTHER_SHORT_FORM, word)):
        return False
    if word in _SHORT_FORMS or _INITIALS.fullmatch(word):
        return following in _OPENERS
    return True
