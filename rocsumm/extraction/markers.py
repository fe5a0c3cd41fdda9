"""Tokens that models and old data sets leave in summaries, and that ROUGE counts as words."""

import re

# Patterns and not compiled ones, since most files never reach them.
_BREAK = r"<n>|<q>|</t>|\[X_SEP\]|<br ?/?>|</p>"
_ESCAPED_BREAK = r"(?<=[.!?:])\\n|\\n(?![a-z])"  # but not C:\new
_TURN = (
    r"(?:<\|start_header_id\|>|<\|im_start\|>|<\|start\|>|<start_of_turn>|<\|turn>)(?:{0})\b"
    r"|<[|\uff5c](?i:{0})[|\uff5c]>"
)
_ASSISTANT = _TURN.format("assistant|model") + r"|\[/INST\]"
_USER = _TURN.format("user|system") + r"|\[INST\]"
_FILLER = (
    rf"{_ASSISTANT}|{_USER}|<[|\uff5c][\w.\u2581-]{{1,40}}[|\uff5c]>|<(?:start|end)_of_turn>"
    r"|<turn\|>|<extra_id_\d+>|<[tp]>|</?s>|<(?:pad|bos|eos)>|\[(?:PAD|CLS|SEP)\]|\x1b\[[\d;]*m"
)
_INSIDE_WORD = r"(?<=[^\s@])@@(?: |$)|(?<=\w) ##(?=[^\W_])"  # BPE, and WordPiece
_WORD_STARTS = "\u2581\u0120"  # SentencePiece, and byte-level BPE


def without_markers(text: str) -> str:
    """Drop tags and others' turns, join subwords, and turn sentence markers into line breaks."""
    # Far quicker than the patterns, and most texts end here.
    signs = "<" in text or "[" in text or "\\" in text or "@" in text or "#" in text
    if not (signs or "\u2581" in text or "\u0120" in text):
        return text
    turns = (re.split(_USER, turn)[0] for turn in re.split(_ASSISTANT, text)[:0:-1])
    bare = next((turn for turn in turns if re.sub(_FILLER, "", turn).strip()), "")
    if not bare:  # the template opened its turn, and it may have gone on to write the user's
        first = re.split(_USER, text)[0]
        bare = first if re.sub(_FILLER, "", first).strip() else text
    bare = re.sub(_FILLER, " ", re.sub(_BREAK, "\n", bare))
    if "\n" not in text and not re.search(r"\b[A-Z]:\\", text):
        bare = re.sub(_ESCAPED_BREAK, "\n", bare)
    bare = re.sub(_INSIDE_WORD, "", bare)
    for mark in _WORD_STARTS:
        # The second is also a Maltese capital, which opens far fewer of a text's words.
        maltese = mark == "\u0120" and (bare.count(mark) < 3 or "\u0121" in bare)
        if 3 * bare.count(mark) > len(bare.split()) and not maltese:
            bare = bare.replace(" ", "").replace(mark, " ").replace("\u010a", "\n")
    if bare == text:
        return text
    return "\n".join(" ".join(line.split()) for line in bare.split("\n")).strip()
