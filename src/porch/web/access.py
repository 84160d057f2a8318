"""Who may use the page, and what a browser may do with it.

The secret is the first part of every path. A cookie would also go to each other port of this host,
where an agent's dev server may listen.
"""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.wrappers import Request, Response

LOOPBACK = "127.0.0.1"

# The page shows what agents wrote, so it may load and run nothing but its own files.
_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _CONTENT_SECURITY_POLICY,
    # With no-referrer, browsers would send `Origin: null` from the page's own forms.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class AccessCheck:
    """WSGI middleware that passes on only requests with the right host, origin and secret.

    The application never learns the secret, and so cannot print or log it.
    """

    application: WSGIApplication
    port: int
    secret: str = field(default_factory=lambda: secrets.token_urlsafe(24), repr=False)

    @property
    def address(self) -> str:
        """The address to open in a browser, secret included."""
        return f"http://{LOOPBACK}:{self.port}/{self.secret}/"

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        response = self._respond(environ)
        response.headers.update(_HEADERS)
        return response(environ, start_response)

    def _respond(self, environ: WSGIEnvironment) -> Response:
        request = Request(environ)
        # Another site can point its own name at this machine, but the Host header then shows it.
        host = request.headers.get("Host")
        if host not in (f"{LOOPBACK}:{self.port}", f"localhost:{self.port}"):
            return _forbidden(f"This page answers only at {LOOPBACK}:{self.port}.")

        if not _has_allowed_origin(request, host):
            return _forbidden("This page takes requests only from itself.")

        given_secret, slash, rest = environ["PATH_INFO"].removeprefix("/").partition("/")
        # Compared in constant time, so that the delay tells nothing about the secret.
        is_right = secrets.compare_digest(given_secret.encode(), self.secret.encode())
        # Without the slash, the page's relative links would lose the secret.
        if not slash or not is_right:
            return _forbidden(
                "Use the whole address that `porch serve` printed. It is new at each start."
            )

        without_secret = environ | {"PATH_INFO": f"/{rest}"}
        return Response.from_app(self.application, without_secret, buffered=True)


def _has_allowed_origin(request: Request, host: str) -> bool:
    origin = request.headers.get("Origin")
    if origin:
        return origin == f"http://{host}"
    # A browser names no origin when a person opens a link, but always does when it posts a form.
    return request.method in ("GET", "HEAD")


def _forbidden(reason: str) -> Response:
    return Response(f"{reason}\n", 403)
