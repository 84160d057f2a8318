"""A real terminal, in tmux, that a test types into and reads."""

import subprocess

import pytest

from tests.support.bench import until
from tests.support.components import system


class Terminal:
    def __init__(self, bench, socket):
        self._tmux = [system("tmux"), "-S", socket, "-f", "/dev/null", "-u"]
        env = bench.env | {
            "PS1": "$ ",
            "PAGER": "cat",
            "SHELL": system("bash"),
            "TMPDIR": str(bench.top),
        }
        start = ["new-session", "-d", "-x", "140", "-y", "50", "bash --norc"]
        subprocess.run([*self._tmux, *start], cwd=bench.root, env=env, check=True)

    def call(self, *arguments):
        return subprocess.check_output([*self._tmux, *arguments], text=True)

    def type(self, text, key="Enter"):
        self.call("send-keys", "-l", text)
        self.call("send-keys", key)

    def sees(self, text, times=1):
        screen = lambda: self.call("capture-pane", "-p", "-J", "-S", "-2000")  # noqa: E731
        try:
            until(lambda: screen().count(text) >= times)
        finally:
            print(screen())


@pytest.fixture
def terminal(bench, tmp_path_factory):
    made = Terminal(bench, tmp_path_factory.mktemp("t") / "s")
    yield made
    made.call("kill-server")
