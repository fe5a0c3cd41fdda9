"""What a prompted model writes around its summary: a preamble, a list number, or the prompt."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from rocsumm.documents import Split
from rocsumm.reporting.formatting import count, quote

_PREAMBLE = re.compile(
    r"""
    (?: (?:sure|certainly|of\ course|absolutely|okay) (?: !\s* | [,.]\s*(?=here) ) )?
    (?: (?:here(?:['\u2019]s|\ is|\ are)|below\ is) [^:\n]{0,80}? (?:summary|sentence|highlights)
        [^:\n.]{0,60} (?: : | \.?(?=\n) )
      | [*\#\ ]{0,8} (?:(?:one|single)[-\ ]sentence\ )? (?:summary|tl;dr|answer|highlights)
        \*{0,2} (?: :\*{0,2} | (?=\n) )
      | (?:```\w{0,8}\s{0,4})? \{\s{0,8}"\w{1,40}"\s?:
    )?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LIST_NUMBER = re.compile(r"\(?1[.)]\s")
_LABEL = re.compile(r"(?!(?i:new) ?:)[^:\n]{1,100}:(?=\s)")  # many of CNN's highlights open "NEW:"
_CUE = re.compile(r"\b(?:TL;DR|Summary|SUMMARY):")
_JOINED_WORDS = re.compile(r"\b(?:(?:one|single)-sentence|tl;dr|here['\u2019]s)\b", re.IGNORECASE)
_SHARED = 0.1  # of the predictions


def preamble(text: str) -> str:
    found = _LIST_NUMBER.match(text) or _PREAMBLE.match(text)
    return found[0] if found else ""


def as_single_words(text: str) -> str:
    """Count a preamble's "one-sentence" as the one word that it was meant to be."""
    joined = "-" in text or ";" in text or "'" in text or "\u2019" in text  # spares the pattern
    return _JOINED_WORDS.sub("x", text, count=2) if joined else text


def boilerplate_warnings(texts: Sequence[str], split: Split) -> Iterator[str]:
    ids, total = split.ids, f"of {len(texts):,}"
    sources = [example.text for example in split.examples]
    echoes = {row for row, text in enumerate(texts) if _echoes(text, sources[row])}
    if echoes:
        row = min(echoes)
        yield (
            f"{count(len(echoes), 'prediction')} {total} echo the prompt or the whole source, as "
            f"{quote(ids[row])} does: {quote(texts[row], 60)}. They were scored as given. Keep "
            "only what the model wrote after the prompt."
        )
    labels = [  # one that the source has too is a speaker's name
        found[0] if ":" in text and (found := _LABEL.match(text)) and found[0] not in source else ""
        for text, source in zip(texts, sources, strict=True)
    ]
    shared = {label for label, n in Counter(labels).items() if n >= max(3, _SHARED * len(texts))}
    openings = {
        row: opening
        for row, (text, label) in enumerate(zip(texts, labels, strict=True))
        if row not in echoes and (opening := preamble(text) or (label if label in shared else ""))
    }
    if openings:
        row = min(openings)
        yield (
            f"{count(len(openings), 'prediction')} {total} open with a preamble or a list number, "
            f"as {quote(ids[row])} does with {quote(openings[row].strip(), 100)}. They were scored "
            "as given, with those words. Keep only the summary."
        )


def _echoes(text: str, source: str) -> bool:
    # Sentences that repeat the source are an extract. With more around them, they are the prompt.
    if len(text) > len(source) > 40 and " ".join(source.split()) in (
        spaced := " ".join(text.split())
    ):
        return len(spaced.split()) > len(source.split()) + 1
    cue = _CUE.search(text, max(len(preamble(text)), 40)) if ":" in text else None
    return cue is not None and cue[0] not in source
