"""Tokens that models and old data sets leave in summaries, and that ROUGE counts as words."""

import re

# Patterns and not compiled ones, since most files never reach them.
_THOUGHT = "(?:think|thinking|thought|reasoning)"
_OPEN = rf"<{_THOUGHT}>|\[THINK\]|<\|channel\|>analysis"
_CLOSE = rf"</{_THOUGHT}>|\[/THINK\]|<\|channel\|>final"
# A chat template may hold the opening tag, and a length limit may cut off the closing one.
_REASONING = rf"(?s)(?:{_OPEN}).*?(?:{_CLOSE}|\Z)|\A(?:(?!{_OPEN}).)*?(?:{_CLOSE})"
_BREAK = r"<n>|<q>|</t>|\[X_SEP\]|\\n"
_ROLE = r"(?:assistant|model|user|system)\b"
_FILLER = (
    rf"<\|start_header_id\|>{_ROLE}|(?:<\|im_start\|>|<\|start\|>|<start_of_turn>){_ROLE}"
    r"|<[|\uff5c][\w.\u2581-]{1,40}[|\uff5c]>|<(?:start|end)_of_turn>|<extra_id_\d+>"
    r"|<t>|</?s>|<(?:pad|bos|eos)>|\[(?:PAD|CLS|SEP|/?INST)\]|\x1b\[[\d;]*m"
)
_INSIDE_WORD = r"(?<=\S)@@(?: |$)|(?<=\w) ##(?=[^\W_])"  # BPE, and WordPiece
# SentencePiece, and byte-level BPE. The second is also a Maltese letter, so one is not enough.
_WORD_STARTS = {"\u2581": 1, "\u0120": 3}
_TAG = "|".join([_OPEN, _CLOSE, _BREAK, _FILLER])


def markers_in(text: str) -> list[str]:
    # Far quicker than the patterns, and most texts end here.
    signs = "<" in text or "[" in text or "\\" in text or "@" in text or "#" in text
    if not (signs or "\u2581" in text or "\u0120" in text):
        return []
    starts = [mark for mark in _word_starts(text) for _ in range(text.count(mark))]
    return [*re.findall(_TAG, text), *map(str.strip, re.findall(_INSIDE_WORD, text)), *starts]


def without_tags(text: str) -> str:
    """What a reasoning block holds stays."""
    possible = "<" in text or "[" in text or "\\" in text  # spares the pattern
    return re.sub(_TAG, " ", text) if possible else text


def without_markers(text: str) -> str:
    """Drop reasoning and tags, join subwords, and turn sentence markers into line breaks."""
    if not markers_in(text):
        return text
    text = re.sub(_FILLER, " ", re.sub(_BREAK, "\n", re.sub(_REASONING, " ", text)))
    text = re.sub(_INSIDE_WORD, "", without_tags(text))
    for mark in _word_starts(text):
        text = text.replace(" ", "").replace(mark, " ").replace("\u010a", "\n")
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))


def _word_starts(text: str) -> list[str]:
    outside = without_tags(text) if "\u2581" in text else text  # some chat tags hold one
    return [mark for mark, least in _WORD_STARTS.items() if outside.count(mark) >= least]
