"""Requests to Gitea or Forgejo, and the token that they carry."""

import json
import os
import re
from base64 import b64encode
from dataclasses import dataclass
from functools import cached_property

from porch import lazy, process
from porch.errors import PorchError
from porch.forge.rest import REQUEST_SECONDS, Json, Reply
from porch.repo.address import Address

_ACCESS_TOKEN = re.compile(r"[0-9a-f]{40}")
# porch may be running with nobody there to answer a prompt.
_NEVER_PROMPT = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "GCM_INTERACTIVE": "never"}


# With no repr, the secret cannot reach a traceback or a log.
@dataclass(frozen=True, repr=False)
class _Login:
    user: str
    secret: str
    source: str
    """Where it was found, in words for the user."""

    @property
    def authorization(self) -> str:
        """The value of the Authorization header."""
        if _ACCESS_TOKEN.fullmatch(self.secret):
            return f"token {self.secret}"
        # Passwords and OAuth tokens both work in the form that git uses.
        pair = f"{self.user}:{self.secret}".encode(errors="surrogateescape")
        return f"Basic {b64encode(pair).decode()}"


class GiteaTransport:
    """A `rest.Transport` over HTTP. It looks for a login when the first request is sent."""

    def __init__(self, address: Address, token_variables: tuple[str, str]) -> None:
        self._address = address
        self._server = address.server
        self._token_variables = token_variables

    @property
    def login_hint(self) -> str:
        return f"The token in use comes from {self._login.source}. {self._how_to_log_in}"

    def send(self, method: str, path: str, body: Json | None) -> Reply:
        url = f"{self._server.url}/api/v1/{path}"
        content = None
        if body is not None:
            # As ASCII, because Gitea garbles a UTF-8 character that straddles two read buffers.
            content = json.dumps(body, ensure_ascii=True)

        try:
            # A redirect can turn a write into a read, so only reads follow one.
            # httpx drops the token if a redirect leaves the server.
            response = self._client.request(
                method, url, content=content, follow_redirects=method == "GET"
            )
        except (lazy.httpx.HTTPError, lazy.httpx.InvalidURL) as error:
            reason = str(error) or type(error).__name__
            raise PorchError(
                f"Cannot reach {self._server.url}: {reason}.",
                "Check the network, and forge.url in .codev/config.json.",
            ) from None

        text = response.text
        if not response.is_success:
            # Forgejo quotes a token that it does not know.
            text = text.replace(self._login.authorization, "***")
            text = text.replace(self._login.secret, "***")
        return Reply(response.status_code, dict(response.headers), text)

    @property
    def _how_to_log_in(self) -> str:
        return (
            f"Create a token at {self._server.url}/user/settings/applications with write access to "
            f"repositories and issues, and set {self._token_variables[0]} to it."
        )

    @cached_property
    def _client(self) -> "lazy.httpx.Client":
        return lazy.httpx.Client(
            headers={
                "Authorization": self._login.authorization,
                "Content-Type": "application/json",
            },
            timeout=REQUEST_SECONDS,
            # Nothing closes a forge, so it keeps no connection open.
            limits=lazy.httpx.Limits(max_keepalive_connections=0),
        )

    @cached_property
    def _login(self) -> _Login:
        """The first login in the environment, the remote's URL or git's credential helper."""
        # The server finds a token's owner by itself, so any user name will do beside one.
        for variable in self._token_variables:
            token = os.environ.get(variable, "").strip()
            if token:
                return _Login("porch", token, variable)

        user, password = self._server.login
        # A URL may carry a token in the place of the user.
        if _ACCESS_TOKEN.fullmatch(user) and password in ("", "x-oauth-basic"):
            return _Login("porch", user, "the remote's URL")
        if password:
            return _Login(user, password, "the remote's URL")

        stored = self._ask_credential_helper(user)
        if stored is None:
            raise PorchError(f"porch has no token for {self._server.host}.", self._how_to_log_in)
        return stored

    def _ask_credential_helper(self, user: str) -> _Login | None:
        # The whole URL, since a helper may keep a login for each repository.
        url = lazy.httpx.URL(f"{self._server.url}/{self._address.path}.git", username=user)
        done = process.run(
            ["git", "-c", "credential.interactive=false", "credential", "fill"],
            env=process.environment(**_NEVER_PROMPT),
            stdin=f"url={url}\n\n".encode(),
            timeout=REQUEST_SECONDS,
        )

        fields = {}
        for line in done.stdout.decode(errors="surrogateescape").splitlines():
            key, _, value = line.partition("=")
            fields[key] = value
        if not fields.get("password"):
            return None
        return _Login(fields.get("username", ""), fields["password"], "git's credential helper")
