"""Send requests to an OpenAI-style server: its address, its key, and when to try again."""

import ipaddress
import os
import re
import ssl
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from threading import Condition
from typing import Any
from urllib.parse import urlsplit

from rocsumm.errors import DataWarning, InputError, MissingExtra
from rocsumm.files.locations import Locations
from rocsumm.llm.replies import RequestFailed, Response, ServerError

OPENAI = "https://api.openai.com/v1"
"""The address of OpenAI's own server, which is the default."""
RETRIES = 5
"""How many times a request is retried after a temporary error, such as a 500 or a timeout."""
RATE_LIMIT_RETRIES = 11
"""How many times a request is retried after a 429. The count restarts if another is answered."""
FIRST_PAUSE = 0.5
"""The seconds before the first retry. Each further pause is twice as long, up to a minute."""
_LONGEST_PAUSE = 60
_LONGEST_RETRY_AFTER = 600  # seconds. A longer wait means an hourly or daily quota, so give up
_RATE_LIMITED = 429
_PASSING_STATUSES = (408, 409, *range(500, 600))
# After these statuses, other requests may still succeed. Any other status would fail them all.
_STATUSES_OF_ONE_REQUEST = (200, 400, 408, 413, 422, 500, 504)
# This is llama.cpp's 500 when the requests under way have filled the context that they share.
_SHARED_CONTEXT_IS_FULL = "Context size has been exceeded"

Chat = Sequence[Mapping[str, str]]
"""The messages of a request, each with a `role` and a `content`."""


