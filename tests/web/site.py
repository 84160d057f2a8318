"""A real `porch serve` on a bench, and a client that fills in its form as a browser would."""

import contextlib
import html
import re
import select
import socketserver
import threading
from functools import cached_property

import httpx


class Site:
    """It starts when it is first used, so that a bench can be set up from a checkpoint before."""

    def __init__(self, bench, *arguments, env=None):
        self._bench = bench
        self._arguments = arguments
        self._env = env

    @cached_property
    def server(self):
        return self._bench.spawn("serve", *self._arguments, env=self._env)

    @cached_property
    def address(self):
        line = self.server.stdout.readline().strip()
        assert line.startswith("http://127.0.0.1:"), line
        return line

    @property
    def origin(self):
        return self.address.rsplit("/", 2)[0]

    @property
    def secret(self):
        return self.address.rsplit("/", 2)[1]

    def project(self, id="1"):
        return f"{self.address}project?id={id}"

    def request(self, method, url, **options):
        return httpx.request(method, url, trust_env=False, verify=False, timeout=120, **options)

    def get(self, path="project?id=1"):
        return self.request("GET", self.address + path)

    def form(self):
        """What the project's page would send back."""
        form = self.get().text.partition('<form id="decision"')[2].partition("</form>")[0]
        return dict(re.findall(r'<input type="hidden" name="(gate|digest)" value="([^"]*)"', form))

    def press(self, action, form=None, **typed):
        data = (self.form() if form is None else form) | typed | {"action": action}
        return self.request("POST", self.project(), data=data, headers={"Origin": self.origin})


@contextlib.contextmanager
def site_inside(bench, namespace):
    """A site in a network namespace, with its port forwarded as `ssh -L` would."""

    def relay(outer, *_):
        with contextlib.suppress(OSError), namespace.socket() as inner:
            inner.connect(front.server_address)
            while data := (source := select.select([outer, inner], [], [])[0][0]).recv(1 << 16):
                (inner if source is outer else outer).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), relay) as front:
        front.daemon_threads = True
        front.block_on_close = False
        threading.Thread(target=front.serve_forever, args=[0.02]).start()
        try:
            yield Site(bench, "--port", front.server_address[1])
        finally:
            front.shutdown()


def words(response):
    """A page's text."""
    return " ".join(
        html.unescape(re.sub(r"<[^>]*>", "", str(getattr(response, "text", response)))).split()
    )
