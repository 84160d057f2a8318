"""A real repository, a scripted agent behind the custom-harness interface, and porch to run.

The sample program is `answer.sh`, and its tests are the shell scripts in `tests/`. The agent does
honest work by default. `bench.script("implement", first, second)` gives it other turns, as shell
scripts that run in the worktree; a review is scripted as `bench.script("reviewer", ...)`. The last
script repeats.

`bench.act(decide.reject, "1", None, "Again")` calls an action, and `bench.view(gate.gate_summary,
"1")` a view. Both return its typed result, and let a refusal through as an exception. What porch
said on the way is in `bench.notices`. The common ones have short names, such as `bench.merge()`.

For tests of the command line, `bench.porch(...)` runs a command in this process and asserts its
exit status; `bench.start(...)` and `bench.approve(...)` are two such commands. `bench.spawn(...)`
starts a real process, for tests that kill it or run several at once. A bench with a `prefix`, such
as a forge's network namespace, can only run commands; `fork_server.py` says how.

`bench.start_project(...)`, `bench.start(...)` and `bench.reach(...)` set a project up. On a bench
that the test has not yet changed, they copy what porch made earlier in this test run, and
`bench.prepare(...)` does the same for a test's own steps: see `checkpoints.py`.
"""

import contextlib
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ruamel.yaml import YAML

from porch.actions import approve, check, clean_up, decide, hand_in, init, merge, run, steer
from porch.actions.caller import Caller
from porch.actions.next_tasks import next_tasks
from porch.cli.main import run as run_command
from porch.config.layers import merge as merge_settings
from porch.project.workspace import Workspace
from porch.run.options import RunOptions
from porch.views import audits, log, projects
from porch.views.gate import gate_summary
from porch.views.pull_request import pull_request_text
from porch.views.status_json import status_json
from tests.support import fork_server
from tests.support.components import system
from tests.support.network import namespace_behind

FLAG = "--a-human-explicitly-approved-this"
PERSON = Caller("person", "flag")
TASK = "Answer 42"
RULE_CACHE = Path(tempfile.gettempdir(), f"porch-test-rules-{os.getuid()}")
"""The secret scanner takes seconds to compile its rules, so all benches share the result."""

PLAN = """# Plan
## Problem Statement
## Current State
## Desired State
## Success Criteria
```json
{"phases": [{"id": "phase_1", "title": "First"}, {"id": "phase_2", "title": "Second"}]}
```
"""
REVIEW = """# Review
## Summary
The answer is now 42.
## Architecture Updates
None.
## Lessons Learned Updates
None.
"""
FIX = "echo 'echo 42' > answer.sh; echo 'test $(sh answer.sh) = 42' > tests/test_answer.sh"
BREAK = (
    "echo 'echo 43' > answer.sh; "
    "echo 'echo wanted 42; test $(sh answer.sh) = 42' > tests/test_answer.sh"
)
APPROVE = "echo 'VERDICT: APPROVE'"
HANG = 'sleep 600 & echo $! > "$here/pid.tmp"; mv "$here/pid.tmp" "$here/pid"; wait'
NO_PROOFS = {"porch": {"evidence": {"seconds": 0}}}
OBJECT = (
    "echo '- [blocking] answer.sh:1 The answer is not explained.'; echo 'VERDICT: REQUEST_CHANGES'"
)

_ORDINARY_PROGRAMS = """
sh bash env git cat cp mv rm ln ls mkdir dirname grep head tail sed sleep touch chmod yes tr setsid
ssh-keygen make true false wc tee seq test
"""
# No repository here grows enough to need upkeep, and git starts a process to find that out.
_GIT_SETTINGS = """\
[maintenance]
auto = false
[receive]
autoGc = false
[user]
name = Tester
email = tester@example.invalid
"""
_FIXED_DATES = {"GIT_AUTHOR_DATE": "1700000000 +0000", "GIT_COMMITTER_DATE": "1700000000 +0000"}

