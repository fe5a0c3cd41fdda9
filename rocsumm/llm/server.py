"""Ask a chat model behind an OpenAI-style server."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from multiprocessing.pool import ThreadPool
from threading import Event
from typing import Any, TypeVar

from rocsumm.llm.connection import Chat, Connection
from rocsumm.llm.cut_prompts import GREETING, CutPromptCheck
from rocsumm.llm.replies import Reply, RequestFailed, Response, ServerError

SERVED_PREFIX = "openai:"
"""The prefix that marks a model's name as that of a served model, as in `openai:MODEL`."""
DEFAULTS = {"temperature": 0, "max_tokens": 4096}
"""A request's fields, unless the user sets them. `max_tokens` leaves a model room to reason."""
DEFAULT_CONCURRENCY = 8
DEFAULT_TIMEOUT = 600  # seconds
_MOST_FAILURES_BEFORE_AN_ANSWER = 20
_TOKEN_LIMITS = {"max_tokens", "max_completion_tokens"}  # two names for one field
_PROBE_TOKENS = 16  # `max_tokens` if the answer will not be read. Some servers refuse a lower one
_STATUSES_OF_A_BAD_FIELD = (400, 422)
# An error names the token limit as a field, or as in vLLM's "4096 in the completion".
_NAMES_TOKEN_LIMIT = re.compile(r"max_\w*tokens|\d (tokens )?((in|for) the )?(completion|output)")
_CONTEXT_ADVICE = (
    "Start the server with a larger context: OLLAMA_CONTEXT_LENGTH=N for Ollama, or --ctx-size N "
    "for llama.cpp"
)
T = TypeVar("T")


