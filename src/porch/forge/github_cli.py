"""Requests to GitHub through `gh api`, so that the login is the user's and porch holds no token."""

import json
import re
from typing import NamedTuple

from porch import process
from porch.errors import NotInstalled, PorchError
from porch.forge.rest import REQUEST_SECONDS, Json, Reply

_EXIT_NOT_LOGGED_IN = 4
_ALLOW_ESCAPES = "--allow-escape-sequences"
# Overrides the settings with which gh would colour its output or trace its requests.
_PLAIN_OUTPUT = {
    "GH_FORCE_TTY": "",
    "CLICOLOR_FORCE": "0",
    "NO_COLOR": "1",
    "GH_DEBUG": "0",
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
}
# What `--include` prints before the body: the status line, the headers and an empty line.
_REPLY_HEAD = re.compile(r"HTTP/\S+ (?P<status>\d{3}).*?\n(?P<headers>(?:[^\r\n]+\r?\n)*)\r?\n")
_QUOTED_TEXT = re.compile(r' ?"(?:\\.|[^"\\])*"')


class _Result(NamedTuple):
    returncode: int
    stdout: str
    stderr: str


class GhTransport:
    """A `rest.Transport` that runs GitHub's own command-line tool."""

    def __init__(self, host: str) -> None:
        self._host = host
        # gh reads one variable for the servers that GitHub runs, and another for all the rest.
        variable = "GH_ENTERPRISE_TOKEN"
        if host == "github.com" or host.endswith(".ghe.com"):
            variable = "GH_TOKEN"
        self.login_hint = (
            f"Run `gh auth login --hostname {host}`, or set {variable} to a valid token."
        )

    def send(self, method: str, path: str, body: Json | None) -> Reply:
        result = self._run(method, path, body)
        # Recent versions withhold a coloured job log without this flag, and older ones reject it.
        if method == "GET" and _ALLOW_ESCAPES in result.stderr:
            result = self._run(method, path, body, _ALLOW_ESCAPES)
        if result.returncode == _EXIT_NOT_LOGGED_IN:
            raise PorchError(f"gh is not logged in to {self._host}.", self.login_hint)

        head = _REPLY_HEAD.match(result.stdout)
        if head is None:
            raise self._no_full_answer(result)
        reply = Reply(
            status=int(head["status"]),
            headers=_parse_headers(head["headers"]),
            text=result.stdout[head.end() :],
        )
        # gh fails after a successful status if the body broke off, or holds GraphQL's errors.
        is_whole_answer = path == "graphql" and reply.text.rstrip().endswith("}")
        if reply.ok and result.returncode != 0 and not is_whole_answer:
            raise self._no_full_answer(result)
        return reply

    def _run(self, method: str, path: str, body: Json | None, *flags: str) -> _Result:
        argv = ["gh", "api", "--include", "--method", method]
        stdin = b""
        if body is not None:
            argv += ["--input", "-"]
            stdin = json.dumps(body).encode()
        argv += [*flags, path]
        # Unlike --hostname, the variable accepts a port.
        env = process.environment(GH_HOST=self._host, **_PLAIN_OUTPUT)

        try:
            done = process.run(argv, env=env, stdin=stdin, timeout=REQUEST_SECONDS)
        except NotInstalled:
            raise NotInstalled(
                "gh is not installed, and porch reaches GitHub through it.",
                "Install it from https://cli.github.com, or set forge.provider to local.",
            ) from None
        return _Result(
            done.returncode,
            done.stdout.decode(errors="replace"),
            done.stderr.decode(errors="replace"),
        )

    def _no_full_answer(self, result: _Result) -> PorchError:
        first_line = result.stderr.strip().partition("\n")[0]
        # What gh quotes can be a signed URL or a malformed token.
        reason = _QUOTED_TEXT.sub("", first_line).rstrip(".")
        return PorchError(
            f"gh got no full answer from {self._host}: {reason}.",
            "Check the network and `gh auth status`, then try again.",
        )


def _parse_headers(text: str) -> dict[str, str]:
    headers = {}
    for line in text.splitlines():
        name, _, value = line.partition(":")
        headers[name.lower()] = value.strip()
    return headers
