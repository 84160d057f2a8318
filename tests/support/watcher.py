"""The least that a service does: ask which pull requests have news, and run those projects.

Run as a program in a bench's repository, with the number of polls and any of the words `fresh`,
`run` and `worker`. It prints each poll's ids as JSON, and any warnings on stderr.
"""

import json
import subprocess
import sys
import threading
from pathlib import Path

from porch.actions import run, workers
from porch.actions.caller import Caller
from porch.project.project import find_project
from porch.project.workspace import Workspace
from porch.run import handover
from porch.run.options import RunOptions
from porch.temporal.messages import StepRequest
from porch.views import forge_news, projects

CALLER = Caller("person", "script")


def poll(bench, *words, times=1, env=None):
    """Returns the ids that each poll listed, and the warnings."""
    command = [*bench.prefix, sys.executable, __file__, str(times), *words]
    env = bench.env | (env or {})
    done = subprocess.run(command, cwd=bench.root, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def _tell(notice):
    if notice.tone == "warning":
        print(notice.text, file=sys.stderr)


def _workspace():
    return Workspace(Path.cwd(), _tell)


def _take_steps(statuses, waiting_at):
    """Do as a Temporal worker does at a poll. Returns the ids of the projects that moved."""
    moved = []
    for status in statuses:
        request = StepRequest(status.id, status.branch, 60, 600, waiting_at.get(status.id))
        result = workers.take_step(CALLER, _workspace(), request, threading.Event())
        waiting_at[status.id] = result.waiting_at
        if result.state == "moved":
            moved.append(status.id)
    return moved


def main(times, *words):
    workspace = _workspace()
    waiting_at = {}
    if "worker" in words:
        for standing in projects.overview(workspace, ask_remote=False).standings:
            handover.give_to_workers(find_project(workspace, standing.id), RunOptions())
    for _ in range(int(times)):
        standings = projects.overview(workspace, ask_remote=False).standings
        statuses = [standing.status for standing in standings]
        if "worker" in words:
            ids = _take_steps(statuses, waiting_at)
        else:
            ids = forge_news.pulls_with_news(workspace, statuses, fresh="fresh" in words)
        print(json.dumps(sorted(ids)))
        if "run" in words:
            for id in ids:
                run.run(CALLER, _workspace(), id, RunOptions())


if __name__ == "__main__":
    main(*sys.argv[1:])