class ChatServer:
    """A client for one chat model on one OpenAI-style server."""

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        key_variable: str | None = None,
        settings: Mapping[str, Any] | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        concurrency: int = DEFAULT_CONCURRENCY,
    ) -> None:
        """Check the address and the key, without sending a request.

        `key_variable` names the environment variable that holds the API key. `settings` are fields
        of each request, and override `DEFAULTS`. `timeout` is in seconds. `concurrency` is how many
        requests may be under way at once.
        """
        self.model = model
        self.connection = Connection(model, base_url, key_variable, timeout, concurrency)
        self.url = self.connection.url
        self._concurrency = concurrency
        self._user_settings = dict(settings or {})
        self._user_set_limit = bool(self._user_settings.keys() & _TOKEN_LIMITS)
        defaults = dict(DEFAULTS)
        if self._user_set_limit:
            del defaults["max_tokens"]
        self._settings = defaults | self._user_settings
        self._cut_prompts = CutPromptCheck(self._count_tokens)

    def ask(self, chat: Chat) -> Reply:
        """Send one chat, and return the reply. Several threads may call this at once.

        Raise `RequestFailed` if the server is found to have cut the prompt to fit its context.
        """
        reply, response = self._exchange(chat, self._settings)
        tokens = reply.prompt_tokens
        if self._cut_prompts.was_cut(chat, tokens, known_to_cut=response.is_from_ollama):
            raise RequestFailed(
                f"{self.url} cut the prompt to {tokens:,} tokens, to fit its context. "
                f"{_CONTEXT_ADVICE}."
            )
        return reply

    def reported_model(self) -> str:
        """Ask which model answers now. The result is empty if the server does not say."""
        return self._probe(GREETING).model

    def ask_all(
        self, items: Sequence[T], chat: Callable[[T], Chat], tolerate_failures: bool = False
    ) -> Iterator[tuple[int, Reply | RequestFailed]]:
        """Send `chat(item)` for each item, and yield its index and its reply as each arrives.

        A request that fails yields a `RequestFailed` in place of a reply. Any other `ServerError`
        stops new requests, and is raised after the running requests have been yielded. If twenty
        requests fail before any succeeds, the first failure is raised in the same way, unless
        `tolerate_failures` is set.
        """
        stop = Event()
        answered = Event()
        errors: list[ServerError] = []

        def ask_one(index: int) -> tuple[int, Reply | RequestFailed] | None:
            if stop.is_set():
                return None
            try:
                return index, self.ask(chat(items[index]))
            except RequestFailed as error:
                errors.append(error)
                too_many = len(errors) >= _MOST_FAILURES_BEFORE_AN_ANSWER
                if too_many and not answered.is_set() and not tolerate_failures:
                    stop.set()
                return index, error
            except ServerError as error:
                errors.append(error)
                stop.set()
                return None

        # This pool's threads, unlike an executor's, do not hold up Ctrl-C until a slow answer.
        with ThreadPool(self._concurrency) as pool:
            for index, reply in filter(None, pool.imap_unordered(ask_one, range(len(items)))):
                if isinstance(reply, Reply):
                    answered.set()
                yield index, reply
        if stop.is_set():
            fatal = [error for error in errors if not isinstance(error, RequestFailed)]
            raise fatal[0] if fatal else errors[0]

    def _exchange(self, chat: Chat, settings: Mapping[str, Any]) -> tuple[Reply, Response]:
        """Send a chat, and return the reply with the response that it was read from.

        If the server refuses a field, send the chat again as `_without_refused_default` changes it.
        """
        while True:
            response = self.connection.send(chat, settings)
            reply = response.reply(settings)
            if reply:
                return reply, response
            adjusted = settings
            if response.status in _STATUSES_OF_A_BAD_FIELD:
                adjusted = self._without_refused_default(settings, response.text)
            if adjusted == settings:
                error = self.connection.error(response)
                if "exceed_context_size_error" in response.text:  # llama.cpp's
                    raise RequestFailed(f"{error} {_CONTEXT_ADVICE}.")
                raise error
            settings = adjusted

    def _without_refused_default(self, settings: Mapping[str, Any], message: str) -> dict[str, Any]:
        """Return the settings with the field that the server's error names dropped or renamed.

        A field that the user set is never dropped. If nothing can be done, they are unchanged.
        """
        if "max_completion_tokens' instead" in message and "max_tokens" in settings:
            # OpenAI's reasoning models take only this name, and Ollama only the other.
            self._settings = _with_limit_renamed(self._settings)
            return _with_limit_renamed(settings)
        may_drop_temperature = "temperature" in settings.keys() - self._user_settings.keys()
        if may_drop_temperature and "temperature" in message and self._refuses_temperature():
            self._settings = _without(self._settings, {"temperature"})
            return _without(settings, {"temperature"})
        if _NAMES_TOKEN_LIMIT.search(message) and not self._user_set_limit:
            # vLLM refuses a token limit that does not fit in its context along with the prompt.
            # Drop it for this request only, whose answer the context then limits.
            return _without(settings, _TOKEN_LIMITS)
        return dict(settings)

    def _refuses_temperature(self) -> bool:
        """Tell whether the server refuses `temperature`, by sending a greeting with and without it.

        The word in an error is no proof, since the error may quote the document or the request.
        """
        without = _without(_with_short_limit(self._settings), {"temperature"})
        with_it = without | {"temperature": DEFAULTS["temperature"]}
        response = self.connection.send(GREETING, with_it)
        if response.status not in _STATUSES_OF_A_BAD_FIELD or "temperature" not in response.text:
            return False
        try:
            self._exchange(GREETING, without)
        except RequestFailed:
            return False
        return True

    def _probe(self, chat: Chat) -> Reply:
        """Send a chat with a very low token limit, for the reply's model name or token count."""
        reply, _ = self._exchange(chat, _with_short_limit(self._settings))
        return reply

    def _count_tokens(self, chat: Chat) -> int:
        """Return the server's count of a chat's tokens, or 0 if it gives none."""
        try:
            return self._probe(chat).prompt_tokens
        except RequestFailed:
            return 0


def _without(settings: Mapping[str, Any], fields: set[str]) -> dict[str, Any]:
    return {field: value for field, value in settings.items() if field not in fields}


def _with_limit_renamed(settings: Mapping[str, Any]) -> dict[str, Any]:
    renamed = dict(settings)
    if "max_tokens" in renamed:
        renamed["max_completion_tokens"] = renamed.pop("max_tokens")
    return renamed


def _with_short_limit(settings: Mapping[str, Any]) -> dict[str, Any]:
    return dict(settings) | dict.fromkeys(settings.keys() & _TOKEN_LIMITS, _PROBE_TOKENS)