_AGENT = r"""#!/bin/sh
cd "$(dirname "$0")" && here=$PWD && cd "$OLDPWD"
who=$PORCH_PHASE
[ "$PORCH_ROLE" = reviewer ] && who=${1:-reviewer}
calls=$here/calls/$PORCH_PROJECT_ID
mkdir -p "$calls"
turn=$(($(cat "$calls/finished" 2>/dev/null | grep -cx "$who") + 1))
cat > "$calls/$who.$turn.prompt"
write() { mkdir -p "$(dirname "$PORCH_ARTIFACT")"; cp "$here/$1" "$PORCH_ARTIFACT"; }
script=$(ls "$here/scripts/$who.$turn" "$here/scripts/$who.last" 2>/dev/null | head -1)
if [ -n "$script" ]; then (. "$script")
elif [ "$PORCH_ROLE" = reviewer ]; then echo "SUMMARY: Sound."; echo "VERDICT: APPROVE"
else
  case $PORCH_ARTIFACT in
    "") FIX; echo "# $who $turn" >> answer.sh; echo "COMMIT: feat: answer 42";;
    codev/reviews/*) write review.md; echo "Turn $turn." >> "$PORCH_ARTIFACT";;
    *) write plan.md; echo "Turn $turn." >> "$PORCH_ARTIFACT";;
  esac
  echo "It is done."
fi
status=$?
echo "$who" >> "$calls/finished"
exit $status
""".replace("FIX", FIX)


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    def json(self):
        return json.loads(self.out)

    def moved(self, old, new):
        """The same result, with one folder's name in place of another's."""
        out = self.out.replace(str(old), str(new))
        err = self.err.replace(str(old), str(new))
        return Ran(self.status, out, err)


def until(condition, seconds=60):
    """Wait for something that another process does. The limit only ends a broken test."""
    deadline = time.monotonic() + seconds
    while True:
        asked = time.monotonic()
        if result := condition():
            return result
        now = time.monotonic()
        assert now < deadline, "it never happened"
        # A costly question is asked less often, to leave the processor to what is waited for.
        time.sleep(min(0.02 + 4 * (now - asked), 0.5))


def append(path, text="More.\n"):
    with path.open("a") as file:
        file.write(text)


def alive(pid):
    import psutil

    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    return False


@cache
def _ordinary_programs(path):
    found = {name: shutil.which(name, path=path) for name in _ORDINARY_PROGRAMS.split()}
    return {name: program for name, program in found.items() if program}


def _entries_under(folder):
    """Yield all that is in a folder, at any depth. `Path.rglob` takes several times as long."""
    for entry in list(os.scandir(folder)):
        yield entry
        if entry.is_dir(follow_symlinks=False):
            yield from _entries_under(entry)


