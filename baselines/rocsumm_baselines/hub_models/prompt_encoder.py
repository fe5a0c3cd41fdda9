"""Tokenise a prompt so that it fits a model. Prompted models and `chat-lora` both use this."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from rocsumm.errors import InputError, count
from rocsumm.llm.chat_template import ChatTemplate, Messages
from rocsumm.llm.hub import context
from rocsumm_baselines.hub_models.prompt import Prompt, as_plain_text
from rocsumm_baselines.shared.lm.tokenizer import HubTokenizer


class EncodedPrompt(NamedTuple):
    """A prompt's token ids, and the most tokens that each source text in it was allowed."""

    tokens: list[int]
    source_limit: int


class PromptEncoder:
    """Turns a text into the tokens that ask one model for its summary."""

    def __init__(self, name: str, tokenizer: Any, config: Any, prompt: Prompt) -> None:
        """`tokenizer` and `config` are the model's, from `transformers`. `name` is for errors."""
        if prompt.chat is None:
            prompt = replace(prompt, chat=bool(tokenizer.chat_template))
        self.prompt = prompt
        self.tokenizer = HubTokenizer.from_transformers(tokenizer)
        self.context = context(config)
        roles = [message["role"] for message in prompt.messages("")]
        self.chat = ChatTemplate(tokenizer, name, roles) if prompt.chat else None
        self._name = name
        self._is_encoder_decoder = config.is_encoder_decoder

    def encode(self, text: str, summary_tokens: int) -> EncodedPrompt:
        """Tokenise the prompt for a text, leaving room for a summary of this length.

        The text and the few-shot examples' sources share one length limit, which is lowered until
        the prompt fits. The request and the examples' summaries always stay whole.
        """
        room = self.context if self._is_encoder_decoder else self.context - summary_tokens
        shots = self.prompt.shots
        source_limit = min(self.prompt.source_tokens or room, room)
        while source_limit > 0:
            shorten = partial(self.tokenizer.shortened, tokens=source_limit)
            tokens = self._tokens_of(self.prompt.messages(text, shorten))
            excess = len(tokens) - room
            if excess <= 0:
                # A network cannot run on no tokens at all.
                return EncodedPrompt(tokens or [self.tokenizer.end], source_limit)
            source_limit -= math.ceil(excess / (shots + 1))  # each source gives up its share
        with_shots = f"the summaries of {count(shots, 'shot')} and " if shots else ""
        raise InputError(
            f"{self._name} reads {self.context:,} tokens, and the prompt with {with_shots}"
            f"decode.max_tokens={summary_tokens} leaves no room for the text"
        )

    def _tokens_of(self, messages: Messages) -> list[int]:
        if self.chat:
            return self.chat.tokens(messages)
        [ids] = self.tokenizer.encode([as_plain_text(messages)])
        closing = self.tokenizer.closing if self._is_encoder_decoder else []
        return [*self.tokenizer.opening, *ids, *closing]
