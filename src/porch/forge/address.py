"""Where a remote's URL says that a repository lives."""

import re
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlsplit

_SCP_LIKE = re.compile(r"(?P<authority>(?:[^/]+@)?(?:\[[^/\]]+\]|[^/:@]+)):(?!//)(?P<path>.+)")
_WEB_PORTS = {"http": 80, "https": 443}
_SCHEMES = {*_WEB_PORTS, "ssh", "git", "git+ssh", "ssh+git"}
# GitHub's other names, and the usual ssh alias for a second account.
_GITHUB_ALIAS = re.compile(r"(www|ssh)\.github\.com|github\.com-[\w-]+")


@dataclass(frozen=True)
class Server:
    scheme: str
    hostname: str
    port: int | None = None
    prefix: str = ""
    """The sub-path under which the forge is served, with a leading slash."""
    login: tuple[str, str] = field(default=("", ""), repr=False, compare=False)
    """The user and password that the URL carried. Either may be a token."""

    @property
    def host(self) -> str:
        name = f"[{self.hostname}]" if ":" in self.hostname else self.hostname
        return f"{name}:{self.port}" if self.port else name

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.host}{self.prefix}"


@dataclass(frozen=True)
class Address:
    server: Server
    owner: str
    name: str

    @property
    def slug(self) -> str:
        return f"{self.owner}/{self.name}"

    @property
    def path(self) -> str:
        return f"{segment(self.owner)}/{segment(self.name)}"


def segment(text: str) -> str:
    """Text as one part of a URL's path."""
    return quote(text, safe="")


def parse_server(url: str) -> Server | None:
    """The web server behind a URL. An ssh or git URL tells only the host, so https is assumed."""
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return None
    if parts.scheme not in _SCHEMES or not parts.hostname:
        return None
    hostname = "github.com" if _GITHUB_ALIAS.fullmatch(parts.hostname) else parts.hostname
    if parts.scheme not in _WEB_PORTS:
        return Server("https", hostname)
    return Server(
        parts.scheme,
        hostname,
        None if port == _WEB_PORTS[parts.scheme] else port,
        parts.path.rstrip("/"),
        (unquote(parts.username or ""), unquote(parts.password or "")),
    )


def parse_remote(url: str) -> Address | None:
    """None for a local path, and for a URL that does not end in OWNER/NAME."""
    if scp := _SCP_LIKE.fullmatch(url):
        url = f"ssh://{scp['authority']}/{scp['path'].lstrip('/')}"
    match url.rstrip("/").removesuffix(".git").rsplit("/", 2):
        case [root, owner, name] if owner and name and (server := parse_server(root)):
            return Address(server, unquote(owner), unquote(name))
    return None
