"""A driven PIR as a list of commands, and what it must come to however often it is killed.

Run as a program, this repeats those commands in the current repository, and kills each attempt at the
first boundary that no attempt has been killed at: just after a file is replaced, a child is started, or
a child has ended. It prints how many kills there were.
"""

import os
import signal
import subprocess
import sys
from pathlib import Path

FLAG = "--a-human-explicitly-approved-this"
RUN = ["run", "1", "--task", "Answer 42"]
COMMANDS = [
    *(
        command
        for gate in ("plan-approval", "dev-approval", "pr")
        for command in (RUN, ["approve", "1", gate, FLAG])
    ),
    ["merge", "1"],
]
_CHANGING = {"commit", "update-ref", "worktree add", "push", "merge"}


def outcome(bench, tip="main"):
    """The merged tree less the two files that hold times and paths; the commits; and the finished turns."""
    varying = ("status.yaml", "config.json")
    files = [
        line for line in bench.git("ls-tree", "-r", tip).splitlines() if not line.endswith(varying)
    ]
    return (
        files,
        bench.git("log", "--topo-order", "--format=%s", f"{tip}^2").splitlines(),
        bench.turns(),
    )


def _attempt(command, killed):
    from porch.cli.main import run

    def boundary(name):
        records = Path().glob(".git/porch/projects/1/copy/codev/projects/*/status.yaml")
        progress = [
            (text.count("event:") - text.count("event: turn"), text.count("outcome:"))
            for text in map(Path.read_text, records)
        ]
        key = f"{command[:3]} {progress} {name}"
        if key not in killed.read_text().splitlines():
            with killed.open("a") as file:
                print(key, file=file)
            os.kill(os.getpid(), signal.SIGKILL)

    def child(what, argv):
        words = " ".join(map(str, argv))
        if argv[0] != "git" or any(f" {it} " in words for it in _CHANGING):
            boundary(f"{what} {argv[0]} {[it for it in sorted(_CHANGING) if f' {it} ' in words]}")

    class Popen(subprocess.Popen):
        def __enter__(self):
            child("started", self.args)
            return self

        def __exit__(self, *error):
            super().__exit__(*error)
            child("ended", self.args)

    replace = os.replace
    os.replace = lambda source, target: (replace(source, target), boundary(f"wrote {target}"))
    subprocess.Popen = Popen
    status = run(command)
    sys.stdout.flush()
    os._exit(status)


if __name__ == "__main__":
    # Imported once, here, so that each attempt starts quickly.
    import porch.cli.attending
    import porch.delivery.merging  # noqa: F401

    killed = Path(sys.argv[1])
    killed.touch()
    for command in COMMANDS:
        while True:
            if not (pid := os.fork()):
                _attempt(command, killed)
            if (status := os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])) != -signal.SIGKILL:
                break
        if status:
            sys.exit(
                f"porch {command} exited with {status} after a kill at {killed.read_text().splitlines()[-1]}"
            )
    print(len(killed.read_text().splitlines()))
