"""Remove an answer's special tokens, outer tags, code fences, and sentence or subword markers."""

import re

TURN_START = r"<\|im_start\|>|<\|start_header_id\|>|<\|start\|>|<start_of_turn>"
SPECIAL_TOKEN = (
    rf"(?:{TURN_START})(?:assistant|model)\b"
    r"|<[|\uff5c][\w.\u2581-]{1,40}[|\uff5c]>"  # <|im_end|>, also with DeepSeek's wide bars
    r"|<(?:/?s|pad|bos|eos|end_of_turn|extra_id_\d{1,3})>"
    r"|\[(?:PAD|CLS|SEP)\]"
    r"|\x1b\[[\d;]{0,20}m"  # a terminal's colour
)
"""A regular expression for one special token of a model's tokenizer, such as `</s>`."""
_SENTENCE_MARKER = (
    r"<n>"  # PEGASUS
    r"|\[X_SEP\]"  # ProphetNet
    r"|(?<=\S)<q>(?=\S)"  # PreSumm, which puts no space around it
)
_BPE_JOINT = r"(?<=[^\s@])@@(?: |$)"
_WORD_START = "\u2581"  # SentencePiece
_ANSWER_TAG = r"(?is)<((?:final_)?(?:answer|summary|output|response))>(.*)</\1>"
_FENCE = r"(?s)```[\w-]{0,20}[ \t\r]*\n(.*)```"


def without_markers(text: str) -> str:
    """Cut special tokens from both ends, join subwords, and make sentence markers line breaks."""
    if text.startswith(("<", "[", "\x1b")) or text.endswith((">", "]", "m")):
        text = _without_outer_tokens(text)
    if text.startswith("<t>"):  # OpenNMT's copy of CNN/DailyMail tags each sentence
        text = re.sub(r" ?</t> ?", "\n", re.sub(r"<t> ?", "", text)).strip()
    if "<" in text or "[X_SEP]" in text:
        text = re.sub(rf" ?(?:{_SENTENCE_MARKER}) ?", "\n", text)
    if "@@" in text:
        text = re.sub(_BPE_JOINT, "", text)
    if text.startswith(_WORD_START):
        text = text.replace(" ", "").replace(_WORD_START, " ").strip()
    return text


def _without_outer_tokens(text: str) -> str:
    """Cut the special tokens at both ends. Those inside the text stay."""
    # The split puts text at the even places, and special tokens at the odd ones.
    pieces = re.split(f"({SPECIAL_TOKEN})", text)
    filled = [place for place in range(0, len(pieces), 2) if pieces[place].strip()]
    return "".join(pieces[filled[0] : filled[-1] + 1]).strip() if filled else ""


def inside_answer_tag(text: str) -> str:
    """What a tag such as `<answer>` holds, if that one tag is around the whole text."""
    if text.startswith("<") and (tagged := re.fullmatch(_ANSWER_TAG, text)):
        tag, inside = tagged.groups()
        if f"</{tag}>" not in inside:
            return inside
    return text


def inside_fence(text: str) -> str:
    """What a Markdown code fence holds, if that one fence is around the whole text."""
    if text.startswith("```") and (fenced := re.fullmatch(_FENCE, text)):
        return text if "```" in fenced[1] else fenced[1]
    return text
