"""Tokens that models and old data sets leave in summaries, and that ROUGE counts as words."""

import re

_BREAK = r"<n>|<q>|</t>|\\n"
_FILLER = r"<t>|</?s>|<pad>|<\|endoftext\|>|\[(?:PAD|CLS|SEP)\]|\x1b\[[\d;]*m"
MARKER = re.compile(f"{_BREAK}|{_FILLER}")


def without_markers(text: str) -> str:
    """Turn sentence markers into line breaks, and drop the others."""
    if not MARKER.search(text):
        return text
    lines = re.sub(_FILLER, " ", re.sub(_BREAK, "\n", text)).split("\n")
    return "\n".join(filter(None, (" ".join(line.split()) for line in lines)))
