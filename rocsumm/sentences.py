"""Sentence borders by fixed rules, for cased and for tokenised text.

A trained splitter would move scores whenever its library changed. These rules are part of the
protocol: any change to them needs a new `SPLITTER`, which the signature carries.
"""

import re

SPLITTER = "rules-1"

# A title never ends a sentence. The other short forms do so only before a likely opening word.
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

_BORDER = re.compile(
    r"""
    (?<![.?!]) (?P<mark> [.?!]++ ) ["'\u2019\u201d)\]]*+
    (?: [ ] (?: '' | -rrb- | -RRB- | [')\u2019\u201d] ) (?=\s|$) )*+  # closers, when tokenised
    (?= \s+ (?P<next> \w+ | \S ) )
    """,
    re.VERBOSE,
)
_LAST_WORD = re.compile(r"[\w.]*$")


def split_sentences(text: str) -> list[str]:
    """The sentences of `text`, stripped. A line break always ends one."""
    return [sentence for line in text.split("\n") for sentence in _split_line(line) if sentence]


def one_sentence_per_line(text: str) -> str:
    """What summary-level ROUGE-L reads: the text's own lines, or its sentences if it has none."""
    text = text.strip()
    return text if "\n" in text else "\n".join(split_sentences(text))


def _split_line(line: str) -> list[str]:
    sentences, start, cased = [], 0, not line.islower()
    for border in _BORDER.finditer(line):
        if _ends_sentence(line, border, cased):
            sentences.append(line[start : border.end()].strip())
            start = border.end()
    return [*sentences, line[start:].strip()]


def _ends_sentence(line: str, border: re.Match[str], cased: bool) -> bool:
    mark, following, at = border["mark"], border["next"], border.start()
    if following in ".,;:?!":
        return False
    if at == 0 or line[at - 1].isspace():  # a tokeniser has already told this mark from "mr."
        return not mark.startswith("..")
    if cased and following[0].islower():
        return False
    if mark != ".":
        return cased or not mark.startswith("..")
    found = _LAST_WORD.search(line, max(0, at - 12), at)
    word = found[0].lower() if found else ""
    if word in _TITLES:
        return False
    if word in _SHORT_FORMS or _INITIALS.fullmatch(word):
        return following in _OPENERS
    return True