class Connection:
    """Sends chats to one model on one server. Several threads may use it at once."""

    def __init__(
        self,
        model: str,
        base_url: str | None,
        key_variable: str | None,
        timeout: float,
        concurrency: int,
    ) -> None:
        """Check the address and the key, without sending a request."""
        if not find_spec("openai"):
            raise MissingExtra("a served model", "api")
        self._model = model
        self.url = _checked_address(base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI)
        if self.url == OPENAI and Locations.from_environment().offline:
            raise InputError("ROCSUMM_OFFLINE forbids asking OpenAI. Name a server with --base-url")
        self._key = _api_key(self.url, key_variable)
        self._headers = {} if self.url == OPENAI else _headers_for_other_server(self._key)
        self.client = _new_client(self.url, self._key, timeout)
        self._slots = _Slots(concurrency)
        self._last_answer_at = time.monotonic()

    def send(self, chat: Chat, settings: Mapping[str, Any]) -> Response:
        """Send a chat, retrying after temporary errors and rate limits. Return the last response.

        That response may be an error. If the last try gets no response, raise a `ServerError`.
        """
        failures = 0
        waits = 0  # for a rate limit
        sent_at = time.monotonic()
        while True:
            if self._last_answer_at > sent_at:  # others were answered, so keep waiting
                waits = 0
            sent_at = time.monotonic()
            try:
                with self._slots.one() as concurrency:
                    response, retry_after = self._send_once(chat, settings)
            except ServerError:
                if failures == RETRIES:
                    raise
                _pause(failures)
                failures += 1
                continue

            if response.status == _RATE_LIMITED:
                is_lasting = response.is_out_of_credit or retry_after > _LONGEST_RETRY_AFTER
                if is_lasting or waits == RATE_LIMIT_RETRIES:
                    return response
                _warn("The server's rate limit is reached. Waiting for it, and then going on.")
                _pause(waits, retry_after)
                waits += 1
            elif response.status not in _PASSING_STATUSES:
                self._last_answer_at = time.monotonic()
                return response
            elif _SHARED_CONTEXT_IS_FULL in response.text and concurrency > 1:
                _warn("The server's context is too small for so many requests. Sending fewer.")
                self._slots.lower_to(concurrency // 2)
            elif failures == RETRIES:
                return response
            else:
                _pause(failures, min(retry_after, _LONGEST_PAUSE))
                failures += 1

    def error(self, response: Response) -> ServerError:
        """Make the error for a response that holds no answer.

        It is a `RequestFailed` if other requests may still succeed.
        """
        what = "sent no answer" if response.status == 200 else f"answered {response.status}"
        text = f"{self.url} {what}: {self._redacted(response.text)}"
        if response.status == 401 and not self._key:
            text += " Name its key's variable with --api-key-env."
        if response.status in _STATUSES_OF_ONE_REQUEST:
            return RequestFailed(text)
        return ServerError(text)

    def _send_once(self, chat: Chat, settings: Mapping[str, Any]) -> tuple[Response, float]:
        """Send a chat once. Return the response, and its Retry-After in seconds, or else 0."""
        import openai

        try:
            http = self.client.chat.completions.with_raw_response.create(
                model=self._model, messages=chat, extra_body=settings, extra_headers=self._headers
            ).http_response
        except openai.APIStatusError as error:
            http = error.response
        except openai.APITimeoutError:
            raise RequestFailed(f"{self.url} did not answer within --timeout") from None
        except openai.APIConnectionError as error:
            cause = self._redacted(str(error.__cause__))
            raise ServerError(f"cannot reach {self.url}: {cause}") from None
        try:
            retry_after = float(http.headers.get("retry-after", 0))
        except ValueError:  # it may be a date, and then our own pauses will do
            retry_after = 0
        return Response(http.status_code, http.text), retry_after

    def _redacted(self, message: str) -> str:
        """Shorten a server's message to one line, and hide the API key, even if partly masked."""
        if self._key:
            message = message.replace(self._key, "[key]")
        message = re.sub(r"[\w-]*\*{3,}[\w-]*", "[key]", message[:400])
        return " ".join(message.split())


class _Slots:
    """A semaphore for the requests that are under way, whose limit can be lowered at any time."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._taken = 0
        self._changed = Condition()

    @contextmanager
    def one(self) -> Iterator[int]:
        """Wait for a free slot and hold it. Yield the limit under which it was taken."""
        with self._changed:
            self._changed.wait_for(lambda: self._taken < self._limit)
            self._taken += 1
            limit = self._limit
        try:
            yield limit
        finally:
            with self._changed:
                self._taken -= 1
                self._changed.notify_all()

    def lower_to(self, limit: int) -> None:
        """Allow at most `limit` requests at once from now on. The limit never rises."""
        with self._changed:
            self._limit = min(self._limit, limit)


def _pause(earlier_pauses: int, at_least: float = 0) -> None:
    seconds = min(FIRST_PAUSE * 2**earlier_pauses, _LONGEST_PAUSE)
    time.sleep(max(seconds, at_least))


def _warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=2)


def _new_client(url: str, key: str, timeout: float) -> Any:
    """Make OpenAI's client. It uses the environment's proxy, unless the server is this machine."""
    import openai

    if _is_this_machine(url):
        # Ignore the environment's proxy, but still use its certificates.
        http_client = openai.DefaultHttpxClient(
            trust_env=False, verify=ssl.create_default_context()
        )
    else:
        try:
            http_client = openai.DefaultHttpxClient()
        except OSError as error:
            raise InputError(f"cannot read the certificates of SSL_CERT_FILE: {error}") from None
        except Exception:  # there are several kinds, and some quote the proxy's password
            raise InputError(
                "cannot use the proxy that all_proxy, https_proxy or http_proxy names",
                "It must be http://HOST:PORT, or socks5://HOST:PORT after `pip install socksio`",
            ) from None
    return openai.OpenAI(
        api_key=key or "none",
        base_url=url,
        # `Connection.send` retries instead. The SDK gives up before a per-minute rate limit ends,
        # and misses an error in the body of a 200.
        max_retries=0,
        timeout=openai.Timeout(timeout, connect=10),
        http_client=http_client,
    )


def _is_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified  # servers print 0.0.0.0 as their address


def _headers_for_other_server(key: str) -> dict[str, Any]:
    """Make the headers for a server other than OpenAI's: its own key, if it has one.

    They also remove the headers that the SDK fills from the environment, which are for OpenAI.
    """
    import openai

    custom = re.findall(r"(?m)^\s*([\w-]+)\s*:", os.getenv("OPENAI_CUSTOM_HEADERS", ""))
    withheld = ("OpenAI-Organization", "OpenAI-Project", *custom)
    headers: dict[str, Any] = dict.fromkeys(withheld, openai.omit)
    headers["Authorization"] = f"Bearer {key}" if key else openai.omit
    return headers


def _checked_address(url: str) -> str:
    """Check a server's address, and return its base. No error quotes it, as it may hold a key."""
    if re.search(r"[@?#]", url):
        raise InputError("the server's address may hold no login or query; use --api-key-env")
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not url.isprintable():
        raise InputError("write the server's address as in --base-url http://127.0.0.1:8000/v1")
    return url.rstrip("/").removesuffix("/chat/completions")


def _api_key(url: str, variable: str | None) -> str:
    """Read the key from the environment. Unless a variable is named, only OpenAI gets a key."""
    if variable is None and url != OPENAI:
        return ""
    key = os.environ.get(variable or "OPENAI_API_KEY", "").strip()
    if not key and variable:  # its name is not shown, since a user may have typed the key there
        raise InputError("--api-key-env takes the name of an environment variable that is set")
    if not key:
        raise InputError("set OPENAI_API_KEY, or name another server with --base-url")
    if not re.fullmatch(r"[!-~]+", key):
        raise InputError("the key holds a space or a character outside ASCII; copy it again")
    return key
