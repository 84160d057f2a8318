"""A short text that changes when a pull request does."""

import hashlib
import json
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime

from porch import process
from porch.forge.rest import Reply


def fingerprint(*facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:24]


def wait_out_second(updated_at: str, reply: Reply) -> None:
    """Wait, if the forge sent `reply` in the very second of a pull request's last change.

    Another change in that second keeps the time as it is. What is read after the wait includes it.
    """
    with suppress(ValueError):  # The reply has no date.
        now = parsedate_to_datetime(reply.headers.get("date", ""))
        if now.timestamp() <= datetime.fromisoformat(updated_at).timestamp():
            process.pause(1)
