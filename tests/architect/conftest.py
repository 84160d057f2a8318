import contextlib
import itertools
import shlex
import subprocess
import sys
import time

import psutil
import pytest

from tests.support import agents
from tests.support.components import system
from tests.support.model_server import ModelServer

_ENDED = "porch ended with status"


class Terminal:
    """One `porch` command in a real terminal, under a tmux server of its own."""

    def __init__(self, bench, arguments, socket):
        self._bench = bench
        self._tmux = [*bench.prefix, system("tmux"), "-u", "-f", "/dev/null", "-S", socket]
        command = shlex.join([sys.executable, "-m", "porch", *arguments])
        script = (
            f'trap : INT; cd {shlex.quote(str(bench.root))}; {command}; s=$?; trap "" INT; '
            f'echo "{_ENDED} $s."; cat'
        )
        self.tmux("new-session", "-d", "-x", "160", "-y", "50", "/bin/sh", "-c", script)

    def tmux(self, *arguments):
        options = {
            "env": self._bench.env,
            "cwd": self._bench.top,
            "capture_output": True,
            "text": True,
        }
        return subprocess.run([*self._tmux, *arguments], **options, check=False).stdout

    def screen(self):
        return self.tmux("capture-pane", "-p", "-J", "-S", "-500")

    def wait_for(self, text, pressing=None):
        deadline = time.monotonic() + 60
        while text not in (screen := self.screen()):
            assert time.monotonic() < deadline and _ENDED not in screen, screen
            if pressing:
                self.tmux("send-keys", pressing)
            time.sleep(0.3)
        return screen

    def enter(self, text):
        self.tmux("send-keys", "-l", text)
        self.wait_for(text)
        time.sleep(0.2)  # Gemini takes an Enter that follows text at once for a line break.
        self.tmux("send-keys", "Enter")

    def kill_porch(self):
        """Kill porch, and then the CLI once it has had a moment to save its conversation."""
        shell = psutil.Process(int(self.tmux("display-message", "-p", "#{pane_pid}")))
        porch, *others = shell.children(recursive=True)
        porch.kill()
        time.sleep(1)
        for other in others:
            with contextlib.suppress(psutil.NoSuchProcess):
                other.kill()

    def status(self, pressing=None):
        return int(self.wait_for(_ENDED, pressing).partition(_ENDED)[2].partition(".")[0])


@pytest.fixture
def terminal(bench):
    numbers = itertools.count()
    with contextlib.ExitStack() as stack:

        def start(*arguments):
            made = Terminal(bench, arguments, f"{next(numbers)}.tmux")
            stack.callback(made.tmux, "kill-server")
            return made

        yield start


@pytest.fixture
def real(bench, namespace):
    """Gives the bench one real CLI, and returns the scripted model behind it."""
    with ModelServer(namespace) as model:

        def install(name):
            bench.prefix = namespace.prefix
            variables = agents.environment([name], bench.home, model.url, [bench.root])
            bench.env |= variables | {"PATH": f"{bench.top / 'bin'}:{variables['PATH']}"}
            return model

        yield install
