"""Makes a world: a repository with its projects, its remote and a second clone."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from benchmarks.simulation.steps import APP, BASE, LIBRARY, ORIGIN, SECOND_CLONE, Dice, Project

_HERE = Path(__file__).parent
FUNCTIONS = _HERE / "functions.sh"

# Some ids begin with another, and some end with another.
_IDS = ["42", "42-followup", "4", "142", "7", "7-b", "fix-7", "9"]
_CONTESTED_FILES = {None: 4, "shared.txt": 2, "left.txt": 2, "right.txt": 2}

_TESTS = """\
if [ -e broken.txt ]; then echo "broken.txt is there"; exit 1; fi
if [ -e left.txt ] && [ -e right.txt ]; then echo "left.txt and right.txt are there"; exit 1; fi
"""

_GIT_SETTINGS = f"""\
[user]
name = Human
email = human@example.invalid
[init]
defaultBranch = {BASE}
[protocol "file"]
allow = always
[gc]
auto = 0
[maintenance]
auto = false
"""


@dataclass(frozen=True)
class Plan:
    """All that a seed decides about a world before its first step."""

    seed: str
    length: int
    projects: tuple[Project, ...]
    has_remote: bool
    has_submodule: bool
    tests_leave_a_file: bool
    home_branch: str
    """The branch that the user works on. If it is not the base, that is checked out nowhere."""

    def __str__(self) -> str:
        features = {
            "a remote": self.has_remote,
            "a submodule": self.has_submodule,
            "tests that leave a file": self.tests_leave_a_file,
        }
        present = [name for name, is_present in features.items() if is_present]
        return ", ".join([f"the user is on {self.home_branch}", *present])


def plan_world(seed: int, number: int) -> Plan:
    world_seed = f"{seed}/{number}"
    dice = Dice(world_seed, "plan")
    projects: list[Project] = []
    for id in _IDS[:2] + dice.sample(_IDS[2:], k=len(_IDS) - 2):
        parent = None
        if projects and dice.chance(0.2):
            parent = projects[-1]
        protocol = dice.pick({"air": 6, "pir": 1})
        projects.append(Project(id, protocol, dice.pick(_CONTESTED_FILES), parent))
    return Plan(
        seed=world_seed,
        length=dice.randint(60, 150),
        projects=tuple(projects),
        has_remote=dice.chance(0.75),
        has_submodule=dice.chance(0.2),
        tests_leave_a_file=dice.chance(0.3),
        home_branch=dice.pick({BASE: 5, "desk": 1}),
    )


class World:
    def __init__(self, plan: Plan, folder: Path) -> None:
        self.plan = plan
        self.top = folder / "world"
        """Holds all that the judge searches."""
        self.scratch = folder / "scratch"
        """Holds temporary files, and those by which the simulation steers porch and the agent."""
        home = self.top / "home"
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "TMPDIR": str(self.scratch),
            "LANG": "C.UTF-8",
            "WORLD": str(self.top),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CEILING_DIRECTORIES": str(self.top),
            "GIT_EDITOR": "true",
            # The judge reads branches from their files.
            "GIT_DEFAULT_REF_FORMAT": "files",
        }
        self.scratch.mkdir(parents=True)
        self._make_home(home)
        self._make_repositories()

    def shell(self, place: str, script: str) -> subprocess.CompletedProcess:
        """Run a person's script in a folder of the world. It fails if there is no such folder."""
        return subprocess.run(
            ["sh", "-c", f'. "$0"; cd {place} || exit; {script}', FUNCTIONS],
            cwd=self.top,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )

    def _make_home(self, home: Path) -> None:
        # The agent is named here, so that no state of a checkout makes porch look for a real one.
        settings = {
            "harness": {"scripted": {"command": ["sh", str(_HERE / "agent.sh")]}},
            "shell": {"builderHarness": "scripted"},
            "porch": {"consultation": {"models": ["scripted"]}},
        }
        (home / ".codev").mkdir(parents=True)
        (home / ".codev/config.json").write_text(json.dumps(settings))
        (home / ".gitconfig").write_text(_GIT_SETTINGS)

    def _make_repositories(self) -> None:
        self._write_first_files()
        self._set_up(APP, "git init -q --template=")
        if self.plan.has_submodule:
            self._set_up(".", "git init -q --template= lib; cd lib; save lib.txt first")
            self._set_up(".", f"git clone -q --template= --bare lib {LIBRARY}; rm -rf lib")
            self._set_up(APP, f'git submodule -q add "$WORLD/{LIBRARY}" lib')
        self._set_up(APP, "git add -A; git commit -qm Begin")
        if self.plan.has_remote:
            self._set_up(".", f"git init -q --template= --bare {ORIGIN}")
            self._set_up(APP, f'git remote add origin "$WORLD/{ORIGIN}"; git push -qu origin HEAD')
            self._set_up(".", f"git clone -q --template= {ORIGIN} {SECOND_CLONE}")
        if self.plan.home_branch != BASE:
            self._set_up(APP, f"git switch -qc {self.plan.home_branch}")

    def _write_first_files(self) -> None:
        tests = _TESTS
        if self.plan.tests_leave_a_file:
            tests += "echo passed > report.txt\n"
        settings = {
            "porch": {"checks": {"tests": {"command": "sh check.sh"}}},
            "worktree": {"symlinks": [".env"]},
        }
        files = {
            ".codev/config.json": json.dumps(settings),
            ".gitignore": ".env\n*.local\n",
            ".env": "@0.1@\n",
            "check.sh": tests,
            "notes.txt": "@0.2@\n",
            "shared.txt": "@0.3@\n",
        }
        (self.top / APP / ".codev").mkdir(parents=True)
        for name, text in files.items():
            (self.top / APP / name).write_text(text)

    def _set_up(self, place: str, script: str) -> None:
        result = self.shell(place, f"set -e; {script}")
        if result.returncode:
            raise RuntimeError(f"`{script}` failed: {result.stderr.decode()}")
