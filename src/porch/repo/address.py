"""Where a remote's URL says that a repository lives."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

# git's short form of an ssh URL: [USER@]HOST:PATH, where HOST may be an IPv6 address in brackets.
_SCP_LIKE = r"(?P<authority>(?:[^/]+@)?(?:\[[^/\]]+\]|[^/:@]+)):(?!//)(?P<path>.+)"
_DEFAULT_WEB_PORTS = {"http": 80, "https": 443}
_GIT_SCHEMES = ("ssh", "git", "git+ssh", "ssh+git")
# GitHub's other names, and the usual ssh alias for a second account.
_GITHUB_ALIAS = r"(www|ssh)\.github\.com|github\.com-[\w-]+"


@dataclass(frozen=True)
class Server:
    """The web address of a forge."""

    scheme: str
    hostname: str
    port: int | None = None
    """None for the scheme's usual port."""
    prefix: str = ""
    """The sub-path under which the forge is served, with a leading slash."""
    login: tuple[str, str] = field(default=("", ""), repr=False, compare=False)
    """The user and password that the URL carried. Either may be a token."""

    @property
    def host(self) -> str:
        """The host name and any port, as a URL writes them."""
        name = self.hostname
        is_ipv6 = ":" in name
        if is_ipv6:
            name = f"[{name}]"
        if self.port:
            return f"{name}:{self.port}"
        return name

    @property
    def url(self) -> str:
        """The forge's root, without the login."""
        return f"{self.scheme}://{self.host}{self.prefix}"


class Address(NamedTuple):
    """One repository on a forge."""

    server: Server
    owner: str
    name: str

    @property
    def slug(self) -> str:
        """OWNER/NAME, for people to read."""
        return f"{self.owner}/{self.name}"

    @property
    def path(self) -> str:
        """OWNER/NAME, escaped for use in a URL."""
        return f"{quote_segment(self.owner)}/{quote_segment(self.name)}"


def quote_segment(text: str) -> str:
    """Escape text, slashes included, for use as one part of a URL's path."""
    return quote(text, safe="")


def parse_server(url: str) -> Server | None:
    """Return the web server behind a URL, or None if the URL names none."""
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return None

    hostname = parts.hostname
    if not hostname:
        return None
    if re.fullmatch(_GITHUB_ALIAS, hostname):
        hostname = "github.com"

    # The port, path and user of such a URL are not the web server's. Only the host is of use.
    if parts.scheme in _GIT_SCHEMES:
        return Server("https", hostname)
    if parts.scheme not in _DEFAULT_WEB_PORTS:
        return None

    # A server must compare equal whether or not its usual port is written out.
    if port == _DEFAULT_WEB_PORTS[parts.scheme]:
        port = None
    user = unquote(parts.username or "")
    password = unquote(parts.password or "")
    return Server(parts.scheme, hostname, port, parts.path.rstrip("/"), (user, password))


def parse_remote(url: str) -> Address | None:
    """Parse a remote's URL. None for a local path, or a URL that does not end in OWNER/NAME."""
    scp = re.fullmatch(_SCP_LIKE, url)
    if scp:
        url = f"ssh://{scp['authority']}/{scp['path'].lstrip('/')}"

    parts = url.rstrip("/").removesuffix(".git").rsplit("/", 2)
    if len(parts) < 3 or not all(parts):
        return None
    root, owner, name = parts
    server = parse_server(root)
    if server is None:
        return None
    return Address(server, unquote(owner), unquote(name))
