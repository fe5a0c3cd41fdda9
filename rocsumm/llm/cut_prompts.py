"""Find out whether a server cut a prompt to fit its context, as Ollama does without an error.

The prompt is sent again with more text at its start. If the server counts exactly as many tokens as
before, it does not read all that it is sent. This test works for any tokenizer and language. The
thresholds in this file decide only which prompts are worth the extra request.
"""

import math
import secrets
from collections.abc import Callable

from rocsumm.llm.connection import Chat

GREETING: Chat = [{"role": "user", "content": "Say hello."}]
"""A chat that any server takes, and that fits any context."""
_FEW_TOKENS_PER_BYTE = 1 / 7  # English has about one token for four or five bytes
_FITS_ANY_CONTEXT = 1024  # bytes


class CutPromptCheck:
    """Detects the prompts that one server cut to fit its context.

    A test costs a request, so it remembers the sizes of the prompts that passed, and skips a prompt
    that lies within them. Once it has found a cut, it tests every prompt.
    """

    def __init__(self, count_tokens: Callable[[Chat], int]) -> None:
        """`count_tokens` sends a chat, and returns the server's count of its tokens, or else 0."""
        self._count_tokens = count_tokens
        self._has_found_a_cut = False
        # These are the extremes among the prompts that passed the test. A race between two threads
        # can only lose an update, which costs one more test.
        self._most_bytes = 0
        self._most_tokens = 0
        self._fewest_tokens_per_byte = math.inf

    def was_cut(self, chat: Chat, tokens: int, *, known_to_cut: bool) -> bool:
        """Tell whether the server read only a part of the chat, for which it reported `tokens`.

        `known_to_cut` is for a server such as Ollama. With any other, until a cut has been found,
        a chat is tested only if `tokens` is far too low for its length.
        """
        size = sum(len(message["content"].encode()) for message in chat)
        if not tokens or not size:
            return False
        tokens_per_byte = tokens / size
        is_sparsest = tokens_per_byte < self._fewest_tokens_per_byte
        if self._has_found_a_cut:
            is_suspect = True
        elif known_to_cut:
            is_suspect = is_sparsest or size > self._most_bytes or tokens > self._most_tokens
        else:
            is_far_too_low = size > _FITS_ANY_CONTEXT and tokens_per_byte < _FEW_TOKENS_PER_BYTE
            is_suspect = is_sparsest and is_far_too_low
        if not is_suspect:
            return False

        ignores_more_text = self._count_tokens(_lengthened(chat)) == tokens
        # A server that reports one made-up count for every chat proves nothing.
        if ignores_more_text and self._count_tokens(GREETING) != tokens:
            self._has_found_a_cut = True
            return True
        self._most_bytes = max(self._most_bytes, size)
        self._most_tokens = max(self._most_tokens, tokens)
        self._fewest_tokens_per_byte = min(self._fewest_tokens_per_byte, tokens_per_byte)
        return False


def _lengthened(chat: Chat) -> Chat:
    """Add text to the start of the first `user` message, which is what Ollama drops first.

    The text is new each time, since a server may not count what its prompt cache holds.
    """
    messages = [dict(message) for message in chat]
    first = next(message for message in messages if message["role"] == "user")
    first["content"] = f"{secrets.token_hex(8)} {first['content']}"
    return messages
