"""A real `porch serve` on a bench, and a client that fills in its form as a browser would."""

import html
import re
from functools import cached_property

import httpx


class Site:
    def __init__(self, bench, *arguments, env=None):
        self.server = bench.spawn("serve", *arguments, env=env)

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
        return dict(
            re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', self.get().text)
        )

    def press(self, action, form=None, **typed):
        data = (self.form() if form is None else form) | typed | {"action": action}
        return self.request("POST", self.project(), data=data, headers={"Origin": self.origin})


def words(response):
    """A page's text."""
    return " ".join(
        html.unescape(re.sub(r"<[^>]*>", "", str(getattr(response, "text", response)))).split()
    )
