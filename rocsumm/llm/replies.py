"""Read what an OpenAI-style server sends back: an answer, a refusal or an error."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rocsumm.errors import RocsummError

STOP = "stop"
CUT_OFF = "cut off"
REFUSED = "refused"
_FAILED_FINISH_REASONS = ("error", "abort")


class ServerError(RocsummError):
    """The server is out of reach, or takes no more requests."""


class RequestFailed(ServerError):
    """One request got no answer, but other requests may still succeed."""


@dataclass(frozen=True)
class Reply:
    """A served model's answer to one chat."""

    text: str
    """What the model wrote, without any reasoning that the server returns in a separate field."""
    ending: str
    """Why the text ends: `STOP`, `CUT_OFF` (at the token limit) or `REFUSED`."""
    prompt_tokens: int
    completion_tokens: int
    model: str
    """The model's name as the server reports it, which may add a version. It may be empty."""
    settings: Mapping[str, Any]
    """The fields that the request was sent with, such as `temperature`."""


class Response:
    """A server's response to one request, whether it is a chat completion or an error."""

    def __init__(self, http_status: int, text: str) -> None:
        self.text = text
        try:
            self._body = _as_object(json.loads(text))
        except (ValueError, RecursionError):
            self._body = {}
        self._choice = _as_object(self._body.get("choices"))
        error = self._body.get("error") or self._choice.get("error")
        self._error = _as_object(error)

        self.status = http_status
        """The HTTP status. If a 200's body reports an error, this is its 4xx code, or else 500."""
        has_failed = error or self._choice.get("finish_reason") in _FAILED_FINISH_REASONS
        if http_status == 200 and has_failed:
            # OpenRouter sends its 200 before the model can fail, and puts the real status in the
            # error's `code`.
            code = self._error.get("code")
            self.status = code if isinstance(code, int) and 400 <= code < 500 else 500

    @property
    def is_from_ollama(self) -> bool:
        """Whether the server is Ollama, which marks its completions."""
        return self._body.get("system_fingerprint") == "fp_ollama"

    @property
    def is_out_of_credit(self) -> bool:
        """Whether OpenAI says that the account's quota is spent: a 429 that waiting won't fix."""
        return self._error.get("code") == "insufficient_quota"

    @property
    def is_refusal(self) -> bool:
        """Whether the model, or a filter in front of it, declined this one text."""
        # Gemini adds its cause, as in `content_filter: PROHIBITED_CONTENT`.
        if str(self._choice.get("finish_reason")).startswith("content_filter"):
            return True
        if _as_object(self._choice.get("message")).get("refusal"):
            return True
        by_azure = self._error.get("code") == "content_filter"
        by_openrouter = "flagged_input" in _as_object(self._error.get("metadata"))
        return by_azure or by_openrouter

    def reply(self, settings: Mapping[str, Any]) -> Reply | None:
        """Return the model's answer or refusal, or None if the response holds neither.

        `settings` are the fields that the request was sent with, which the reply records.
        """
        text = _text_of(_as_object(self._choice.get("message")).get("content"))
        if self.is_refusal:
            text = ""
            ending = REFUSED
        elif self.status != 200:
            return None
        elif self._choice.get("finish_reason") == "length":
            text = text or ""  # there is no content if the model was still thinking
            ending = CUT_OFF
        else:
            ending = STOP
        if text is None:
            return None
        model = str(self._body.get("model") or "")
        prompt_tokens = self._token_count("prompt_tokens")
        completion_tokens = self._token_count("completion_tokens")
        return Reply(text, ending, prompt_tokens, completion_tokens, model, settings)

    def _token_count(self, field: str) -> int:
        """Read a count of the response's `usage`. It is 0 if the server does not count."""
        tokens = _as_object(self._body.get("usage")).get(field)
        return tokens if isinstance(tokens, int) else 0


def _as_object(value: object) -> dict[str, Any]:
    """Return a JSON object, or the first of a list of them. Anything else counts as empty."""
    if isinstance(value, list) and value:
        value = value[0]
    return value if isinstance(value, dict) else {}


def _text_of(content: object) -> str | None:
    """Return a message's text, or None. Of a list of parts, as Mistral sends, skip the thinking."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else None
    texts = []
    for part in map(_as_object, content):
        if part.get("type") == "text" and isinstance(part.get("text"), str):
            texts.append(part["text"])
    return "".join(texts) if texts else None
