"""One repository on GitHub or Gitea, as its API describes it."""

from functools import cached_property
from urllib.parse import quote

from porch.errors import PorchError
from porch.forge.rest import Api, Json
from porch.repo.address import Address


class HostedRepository:
    """Looks the repository up once, when something about it is first needed."""

    def __init__(self, api: Api, address: Address) -> None:
        self._api = api
        self._address = address

    @property
    def id(self) -> int:
        return int(self._data["id"])

    @property
    def full_name(self) -> str:
        """OWNER/NAME at present. A remote's URL may still have the name from before a move."""
        return str(self._data["full_name"])

    @property
    def owner_id(self) -> int:
        return int(self._data["owner"]["id"])

    @property
    def owner_login(self) -> str:
        return str(self._data["owner"]["login"])

    @property
    def path(self) -> str:
        """The start of every API path in this repository."""
        # The present name, since a redirect from an old one can turn a write into a read.
        return f"repos/{self.full_name}"

    def branch(self, name: str) -> Json | None:
        """Return what the API says about a branch, or None if there is no such branch."""
        data: Json | None = self._api.get(f"{self.path}/branches/{quote(name)}", absent=(404,))
        return data

    def tip(self, branch: str) -> str | None:
        """Return the commit that a branch is at, or None if there is no such branch."""
        data = self.branch(branch)
        if not data:
            return None
        # GitHub calls it `sha`, and Gitea `id`.
        return str(data["commit"].get("sha") or data["commit"]["id"])

    def is_source_of(self, pull: Json) -> bool:
        """Return whether a pull request comes from here, and not from someone else's fork."""
        source = pull["head"]["repo"]
        # A pull request outlives the fork that it came from.
        if not source:
            return False
        return bool(source.get("id") == self.id)

    @cached_property
    def _data(self) -> Json:
        data: Json | None = self._api.get(f"repos/{self._address.path}", absent=(404,))
        if data is None:
            raise PorchError(
                f"{self._api.host} has no repository {self._address.slug} "
                "that this account can see.",
                f"Check the remote's URL. {self._api.transport.login_hint}",
            )
        return data
