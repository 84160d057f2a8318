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

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    # With no-referrer, browsers would send `Origin: null` from the page's own forms.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Door:
    """Stands before the application, which never learns the secret and so cannot print or log it."""

    application: WSGIApplication
    port: int
    secret: str = field(default_factory=lambda: secrets.token_urlsafe(24), repr=False)

    @property
    def address(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/{self.secret}/"

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        response = self._answer(environ)
        response.headers.update(_HEADERS)
        return response(environ, start_response)

    def _answer(self, environ: WSGIEnvironment) -> Response:
        request = Request(environ)
        host, origin = request.headers.get("Host"), request.headers.get("Origin")
        if host not in (f"{LOOPBACK}:{self.port}", f"localhost:{self.port}"):
            return Response(f"This page answers only at {LOOPBACK}:{self.port}.\n", 403)
        if origin != f"http://{host}" and (origin or request.method not in ("GET", "HEAD")):
            return Response("This page takes requests only from itself.\n", 403)
        secret, slash, rest = environ["PATH_INFO"].removeprefix("/").partition("/")
        if not slash or not secrets.compare_digest(secret.encode(), self.secret.encode()):
            return Response(
                "Use the whole address that `porch serve` printed. It is new at each start.\n", 403
            )
        return Response.from_app(
            self.application, environ | {"PATH_INFO": f"/{rest}"}, buffered=True
        )