class Bench:
    def __init__(self, top, checkpoints=None):
        self.top = Path(top).resolve()
        self.root, self.home, self.agent = self.top / "repo", self.top / "home", self.top / "agent"
        self.prefix = []
        self.forks_commands = True
        """Whether a command in a namespace is a fork, which is quicker than a new Python."""
        self.notices = []
        """What porch has said since the latest action began."""
        self._children = []
        for folder in (self.root, self.home, self.agent / "scripts"):
            folder.mkdir(parents=True)
        self.env = {
            "HOME": str(self.home),
            "PATH": str(self._tools()),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "KF_RULE_CACHE_DIR": str(RULE_CACHE),
        }
        (self.home / ".gitconfig").write_text(_GIT_SETTINGS)
        for name, text in {"run": _AGENT, "plan.md": PLAN, "review.md": REVIEW}.items():
            (self.agent / name).write_text(text)
        self.config = {
            "harness": {"script": {"command": ["scripted-agent"]}},
            "shell": {"builderHarness": "script"},
            "porch": {"checks": {"tests": {"command": "sh run-tests.sh"}}},
        }
        # One sample hook stands for git's dozen, which every copy and every guard would read.
        self.git("init", "-q", "-b", "main", "--template=")
        self.write(".git/hooks/pre-commit.sample", "#!/bin/sh\nexit 1\n").chmod(0o755)
        self.write(".git/info/exclude", "# Patterns for this clone alone.\n")
        self.write("answer.sh", "echo 41\n")
        self.write("tests/test_runs.sh", "sh answer.sh\n")
        self.write(
            "run-tests.sh",
            '[ "$(cat answer.sh)" = "echo 41" ] || echo run >> "$HOME/../test-runs"\n'
            "for t in tests/*.sh; do sh $t || exit 1; done\n",
        )
        self.write(".codev/config.json", json.dumps(self.config))
        self.git("add", "-A")
        # With a fixed date, every bench begins with the same commit, as a copied project does.
        self.git("commit", "-qm", "Begin", env=_FIXED_DATES)
        self._checkpoints = checkpoints
        self._as_made = self._fingerprint()

    def _tools(self):
        """A folder for the PATH: ordinary programs, and no installed agent or forge client."""
        folder = self.top / "bin"
        folder.mkdir()
        for name, program in _ordinary_programs(os.environ["PATH"]).items():
            (folder / name).symlink_to(program)
        # The agent is found through the PATH, so that no commit holds this bench's own folder.
        commands = {
            "porch": f'"{sys.executable}" -m porch',
            "scripted-agent": f'sh "{self.agent}/run"',
        }
        for name, command in commands.items():
            (folder / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
            (folder / name).chmod(0o755)
        return folder

    def _fingerprint(self):
        """All that porch could see of this bench, apart from the agent's scripts."""
        files = {}
        scripts = f"{self.agent}/scripts/"
        for entry in _entries_under(self.top):
            if entry.is_symlink():
                files[entry.path] = os.readlink(entry)  # noqa: PTH115
            elif not entry.is_file():
                files[entry.path] = None
            elif entry.path != scripts + entry.name:
                files[entry.path] = entry.stat().st_mode, Path(entry).read_bytes()
        return files, dict(self.env), list(self.prefix)

    # The repository

    def git(self, *arguments, cwd=None, check=True, env=None):
        command = [*self.prefix, shutil.which("git"), *map(str, arguments)]
        env = self.env | (env or {})
        done = subprocess.run(
            command, cwd=cwd or self.root, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout.strip()

    def write(self, path, text, root=None):
        path = (root or self.root) / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def commit(self, files=None, root=None, message="By hand"):
        for path, text in (files or {}).items():
            self.write(path, text, root)
        self.git("add", "-A", cwd=root)
        self.git("commit", "-qm", message, "--allow-empty", "--no-verify", cwd=root)

    def git_state(self):
        """The refs, changed files and worktrees: equal before and after if nothing was changed."""
        return (
            self.git("for-each-ref"),
            self.git("status", "--porcelain", "--ignored"),
            self.git("worktree", "list"),
        )

    def configure(self, settings):
        """Merge into the committed configuration. None removes a key."""
        self.config = merge_settings(self.config, settings)
        self.commit({".codev/config.json": json.dumps(self.config)})

    def checks(self, **checks):
        self.configure({"porch": {"checks": checks}})

    def reviewers(self, *names, **settings):
        """Each is scripted under its own name."""
        harness = {name: {"command": ["scripted-agent", name]} for name in names}
        self.configure(
            {"harness": harness, "porch": {"consultation": {"models": list(names), **settings}}}
        )

    def make_key(self, name):
        """Make an SSH key, and return the path of its private half."""
        key = self.top / name
        command = [system("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key]
        subprocess.run(command, check=True)
        return key

    def require_signatures(self):
        """List a new key in `allowed_signers`, make it git's signing key, and return its path."""
        key = self.make_key("key")
        public = key.with_suffix(".pub").read_text()
        self.commit({".codev/allowed_signers": f"tester@example.invalid {public}"})
        self.git("config", "gpg.format", "ssh")
        self.git("config", "user.signingKey", key)
        return key

    def add_remote(self):
        self.git("clone", "-q", "--bare", self.root, self.top / "remote.git")
        self.git("remote", "add", "origin", self.top / "remote.git")
        self.git("fetch", "-q", "origin")
        return self.top / "remote.git"

    def use_forge(self, site):
        """Make a `github` or `gitea` fixture the origin, and run commands in its namespace."""
        self.prefix = site.namespace.prefix
        self.env |= site.env
        if gh := shutil.which("gh"):
            (self.top / "bin/gh").symlink_to(gh)
        for key, value in site.git_config.items():
            self.git("config", "--global", key, value)
        self.configure({"forge": site.setting})
        self.git("remote", "add", "origin", site.url)
        self.git("fetch", "-q", "origin")
        self.git("merge", "-q", "--allow-unrelated-histories", "--no-edit", "origin/main")
        self.git("push", "-q", "origin", "main")

    # The agent

    def script(self, who, *turns):
        for old in self.agent.glob(f"scripts/{who}.*"):
            old.unlink()
        for number, text in enumerate(turns, 1):
            suffix = "last" if number == len(turns) else number
            (self.agent / f"scripts/{who}.{suffix}").write_text(text + "\n")

    def turns(self, id="1"):
        """Who has finished a turn, in order."""
        path = self.agent / f"calls/{id}/finished"
        return path.read_text().split() if path.exists() else []

    def prompt(self, who, turn=1, id="1"):
        return (self.agent / f"calls/{id}/{who}.{turn}.prompt").read_text()

    @property
    def test_runs(self):
        """How often the tests have run on an answer other than the base's."""
        path = self.top / "test-runs"
        return len(path.read_text().split()) if path.exists() else 0

    # Actions and views

    @contextlib.contextmanager
    def inside(self, cwd=None, env=None):
        """Give this process the bench's directory and environment, and no others."""
        assert not self.prefix, "only a command can run behind a prefix"
        saved = dict(os.environ)
        os.environ.clear()
        os.environ.update(self.env | (env or {}))
        try:
            with contextlib.chdir(cwd or self.root):
                yield
        finally:
            os.environ.clear()
            os.environ.update(saved)

    def act(self, action, *arguments, caller=PERSON, cwd=None, env=None, **options):
        self.notices = []
        with self.inside(cwd, env):
            return action(caller, self._workspace(), *arguments, **options)

    def view(self, view, *arguments, cwd=None, env=None, **options):
        with self.inside(cwd, env):
            return view(self._workspace(), *arguments, **options)

    def _workspace(self):
        return Workspace(Path.cwd(), self.notices.append)

    def told(self, tone):
        """The notices of one tone, as one text."""
        return "\n".join(notice.text for notice in self.notices if notice.tone == tone)

    def run(self, target="1", *, ends=None, **options):
        """Start or continue a project. It must not end blocked, unless `ends` says so."""
        return _ended(self.act(find_and_run, target, RunOptions(**options)), ends)

    def init(self, protocol, id="1", name="x"):
        return self.act(init.init, protocol, id, name)

    def done(self, id="1"):
        return self.act(hand_in.done, id)

    def check(self, id="1", **options):
        return self.act(check.check, id, **options)

    def approve_gate(self, gate=None, id="1", **options):
        return self.act(approve.approve, id, gate, **options)

    def reject(self, comment, id="1"):
        return self.act(decide.reject, id, None, comment)

    def roll_back(self, phase, id="1"):
        return self.act(decide.roll_back, id, phase)

    def send(self, text, id="1", **options):
        return self.act(steer.send, id, text, **options)

    def merge(self, id="1"):
        return self.act(merge.merge, id, ci_seconds=0)

    def clean_up(self, id="1", **options):
        return self.act(clean_up.clean_up, id, **options)

    def standing(self, id="1"):
        """Its `landing`, `is_over` and `next_command` call git, so read those `inside()`."""
        return self.view(projects.standing, id)

    def next_command(self, id="1"):
        return self.view(lambda workspace: projects.standing(workspace, id).next_command)

    def states(self):
        """Each project's state, by its id."""
        overview = self.view(projects.overview)
        assert overview.errors == []
        return {standing.id: standing.state for standing in overview.standings}

    def pending(self):
        """The id and name of each gate that waits."""
        pending = self.view(projects.pending)
        assert pending.errors == []
        return [(waiting.id, waiting.gate) for waiting in pending.gates]

    def show(self, id="1"):
        return self.view(gate_summary, id)

    def warnings(self, id="1"):
        """What the gate points out, as one text."""
        summary = self.show(id)
        return "\n".join([concern.text for concern in summary.risk.concerns] + summary.warnings)

    def pull_request(self, id="1"):
        return self.view(pull_request_text, id)

    def audit(self, id="1", **options):
        [report] = self.view(audits.audit_projects, id, **options)
        return report

    def log(self, id="1"):
        return self.view(lambda workspace: "\n".join(log.log_lines(workspace, id)))

    # The command line

    def porch(self, *arguments, status=0, cwd=None, env=None, stdin=""):
        arguments, cwd, env = [*map(str, arguments)], cwd or self.root, self.env | (env or {})
        namespace = namespace_behind(self.prefix)
        if namespace and self.forks_commands:
            done = fork_server.run(namespace, arguments, cwd, env, stdin)
            ran = Ran(done.returncode, done.stdout, done.stderr)
        elif self.prefix:
            command = [*self.prefix, sys.executable, "-m", "porch", *arguments]
            done = subprocess.run(
                command, cwd=cwd, env=env, input=stdin, capture_output=True, text=True
            )
            ran = Ran(done.returncode, done.stdout, done.stderr)
        else:
            with self.inside(cwd, env):
                ran = _in_process(arguments, stdin)
        assert "Traceback (most recent call last):\n  File" not in ran.err, ran.text
        assert status in (None, ran.status), (
            f"porch {' '.join(arguments)} exited with {ran.status}:\n{ran.text}"
        )
        return ran

    def spawn(self, *arguments, cwd=None, env=None):
        return self.spawn_program([sys.executable, "-m", "porch", *arguments], cwd=cwd, env=env)

    def spawn_program(self, command, cwd=None, env=None):
        """Start a process that is ended with the bench."""
        child = subprocess.Popen(
            [*self.prefix, *map(str, command)],
            cwd=cwd or self.root,
            env=self.env | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self._children.append(child)
        return child

    def close(self):
        for child in self._children:
            if child.poll() is None:
                child.terminate()
            child.wait()
            child.stdout.close()

    def start(self, protocol="pir", id="1", *more, status=0):
        if id == "1" and not more and status == 0:
            checkpoint = self._copy_checkpoint(protocol, stop_at=lambda checkpoint: True)
            if checkpoint:
                return checkpoint.started.moved(checkpoint.top, self.top)
        return self.porch("run", id, "--protocol", protocol, "--task", TASK, *more, status=status)

    def approve(self, *more, id="1", status=0):
        return self.porch("approve", id, *more, FLAG, status=status)

    # Setting a project up, and reading it. Behind a prefix, most of these run commands.

    def start_project(self, protocol="pir", id="1", *, ends=None):
        """Start a project, and run it until it first pauses."""
        if id == "1" and self._copy_checkpoint(protocol, stop_at=lambda checkpoint: True):
            return _ended(self.standing(), ends)
        return self._start_afresh(protocol, id, ends)

    def reach(self, gate, protocol="pir", id="1"):
        """Start a project, and approve its gates until this one waits. Given None, approve all."""
        copied = None
        if id == "1":
            copied = self._copy_checkpoint(protocol, lambda checkpoint: checkpoint.gate == gate)
        if not copied and self.prefix:
            self.start(protocol, id)
        elif not copied:
            self._start_afresh(protocol, str(id))
        self.go_on(gate, id)

    def prepare(self, steps):
        """Have `steps(bench)` done. Tests that begin with the same function share its work."""
        if self._is_as_made() and not self._scripted():
            self._checkpoints.after(steps).copy_to(self, with_scripts=True)
        else:
            steps(self)

    def _start_afresh(self, protocol, id, ends=None):
        if id == "1" and self._is_as_made():
            self._checkpoints.before_any_turn(protocol).copy_to(self)
        return self.run(id, ends=ends, protocol=protocol, task=TASK)

    def _is_as_made(self):
        """Whether it may take a copy: the test has not changed it, or started a process in it."""
        if not self._checkpoints or self._children:
            return False
        return self._fingerprint() == self._as_made

    def _scripted(self):
        return {path.stem for path in self.agent.glob("scripts/*")}

    def _copy_checkpoint(self, protocol, stop_at):
        """Copy the furthest checkpoint that porch would have reached here too, and return it.

        That is none if the bench is not as it was made, and none that is past a scripted turn.
        """
        if not self._is_as_made():
            return None
        scripted = self._scripted()
        furthest = None
        for checkpoint in self._checkpoints.along(protocol):
            if scripted.intersection(checkpoint.turns):
                break
            furthest = checkpoint
            if stop_at(checkpoint):
                break
        if furthest:
            furthest.copy_to(self)
        return furthest

    def go_on(self, gate, id="1"):
        while True:
            now = self.status(id)
            if now["state"] == "finished" or now["phase"] == "verify":
                break
            if now["state"] == "waiting":
                if now["gate"] == gate:
                    return
                if self.prefix:
                    self.approve(id=id)
                else:
                    self.approve_gate(id=str(id))
            if self.prefix:
                self.porch("run", id)
            else:
                self.run(str(id))
        assert gate is None, f"{gate} was never asked"

    def status(self, id="1"):
        if self.prefix:
            return self.porch("status", id, "--json").json()
        return self.view(lambda workspace: status_json(projects.standing(workspace, str(id))))

    def next(self, id="1"):
        if self.prefix:
            return self.porch("next", id).json()
        answer = self.act(next_tasks, str(id))
        assert answer.outcome != "error", answer.error
        return answer.as_json()

    def where(self, id="1"):
        now = self.status(id)
        return now["phase"], now["state"]

    def worktree(self, id="1"):
        return Path(self.status(id)["worktree"] or self.root)

    def record_path(self, id="1"):
        return next(self.worktree(id).glob(f"codev/projects/{id}-*/status.yaml"))

    def record(self, id="1"):
        return YAML(typ="safe").load(self.record_path(id))

    def edit_record(self, change, id="1"):
        path = self.record_path(id)
        record = YAML(typ="safe").load(path)
        change(record)
        YAML().dump(record, path.with_suffix(".new"))
        path.with_suffix(".new").replace(path)

    def document(self, folder, id="1"):
        project = self.record_path(id).parent
        return project.parents[1] / folder / f"{project.name}.md"

    def subjects(self, id="1"):
        return self.git(
            "log", "--reverse", "--format=%s", "main..HEAD", cwd=self.worktree(id)
        ).splitlines()


def find_and_run(caller, workspace, target, options):
    """The two actions that `porch run` takes, as one."""
    standing = run.find_or_start(caller, workspace, target, options)
    return run.run(caller, workspace, standing.id, options)


def _ended(standing, state):
    if state:
        assert standing.state == state, standing.reason
    else:
        assert standing.state not in ("blocked", "abandoned"), standing.reason
    return standing


def _in_process(arguments, stdin):
    out, err = io.StringIO(), io.StringIO()
    saved_stdin = sys.stdin
    handlers = {
        number: signal.getsignal(number)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    }
    sys.stdin = io.TextIOWrapper(io.BytesIO(stdin.encode()))
    try:
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            status = run_command(arguments)
    finally:
        sys.stdin = saved_stdin
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return Ran(status, out.getvalue(), err.getvalue())
