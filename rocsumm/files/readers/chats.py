"""Find the assistant's reply in OpenAI-style chat messages, which have a `role` and `content`."""

from collections.abc import Mapping

_TEXT_PARTS = ("text", "output_text")
"""The `type`s of a message's content parts that hold text, and not reasoning, tools or images."""


def is_chat(value: object) -> bool:
    """Whether a value is a list of messages, such as `[{"role": "user", "content": ...}]`."""
    return isinstance(value, list | tuple) and any(map(role_of, value))


def role_of(message: object) -> str:
    """Return a message's role in lower case, or the empty string for anything but a message."""
    role = message.get("role") if isinstance(message, Mapping) else None
    return role.lower() if isinstance(role, str) else ""


def reply_in(chat: object) -> str | None:
    """Return the text of the last assistant message, given a list of messages or a single one.

    Return None if there is none, or if a user message follows it. The reply then answers an earlier
    question, as the examples in a few-shot prompt do.
    """
    messages = chat if isinstance(chat, list | tuple) else [chat]
    for message in reversed(messages):
        role = role_of(message)
        if role == "assistant":
            return _text_of(message.get("content"))
        if role == "user":
            break
    return None


def _text_of(content: object) -> str | None:
    """Return a message's content (a string, a list of parts, or null) as text, or else None."""
    if content is None:  # a refusal, or a call of a tool
        return ""
    if isinstance(content, str):
        return content
    if not isinstance(content, list | tuple):
        return None
    texts = []
    for part in content:
        is_text_part = isinstance(part, Mapping) and part.get("type", "text") in _TEXT_PARTS
        text = part.get("text") if is_text_part else part
        if isinstance(text, str):
            texts.append(text)
    return "\n".join(texts)
