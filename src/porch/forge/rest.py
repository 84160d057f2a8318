"""A forge's REST API over any transport: paging, rate limits, and failures as PorchErrors."""

import json
import time
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any, Protocol
from urllib.parse import urlencode

from porch import process
from porch.errors import PorchError

REQUEST_SECONDS = 60
RATE_LIMIT_SECONDS = 180
"""The longest that one request waits for a rate limit, in all."""
RETRIES = 3

FORBIDDEN_OR_MISSING = (403, 404)
"""A forge gives either status for what an account may not see."""
_GATEWAY_ERRORS = (502, 503, 504)

Json = dict[str, Any]


@dataclass(frozen=True)
class Reply:
    """An HTTP response."""

    status: int
    headers: Mapping[str, str]
    """With lower-case names."""
    text: str

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def message(self) -> str:
        """The forge's own words for a failure, on one line. Empty if it gave none."""
        try:
            message = ": ".join(_error_texts(json.loads(self.text)))
        except (ValueError, AttributeError, TypeError):
            # The body is not the forge's usual JSON: a proxy's HTML page, for example.
            return ""
        return " ".join(message.split()).rstrip(".")


class RequestFailed(PorchError):
    """The forge answered a request with an error."""

    def __init__(self, message: str, hint: str = "", forge_message: str = "") -> None:
        super().__init__(message, hint)
        self.forge_message = forge_message


class Transport(Protocol):
    """A way to send one request to a forge, with the user's login."""

    @property
    def login_hint(self) -> str:
        """What to do about a token that is missing, expired or too weak."""

    def send(self, method: str, path: str, body: Json | None) -> Reply:
        """Return the reply, whatever its status. Raise if none comes."""


class Api:
    """One forge's API. `page_size` is the query that asks it for the largest pages."""

    def __init__(self, host: str, transport: Transport, page_size: Mapping[str, int]) -> None:
        self.host = host
        self.transport = transport
        self._page_size = page_size

    def send(
        self, method: str, path: str, body: Json | None = None, allow: Container[int] = ()
    ) -> Reply:
        """Return the reply if it is a success or its status is in `allow`. Otherwise raise."""
        reply = self._send_with_retries(method, path, body)
        if reply.ok or reply.status in allow:
            return reply
        raise self.failure(method, path, reply)

    def call(self, method: str, path: str, body: Json | None = None) -> Any:
        """Return the JSON of a request that must succeed."""
        return self.decode(self.send(method, path, body))

    def get(self, path: str, absent: Container[int] = ()) -> Any:
        """Return the JSON at `path`, or None if the status is one of `absent`."""
        reply = self.send("GET", path, allow=absent)
        if not reply.ok:
            return None
        return self.decode(reply)

    def paginate(
        self,
        path: str,
        query: Json | None = None,
        *,
        key: str = "",
        absent: Container[int] = (),
        until_empty: bool = False,
    ) -> Iterator[Json]:
        """Yield the items of a paged list, which is each reply itself or lies under `key`.

        A status in `absent` ends the list. `until_empty` is for a list whose headers do not
        say that there is another page.
        """
        if query is None:
            query = {}
        items_seen = 0
        previous_items = None
        for page in count(1):
            parameters = urlencode({**query, **self._page_size, "page": page})
            reply = self.send("GET", f"{path}?{parameters}", allow=absent)
            if not reply.ok:
                return
            items = self.decode(reply)
            if key:
                items = items[key]
            # Some of Gitea's lists ignore the page number, and give the same items for ever.
            if not items or items == previous_items:
                return

            yield from items
            items_seen += len(items)
            previous_items = items
            if not until_empty and not _has_next_page(reply, items_seen):
                return

    def decode(self, reply: Reply) -> Any:
        """Return a reply's JSON."""
        try:
            return json.loads(reply.text)
        except ValueError:
            raise PorchError(
                f"{self.host} did not answer with JSON.",
                "Check forge.provider and forge.url in .codev/config.json.",
            ) from None

    def failure(self, method: str, path: str, reply: Reply) -> RequestFailed:
        """Return the error that tells the user about a failed request."""
        reason = f"HTTP {reply.status}"
        if reply.message:
            reason = f"{reply.message} ({reason})"

        message = f"{self.host} refused {method} {path.partition('?')[0]}: {reason}."
        hint = ""
        if reply.status == 401:
            message = f"{self.host} finds the token missing, wrong or expired: {reason}."
            hint = self.transport.login_hint
        elif reply.status in FORBIDDEN_OR_MISSING:
            hint = f"The account or its token may lack access. {self.transport.login_hint}"
        elif reply.status >= 500:
            hint = "Try again later."
        return RequestFailed(message, hint, reply.message)

    def _send_with_retries(self, method: str, path: str, body: Json | None) -> Reply:
        """Send a request, and again after a rate limit or a gateway's error."""
        waited = 0.0
        attempt = 0
        while True:
            reply = self.transport.send(method, path, body)
            delay = _rate_limit_delay(reply, attempt)
            if delay is not None:
                if attempt == RETRIES or waited + delay > RATE_LIMIT_SECONDS:
                    raise self._rate_limit_error(delay)
            elif attempt < RETRIES and _is_worth_repeating(method, reply):
                delay = 2**attempt
            else:
                return reply
            process.pause(delay)
            waited += delay
            attempt += 1

    def _rate_limit_error(self, delay: float) -> PorchError:
        reset = time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(time.time() + delay))
        return PorchError(
            f"The rate limit at {self.host} is used up until {reset}.",
            "Run the same command after that.",
        )


def _error_texts(data: Json) -> list[str]:
    """Return the message of an error's JSON, and then each of its details."""
    texts = [data.get("message")]
    # Gitea's details are strings. GitHub's are mostly objects, not all of which have a message.
    for detail in data.get("errors") or []:
        if isinstance(detail, str):
            texts.append(detail)
        elif detail.get("message"):
            texts.append(detail["message"])
        elif "field" in detail:
            texts.append(f"{detail['field']} is {detail['code']}")
    return [text for text in texts if text]


def _has_next_page(reply: Reply, items_seen: int) -> bool:
    if 'rel="next"' in reply.headers.get("link", ""):
        return True
    # Some of Gitea's lists give a total in place of links.
    return items_seen < int(reply.headers.get("x-total-count", 0))


def _is_worth_repeating(method: str, reply: Reply) -> bool:
    # A write that ends in a gateway's error may have happened, so only reads are repeated.
    return method == "GET" and reply.status in _GATEWAY_ERRORS


def _rate_limit_delay(reply: Reply, attempt: int) -> float | None:
    """Return the seconds to wait for a rate limit, or None if the reply is not about one."""
    if reply.status not in (403, 429):
        return None

    # The headers are tried in the order that GitHub prescribes. Retry-After is seconds or a date.
    # A wait is never under a second, since the server's clock may be behind this one.
    retry_after = reply.headers.get("retry-after", "")
    if retry_after.isdecimal():
        return max(1, int(retry_after))
    with suppress(ValueError):
        return max(1, parsedate_to_datetime(retry_after).timestamp() - time.time())

    reset = reply.headers.get("x-ratelimit-reset", "")
    if reply.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(1, int(reset) - time.time())

    # With no header to go by, GitHub asks for a minute's wait, and longer each time.
    if reply.status == 429 or "rate limit" in reply.message.lower():
        return 60.0 * (1 << attempt)
    return None
