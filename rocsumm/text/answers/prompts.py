"""Remove a prompt that an output repeats, as when all of `generate`'s tokens were decoded."""

import re

from rocsumm.text.answers.markers import TURN_START

_FIRST_TURN = re.compile(
    rf"(?:{TURN_START})(?:system|user)\b"
    r"|<[|\uff5c](?i:system|user)[|\uff5c]>|\[INST\]"
)
_REPLY_TURN = (
    rf"(?:{TURN_START})(?:assistant|model)\b"
    r"|<[|\uff5c](?i:assistant)[|\uff5c]>|\[/INST\]"
)
_BARE_REPLY_TURN = r"(?<! )assistant\n|(?m:^model\n)"  # decoded without its special tokens
_INSTRUCTION = re.compile(
    r"(?i)(?:(?:you \w+ an? |below is an instruction)[^\n]{0,200}?\s+)?(?:#* ?instruction:\s*)?"
    r"(?:please )?"
    r"(?:summari[sz]e|sum up|shorten|(?:write|provide|give|generate) [^.\n]{0,60}summary)\b"
)
_LABEL = r"[#* ]{0,6}(?:summary|tl;dr|response|answer):\**"
_CUE = rf"(?im)(?:^|(?<=[.!?\"] )){_LABEL}"
"""A cue is the label with which a prompt ends, such as "Summary:"."""
_SOURCE_LABEL = r"[#*]*[^\W\d_]{1,30}[:\uff1a]\**"  # such as "Article:"
_SHORTEST_ECHO = 40  # characters. A summary may well repeat a shorter source.


def without_earlier_turns(text: str) -> str:
    """If the text is a chat that opens with a system or user turn, return the last reply."""
    if _FIRST_TURN.match(text):
        reply = re.split(_REPLY_TURN, text)[-1]
    elif text.startswith(("system\n", "user\n")):
        reply = re.split(_BARE_REPLY_TURN, text)[-1]
    else:
        reply = text.removeprefix("assistant\n")
    return reply or text  # some models write their answer between [INST] and [/INST]


def without_prompt(text: str, source: str) -> str:
    """Remove an echoed prompt from the start of the text.

    The echo is a copy of the source, or an instruction that ends in a label such as "Summary:".
    """
    instructed = bool(_INSTRUCTION.match(text))
    # A much shorter text can hold only part of the source, which a label with a colon must follow.
    may_hold_source = len(text) > len(source) / 2 or ":" in text
    if may_hold_source and len(source) > _SHORTEST_ECHO:
        rest = _after_source(text, source, instructed)
        if re.search(r"\w", rest):  # otherwise the text is no echo, or only a copy of its source
            return rest
    if instructed and (cue := re.search(_CUE, text)):
        return text[cue.end() :]
    return text


def _after_source(text: str, source: str, instructed: bool) -> str:
    """The text after the repeated source, or the empty string if the source is not repeated.

    A prompt may hold only the start of a long source. The repeated part then ends at a label such
    as "Summary:". `instructed` means that the text opens with an instruction, so the source may
    start anywhere after it.
    """
    packed = _packed(text)
    start = packed.find(_packed(source[:_SHORTEST_ECHO]))
    if start < 0 or not (start == 0 or instructed or re.fullmatch(_SOURCE_LABEL, packed[:start])):
        return ""
    source = _packed(source)
    if packed.startswith(source, start):
        # Skip as many characters, not counting spaces, as there are up to the source's end.
        rest = re.sub(rf"\A(?:\s*+\S){{{start + len(source)}}}", "", text)
        return re.sub(rf"(?i)\A[ \r]*\n\s*{_LABEL}", "", rest)
    if cue := re.search(_CUE, text):
        echo, with_cue = (_packed(text[:end])[start:] for end in cue.span())
        if echo and source.startswith(echo) and not source.startswith(with_cue):
            return text[cue.end() :]
    return ""


def _packed(text: str) -> str:
    """The text without its spaces, which a tokenizer may not give back as they were."""
    return "".join(text.split())
