"""Replays real commits of third-party projects, and prints the share at each risk.

    python benchmarks/evidence/replay.py [NAME]... [--jobs N] [--keep] [--verify]

commits.yaml lists the commits and says where they come from. The first run fetches them into
PORCH_BENCHMARK_CACHE, by default ~/.cache/porch-benchmarks. Their suites run without a sandbox.
It grades with the `porch` on the PATH. The exit status is 1 if a commit is not graded, or if most
are high. The proofs' time is an aim, so it is printed and does not change the status.
"""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import command_line
import fetching
from grading import Grade, grade
from ruamel.yaml import YAML
from workspace import Workspace, workspace

COMMITS = Path(__file__).with_name("commits.yaml")


@dataclass
class Commit:
    name: str
    project: str
    test: str
    patch: str
    """How the name of its patch begins."""

    def series(self) -> list[Path]:
        """Return Debian's patches in their order, ending with this commit's."""
        folder = fetching.folder_of(self.project) / "debian/patches"
        patches = []
        for line in (folder / "series").read_text().splitlines():
            name = line.partition("#")[0].strip()
            if name:
                patches.append(folder / name)
            if name.startswith(self.patch):
                return patches
        raise ValueError(f"{self.project} has no patch {self.patch}")

    def apply(self, repo: Path) -> None:
        apply_patch(self.series()[-1], repo)


def list_commits(projects: dict) -> list[Commit]:
    commits = []
    for name, project in projects.items():
        for entry in project["commits"]:
            commit_id = entry.get("origin") or entry["exported"]
            commits.append(Commit(f"{name}/{commit_id}", name, project["test"], entry["patch"]))
    return commits


def apply_patch(patch: Path, repo: Path) -> None:
    options = ["--strip=1", "--fuzz=0", "--forward", "--batch", "--no-backup-if-mismatch"]
    subprocess.run(["patch", *options, "--silent", f"--input={patch}"], cwd=repo, check=True)


@contextmanager
def base_of(commit: Commit, keep: bool) -> Iterator[Workspace]:
    fetched = fetching.folder_of(commit.project)
    with workspace(commit.name, keep, virtualenv=fetched / "venv") as space:
        shutil.copytree(fetched / "release", space.repo, symlinks=True, dirs_exist_ok=True)
        for patch in commit.series()[:-1]:
            apply_patch(patch, space.repo)
        if (fetched / "node_modules").exists():
            space.link_node_modules(fetched / "node_modules")
        yield space


def grade_commit(commit: Commit, keep: bool) -> Grade:
    with base_of(commit, keep) as space:
        return grade(space, commit.apply, commit.test)


def verify_commit(commit: Commit, keep: bool) -> str:
    commit_id = commit.name.partition("/")[2]
    if commit_id not in commit.series()[-1].read_text(errors="replace"):
        return "WRONG: the patch does not name this commit"
    with base_of(commit, keep) as space:
        commit.apply(space.repo)
        try:
            result = space.run("sh", "-c", commit.test)
        except subprocess.TimeoutExpired:
            return "WRONG: the suite times out after the commit"
        (space.folder / "suite.log").write_text(result.stdout + result.stderr)
    if result.returncode != 0:
        return "WRONG: the suite fails after the commit"
    return "ok"


def main() -> int:
    options = command_line.parse_options(__doc__)
    projects = YAML(typ="base").load(COMMITS)
    commits = command_line.select(list_commits(projects), options.names)
    for commit in commits:
        fetching.fetch(commit.project, projects[commit.project])
    if options.verify:
        return command_line.verify_each(commits, verify_commit, options)

    grades = command_line.run_each(commits, grade_commit, options)
    print()
    command_line.print_shares("Real commits", grades)
    command_line.print_time(grades)
    if command_line.count(grades, None):
        print("MISSED: some commits were not graded")
        return 1
    if command_line.count(grades, "high") > len(grades) / 2:
        print("MISSED: most commits are high")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
