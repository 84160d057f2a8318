"""Requests to Gitea or Forgejo, and the token that they carry."""

import json
import os
import re
from base64 import b64encode
from dataclasses import dataclass
from functools import cached_property

import httpx

from porch import process
from porch.errors import PorchError
from porch.forge.address import Address
from porch.forge.rest import REQUEST_SECONDS, Json, Reply

_TOKEN = re.compile(r"[0-9a-f]{40}")
_NEVER_ASK = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "GCM_INTERACTIVE": "never"}


@dataclass(frozen=True, repr=False)
class _Login:
    user: str
    secret: str
    source: str

    @property
    def authorization(self) -> str:
        if _TOKEN.fullmatch(self.secret):
            return f"token {self.secret}"
        # Passwords and OAuth tokens both work in the form that git uses.
        pair = f"{self.user}:{self.secret}".encode(errors="surrogateescape")
        return f"Basic {b64encode(pair).decode()}"


class GiteaHttp:
    def __init__(self, address: Address, variables: tuple[str, str]) -> None:
        self._address = address
        self._server = address.server
        self._variables = variables

    @property
    def remedy(self) -> str:
        return f"The token in use comes from {self._login.source}. {self._how_to_log_in}"

    @property
    def _how_to_log_in(self) -> str:
        return (
            f"Create a token at {self._server.url}/user/settings/applications with write access to "
            f"repositories and issues, and set {self._variables[0]} to it."
        )

    def send(self, method: str, path: str, body: Json | None) -> Reply:
        url = f"{self._server.url}/api/v1/{path}"
        # As ASCII, because Gitea garbles a UTF-8 character that straddles two of its read buffers.
        content = None if body is None else json.dumps(body, ensure_ascii=True)
        try:
            # httpx drops the token if a redirect leaves the server.
            reply = self._client.request(
                method, url, content=content, follow_redirects=method == "GET"
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise PorchError(
                f"Cannot reach {self._server.url}: {str(error) or type(error).__name__}.",
                "Check the network, and forge.url in .codev/config.json.",
            ) from None
        text = reply.text
        if not reply.is_success:
            # Forgejo quotes a token that it does not know.
            text = text.replace(self._login.authorization, "***").replace(self._login.secret, "***")
        return Reply(reply.status_code, dict(reply.headers), text)

    @cached_property
    def _client(self) -> httpx.Client:
        return httpx.Client(
            headers={
                "Authorization": self._login.authorization,
                "Content-Type": "application/json",
            },
            timeout=REQUEST_SECONDS,
            # Nothing closes a forge, so it keeps no connection open.
            limits=httpx.Limits(max_keepalive_connections=0),
        )

    @cached_property
    def _login(self) -> _Login:
        for variable in self._variables:
            if token := os.environ.get(variable, "").strip():
                return _Login("porch", token, variable)
        user, password = self._server.login
        if _TOKEN.fullmatch(user) and password in ("", "x-oauth-basic"):
            return _Login("porch", user, "the remote's URL")
        if password:
            return _Login(user, password, "the remote's URL")
        if stored := self._stored_login(user):
            return stored
        raise PorchError(f"porch has no token for {self._server.host}.", self._how_to_log_in)

    def _stored_login(self, user: str) -> _Login | None:
        url = httpx.URL(f"{self._server.url}/{self._address.path}.git", username=user)
        done = process.run(
            ["git", "-c", "credential.interactive=false", "credential", "fill"],
            env=process.environment(**_NEVER_ASK),
            stdin=f"url={url}\n\n".encode(),
            timeout=REQUEST_SECONDS,
        )
        lines = done.stdout.decode(errors="surrogateescape").splitlines()
        fields = {key: value for key, _, value in (line.partition("=") for line in lines)}
        if not fields.get("password"):
            return None
        return _Login(fields.get("username", ""), fields["password"], "git's credential helper")
