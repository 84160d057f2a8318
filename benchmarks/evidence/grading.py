"""Takes one change through porch to its gate, and reads the risk that porch gave it."""

import json
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ruamel.yaml import YAML
from workspace import Workspace

AGENT = Path(__file__).resolve().with_name("agent.sh")
RISKS = ("low", "medium", "high")


@dataclass
class Grade:
    risk: str | None = None
    """None if the project has no grade. `problem` then says why."""
    problem: str = ""
    concerns: list[str] = field(default_factory=list)
    proof_seconds: float | None = None
    suite_seconds: float | None = None

    def __str__(self) -> str:
        if self.risk is None:
            return f"NOT GRADED: {self.problem}"
        return f"{self.risk:6} {', '.join(self.concerns)}"


def grade(space: Workspace, change: Callable[[Path], None], tests: str | None = None) -> Grade:
    """Grade what `change` does to the workspace's files.

    With a `tests` command, there is no set-up or build. Without one, porch detects all three.
    """
    porch = shutil.which("porch")
    if porch is None:
        raise SystemExit("porch is not on the PATH")
    porch = str(Path(porch).absolute())
    patch = space.folder / "change.patch"
    _commit_base(space, patch, tests)
    _save_change(space, change, patch)
    try:
        run = space.run(porch, "run", "1", "--protocol", "air", "--task", "Improve the project")
    except subprocess.TimeoutExpired:
        return Grade(problem="porch run timed out")
    (space.folder / "run.log").write_text(run.stdout + run.stderr)
    if run.returncode != 0:
        return Grade(problem=f"no gate: {_last_line(run)}")
    status = json.loads(space.run(porch, "status", "1", "--json", check=True).stdout)
    if status["state"] != "waiting":
        return Grade(problem=f"no gate: the project is {status['state']}")
    show = space.run(porch, "show", "1", "--json")
    if show.returncode != 0:
        return Grade(problem=f"at its gate, but show failed: {_last_line(show)}")
    return _read_grade(json.loads(show.stdout), Path(status["worktree"]))


def _commit_base(space: Workspace, patch: Path, tests: str | None) -> None:
    # Skipping a check would itself make the risk high.
    checks = {name: {"command": "true"} for name in ("lint", "types")}
    if tests:
        checks["build"] = {"command": "true"}
        checks["tests"] = {"command": tests}
    config = {
        "harness": {"scripted": {"command": ["sh", str(AGENT), str(patch)]}},
        "shell": {"builderHarness": "scripted"},
        "porch": {"consultation": {"models": ["scripted"]}, "checks": checks},
    }
    if tests:
        config["worktree"] = {"postSpawn": ["true"]}
    if (space.repo / "node_modules").exists():
        config["worktree"] = {"symlinks": ["node_modules"], "postSpawn": ["true"]}
    (space.repo / ".codev").mkdir()
    (space.repo / ".codev/config.json").write_text(json.dumps(config, indent=2))
    space.run("git", "init", check=True)
    (space.repo / ".git/info/exclude").write_text("/node_modules\n")
    space.run("git", "add", "--force", "--", ".", ":!node_modules", check=True)
    space.run("git", "commit", "-m", "Base", check=True)


def _save_change(space: Workspace, change: Callable[[Path], None], patch: Path) -> None:
    change(space.repo)
    space.run("git", "add", "--all", check=True)
    space.run("git", "diff", "--cached", "--binary", f"--output={patch}", check=True)
    space.run("git", "reset", "--hard", check=True)


def _read_grade(shown: dict, worktree: Path) -> Grade:
    if shown.get("risk") not in RISKS:
        return Grade(problem="at its gate, but show gave no risk")
    record = YAML(typ="safe").load(next(worktree.glob("codev/projects/*/status.yaml")))
    proof_seconds = None
    if "proofs" in record:
        proof_seconds = record["proofs"].get("seconds", 0)
    concerns = {f"{concern['kind']} ({concern['level']})" for concern in shown["concerns"]}
    return Grade(
        risk=shown["risk"],
        concerns=sorted(concerns),
        proof_seconds=proof_seconds,
        suite_seconds=record["checks"]["implement"]["tests"].get("seconds"),
    )


def _last_line(result: subprocess.CompletedProcess[str]) -> str:
    output = result.stderr.strip() or result.stdout.strip()
    return output.rpartition("\n")[2]
