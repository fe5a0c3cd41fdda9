"""Remove the reasoning that a model writes before its answer."""

import re

_NAMES = ("think", "thinking", "thought", "reasoning", "reflection", "scratchpad", "seed:think")
TAGS = {
    **{f"<{name}>": f"</{name}>" for name in _NAMES},
    "[THINK]": "[/THINK]",  # Magistral
    "\u25c1think\u25b7": "\u25c1/think\u25b7",  # Kimi
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|START_THINKING|>": "<|END_THINKING|>",  # Command
    "<|channel>thought": "<channel|>",  # Gemma
    "<|channel|>analysis": "<|channel|>final",  # gpt-oss
}
"""Each tag that opens reasoning, with the one that closes it."""
_OPENING_TAGS = tuple(TAGS)
_IN_PLAIN_WORDS = (
    r"(?s)Thinking\.\.\.\n.*?\.\.\.done thinking\."  # as `ollama run` prints it
    r"|analysis.*?assistantfinal"  # gpt-oss, decoded without its special tokens
)
_QUOTES = "`'\""


def without_reasoning(text: str) -> str:
    """Remove any reasoning from the start of the text. An unclosed reasoning tag leaves nothing."""
    if text.startswith(_OPENING_TAGS):
        closing = next(TAGS[opening] for opening in TAGS if text.startswith(opening))
        return text.partition(closing)[2]
    if text.startswith(("Thinking...", "analysis")) and (match := re.match(_IN_PLAIN_WORDS, text)):
        return text[match.end() :]
    if "<" in text or "[" in text or "\u25c1" in text:
        return _after_lone_closing_tag(text)
    return text


def _after_lone_closing_tag(text: str) -> str:
    """Return what follows a tag such as `</think>` that was never opened, or else the whole text.

    Many chat templates end with the opening tag, so the output has only the closing one.
    """
    for opening, closing in TAGS.items():
        before, _, after = text.partition(closing)
        if after.strip() and opening not in before and not (before and _is_mention(before, after)):
            return after
    return text


def _is_mention(before: str, after: str) -> bool:
    """Whether the tag between these two texts is a word of a sentence: "the </think> tag"."""
    quoted = before[-1] == after[0] and after[0] in _QUOTES
    inside_sentence = re.fullmatch(r"[\w,] |.?\(", before[-2:]) and after[0] in " .,;)"
    return quoted or bool(inside_sentence)


def reasoning_tags(text: str) -> list[str]:
    """The opening and closing tags of reasoning in a text, in order."""
    return re.findall("|".join(map(re.escape, [*TAGS, *TAGS.values()])), text)
