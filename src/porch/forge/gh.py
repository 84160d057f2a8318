"""Requests to GitHub through `gh api`, so that the login is the user's and porch holds no token."""

import json
import re

from porch import process
from porch.errors import NotInstalled, PorchError
from porch.forge.rest import REQUEST_SECONDS, Json, Reply

_NOT_LOGGED_IN = 4
_ALLOW_ESCAPES = "--allow-escape-sequences"
# Overrides the settings with which gh would colour its output or trace its requests.
_PLAIN = {
    "GH_FORCE_TTY": "",
    "CLICOLOR_FORCE": "0",
    "NO_COLOR": "1",
    "GH_DEBUG": "0",
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
}
_REPLY = re.compile(r"HTTP/\S+ (?P<status>\d{3}).*?\n(?P<headers>(?:[^\r\n]+\r?\n)*)\r?\n")


class Gh:
    def __init__(self, host: str) -> None:
        self._host = host
        hosted_by_github = host == "github.com" or host.endswith(".ghe.com")
        variable = "GH_TOKEN" if hosted_by_github else "GH_ENTERPRISE_TOKEN"
        self.remedy = f"Run `gh auth login --hostname {host}`, or set {variable} to a valid token."

    def send(self, method: str, path: str, body: Json | None) -> Reply:
        status, output, errors = self._run(method, path, body)
        # Recent versions withhold a coloured job log without this flag, and older ones reject the flag.
        if method == "GET" and _ALLOW_ESCAPES in errors:
            status, output, errors = self._run(method, path, body, _ALLOW_ESCAPES)
        reply = _REPLY.match(output)
        if status == _NOT_LOGGED_IN:
            raise PorchError(f"gh is not logged in to {self._host}.", self.remedy)
        if reply is None or (status != 0 and reply["status"].startswith("2")):
            raise PorchError(
                f"gh got no full answer from {self._host}: {_reason(errors)}.",
                "Check the network and `gh auth status`, then try again.",
            )
        fields = (line.partition(":") for line in reply["headers"].splitlines())
        headers = {name.lower(): value.strip() for name, _, value in fields}
        return Reply(int(reply["status"]), headers, output[reply.end() :])

    def _run(self, method: str, path: str, body: Json | None, *flags: str) -> tuple[int, str, str]:
        source = [] if body is None else ["--input", "-"]
        try:
            done = process.run(
                ["gh", "api", "--include", "--method", method, *source, *flags, path],
                # Unlike --hostname, the variable accepts a port.
                env=process.environment(GH_HOST=self._host, **_PLAIN),
                stdin=b"" if body is None else json.dumps(body).encode(),
                timeout=REQUEST_SECONDS,
            )
        except NotInstalled:
            raise NotInstalled(
                "gh is not installed, and porch reaches GitHub through it.",
                "Install it from https://cli.github.com, or set forge.provider to local.",
            ) from None
        return (
            done.returncode,
            done.stdout.decode(errors="replace"),
            done.stderr.decode(errors="replace"),
        )


def _reason(errors: str) -> str:
    """gh's first line, less quoted text, which can be a signed URL or a malformed token."""
    return re.sub(r' ?"(?:\\.|[^"\\])*"', "", errors.strip().partition("\n")[0]).rstrip(".")
