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

Json = dict[str, Any]


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    """With lower-case names."""
    text: str

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def message(self) -> str:
        """The forge's own words for a failure. A proxy's HTML page has none."""
        with suppress(ValueError, AttributeError, TypeError):
            data = json.loads(self.text)
            details = [
                each
                if isinstance(each, str)
                else each.get("message") or f"{each['field']} is {each['code']}"
                for each in data.get("errors") or []
                if isinstance(each, str) or each.keys() & {"message", "field"}
            ]
            return " ".join(
                ": ".join(filter(None, [data.get("message"), *details])).split()
            ).rstrip(".")
        return ""


class Transport(Protocol):
    @property
    def remedy(self) -> str:
        """What to do about a token that is missing, expired or too weak."""

    def send(self, method: str, path: str, body: Json | None) -> Reply: ...


class Api:
    def __init__(self, host: str, transport: Transport, page_size: Mapping[str, int]) -> None:
        self.host = host
        self.transport = transport
        self._page_size = page_size

    def send(
        self, method: str, path: str, body: Json | None = None, allow: Container[int] = ()
    ) -> Reply:
        """A success, or a reply with one of the statuses in `allow`."""
        reply = self._send_patiently(method, path, body)
        if reply.ok or reply.status in allow:
            return reply
        raise self.failure(method, path, reply)

    def call(self, method: str, path: str, body: Json | None = None) -> Any:
        return self.decode(self.send(method, path, body))

    def get(self, path: str, absent: Container[int] = ()) -> Any:
        """None if the status is one of `absent`."""
        reply = self.send("GET", path, allow=absent)
        return self.decode(reply) if reply.ok else None

    def each(
        self, path: str, query: Json | None = None, *, key: str = "", absent: Container[int] = ()
    ) -> Iterator[Json]:
        """The items of a paged list, which is the reply itself or lies under `key`."""
        seen = 0
        previous = None
        for page in count(1):
            paged = f"{path}?{urlencode({**(query or {}), **self._page_size, 'page': page})}"
            reply = self.send("GET", paged, allow=absent)
            if not reply.ok:
                return
            items = self.decode(reply)[key] if key else self.decode(reply)
            # Some of Gitea's lists ignore the page number, and some give a total in place of links.
            if not items or items == previous:
                return
            yield from items
            seen, previous = seen + len(items), items
            linked = 'rel="next"' in reply.headers.get("link", "")
            if not linked and seen >= int(reply.headers.get("x-total-count", 0)):
                return

    def decode(self, reply: Reply) -> Any:
        try:
            return json.loads(reply.text)
        except ValueError:
            raise PorchError(
                f"{self.host} did not answer with JSON.",
                "Check forge.provider and forge.url in .codev/config.json.",
            ) from None

    def failure(self, method: str, path: str, reply: Reply) -> PorchError:
        said = f"{reply.message} (HTTP {reply.status})" if reply.message else f"HTTP {reply.status}"
        if reply.status == 401:
            return PorchError(
                f"{self.host} finds the token missing, wrong or expired: {said}.",
                self.transport.remedy,
            )
        hint = ""
        if reply.status in (403, 404):
            hint = f"The account or its token may lack access. {self.transport.remedy}"
        elif reply.status >= 500:
            hint = "Try again later."
        return PorchError(f"{self.host} refused {method} {path.partition('?')[0]}: {said}.", hint)

    def _send_patiently(self, method: str, path: str, body: Json | None) -> Reply:
        waited = 0.0
        attempt = 0
        while True:
            reply = self.transport.send(method, path, body)
            if (delay := _rate_limit_delay(reply, attempt)) is not None:
                if attempt == RETRIES or waited + delay > RATE_LIMIT_SECONDS:
                    reset = time.strftime(
                        "%Y-%m-%d %H:%M:%S %Z", time.localtime(time.time() + delay)
                    )
                    raise PorchError(
                        f"The rate limit at {self.host} is used up until {reset}.",
                        "Run the same command after that.",
                    )
            # A write that ends in a gateway's error may have happened, so only reads are repeated.
            elif method == "GET" and reply.status in (502, 503, 504) and attempt < RETRIES:
                delay = 2**attempt
            else:
                return reply
            process.pause(delay)
            waited += delay
            attempt += 1


def _rate_limit_delay(reply: Reply, attempt: int) -> float | None:
    """Seconds to wait, in the order that GitHub prescribes; None if this is no rate limit."""
    if reply.status not in (403, 429):
        return None
    after = reply.headers.get("retry-after", "")
    if after.isdecimal():
        return max(1, int(after))
    with suppress(ValueError):
        return max(1, parsedate_to_datetime(after).timestamp() - time.time())
    reset = reply.headers.get("x-ratelimit-reset", "")
    if reply.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(1, int(reset) - time.time())
    if reply.status == 429 or "rate limit" in reply.message.lower():
        return 60.0 * (1 << attempt)
    return None
