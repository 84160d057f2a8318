"""A driven PIR as a list of commands, and what it must come to however often it is killed.

Run as a program, this repeats those commands in the current repository, and kills each attempt at
the first boundary that no attempt has been killed at: just after a file is replaced, a child is
started, or a child has ended. It prints how many kills there were. Given `air`, it takes an AIR
as far as its clean-up. Given `train`, it merges the projects that are approved.
"""

import os
import runpy
import signal
import subprocess
import sys
from pathlib import Path

FLAG = "--a-human-explicitly-approved-this"
RUN = ["run", "1", "--task", "Answer 42"]
COMMANDS = [
    RUN,
    ["approve", "1", "plan-approval", FLAG],
    RUN,
    ["approve", "1", "dev-approval", FLAG],
    RUN,
    ["approve", "1", "pr", FLAG],
    ["merge", "1"],
]
AIR_COMMANDS = [[*RUN, "--protocol", "air"], *COMMANDS[-2:], ["cleanup", "1"]]
SCENARIOS = {"pir": COMMANDS, "air": AIR_COMMANDS, "train": [["merge", "--all"]]}
_CHANGING = {"commit", "update-ref", "worktree add", "push", "merge"}


def outcome(bench, tip="main"):
    """The merged tree less the record and settings, the commits, and the finished turns."""
    varying = ("status.yaml", "config.json")
    files = [
        line for line in bench.git("ls-tree", "-r", tip).splitlines() if not line.endswith(varying)
    ]
    return (
        files,
        bench.git("log", "--topo-order", "--format=%s", f"{tip}^2").splitlines(),
        bench.turns(),
    )


def _progress():
    """How far the project has come, so that one place in porch is a new boundary in each step."""
    counts = []
    for path in Path().glob(".git/porch/projects/1/copy/codev/projects/*/status.yaml"):
        text = path.read_text()
        events = text.count("event:") - text.count("event: turn")
        counts.append((events, text.count("outcome:")))
    return counts


def _attempt(command, killed):
    """Run a command in this process, and exit; or die at a boundary that is not yet in `killed`."""
    from porch.cli.main import run

    def boundary(name):
        key = f"{command[:3]} {_progress()} {name}"
        if key not in killed.read_text().splitlines():
            with killed.open("a") as file:
                print(key, file=file)
            os.kill(os.getpid(), signal.SIGKILL)

    def child_boundary(what, argv):
        words = " ".join(map(str, argv))
        changes = [name for name in sorted(_CHANGING) if f" {name} " in words]
        if argv[0] != "git" or changes:
            boundary(f"{what} {argv[0]} {changes}")

    class Popen(subprocess.Popen):
        def __enter__(self):
            child_boundary("started", self.args)
            return self

        def __exit__(self, *error):
            super().__exit__(*error)
            child_boundary("ended", self.args)

    real_replace = os.replace

    def replace(source, target):
        real_replace(source, target)
        boundary(f"wrote {target}")

    os.replace = replace
    subprocess.Popen = Popen
    status = run(command)
    sys.stdout.flush()
    os._exit(status)


def _repeat_until_it_survives(command, killed):
    while True:
        pid = os.fork()
        if pid == 0:
            _attempt(command, killed)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        if status != -signal.SIGKILL:
            return status


def main(killed, commands):
    # As a program, this file has no package around it.
    fork_server = runpy.run_path(str(Path(__file__).with_name("fork_server.py")))
    fork_server["import_ahead"]()
    killed.touch()
    for command in commands:
        status = _repeat_until_it_survives(command, killed)
        if status:
            last_kill = killed.read_text().splitlines()[-1]
            sys.exit(f"porch {command} exited with {status} after a kill at {last_kill}")
    print(len(killed.read_text().splitlines()))


if __name__ == "__main__":
    scenario = sys.argv[2] if sys.argv[2:] else "pir"
    main(Path(sys.argv[1]), SCENARIOS[scenario])
