"""Turn chats into tokens by a model's chat template, and tell whether the model thinks first."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from jinja2 import TemplateError

from rocsumm.errors import InputError
from rocsumm.text.answers.reasoning import TAGS, reasoning_tags

Messages = list[dict[str, str]]
"""A chat: each message has a `role` and a `content`."""
_PLACEHOLDER = "{text}"  # the content of a probe's messages, to find them in the rendered chat
_MATCHES_NOTHING = "(?!)"
# Some templates write today's date, so a run could not be repeated. This is Llama 3's own default.
_TODAY = datetime(2024, 7, 26)
_CALL_FOR_THE_DATE = re.compile(r"""strftime_now\(\s*("[^"]*"|'[^']*')\s*\)""")


class ChatTemplate:
    """A tokenizer's chat template, with the model's reasoning turned off if it has that switch.

    It learns what the template does by rendering a probe: a chat with placeholders for texts.
    """

    def __init__(self, tokenizer: Any, name: str, roles: Sequence[str]) -> None:
        """Inspect the template by rendering a chat of placeholders.

        `name` is the model's name, for error messages. `roles` lists the role of each turn in the
        chats that will be encoded.
        """
        if not tokenizer.chat_template:
            raise InputError(f"{name} has no chat template; leave out --chat")
        self._tokenizer = tokenizer
        self._template = _with_fixed_date(tokenizer.get_chat_template())
        self._name = name
        self._probe = [{"role": role, "content": _PLACEHOLDER} for role in roles]
        self._probe_prompt = self._render(self._probe)
        if self._probe_prompt.count(_PLACEHOLDER) != len(roles):
            raise InputError(
                f"the chat template of {name} does not show each of {len(roles)} turns once; "
                "use --no-chat"
            )
        # The prompt's end starts the model's turn. A template that turns thinking off closes the
        # reasoning there, and one that forces thinking opens it.
        tags = reasoning_tags(self._probe_prompt.rpartition(_PLACEHOLDER)[2])
        last_tag = tags[-1] if tags else ""
        knows_reasoning = bool(reasoning_tags(str(tokenizer.chat_template)))
        self.thinks = knows_reasoning and last_tag not in TAGS.values()
        """Whether the model will write its reasoning before its answer."""
        self.opened = last_tag if self.thinks else ""
        """The tag, such as `<think>`, with which the prompt opens the reasoning. Often empty."""
        self._control_token_start = _control_token_start(tokenizer)

    def tokens(self, messages: Messages) -> list[int]:
        """Encode a chat as a prompt, as `apply_chat_template` does.

        A control token inside a message, such as `<|im_end|>`, is broken up with a space, so that
        a document cannot end the turn that holds it.
        """
        escaped = [message | {"content": self._escape(message["content"])} for message in messages]
        return self._encode(self._render(escaped))

    def answer_tokens(self, answer: str) -> list[int]:
        """Encode the tokens that the model would write after a prompt to give this answer.

        They include what the template writes around an answer, but stop before the first
        end-of-text token.
        """
        chat = [*self._probe, {"role": "assistant", "content": _PLACEHOLDER}]
        before, _, after = self._render(chat, as_prompt=False).rpartition(_PLACEHOLDER)
        if self.opened:
            start = f"{TAGS[self.opened]}\n\n"  # close the reasoning, so that it answers at once
        elif before.startswith(self._probe_prompt):
            start = before.removeprefix(self._probe_prompt)
        else:
            start = ""
        answer = answer.encode("utf-8", "replace").decode()  # a tokenizer takes no lone surrogate
        turn = start + self._escape(answer) + after.rstrip()

        prompt_ids = self._encode(self._probe_prompt)
        all_ids = self._encode(self._probe_prompt + turn)
        if all_ids[: len(prompt_ids)] == prompt_ids:
            ids = all_ids[len(prompt_ids) :]
        else:
            # The tokenizer merged the prompt's last token with the answer. A real prompt is
            # encoded alone, so encode the answer alone too.
            ids = self._encode(turn)
        end = self._tokenizer.eos_token_id
        return ids[: ids.index(end)] if end in ids else ids

    def _escape(self, text: str) -> str:
        """Put a space after the first character of each control token in the text."""
        return self._control_token_start.sub(r"\g<0> ", text)

    def _encode(self, text: str) -> list[int]:
        ids: list[int] = self._tokenizer.encode(text, add_special_tokens=False, verbose=False)
        return ids

    def _render(self, messages: Messages, as_prompt: bool = True) -> str:
        """Write a chat as text. With `as_prompt`, it ends with the start of the model's turn."""
        try:
            text: str = self._tokenizer.apply_chat_template(
                messages,
                chat_template=self._template,
                tokenize=False,
                add_generation_prompt=as_prompt,
                enable_thinking=False,
            )
        except TemplateError as error:
            raise InputError(f"the chat template of {self._name} says: {error}") from None
        return text


def _with_fixed_date(template: str) -> str:
    """Replace each call such as `strftime_now("%Y")` with its result on `_TODAY`, as a string.

    `transformers` gives a template only plain data, so the function itself cannot be replaced.
    """
    return _CALL_FOR_THE_DATE.sub(lambda call: _TODAY.strftime(call[1]), template)


def _control_token_start(tokenizer: Any) -> re.Pattern[str]:
    """Make a pattern for the first character of any control token, such as `<|im_end|>`.

    A control token is an added token that is special, or that the chat template writes.
    """
    template = str(tokenizer.chat_template)
    patterns = []
    for token in tokenizer.added_tokens_decoder.values():
        first, rest = token.content[:1], token.content[1:]
        if (token.special or token.content in template) and rest.strip():
            patterns.append(f"{re.escape(first)}(?={re.escape(rest)})")
    return re.compile("|".join(patterns) or _MATCHES_NOTHING)
