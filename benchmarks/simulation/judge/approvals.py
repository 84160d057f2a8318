"""Rule 2: whatever porch brought to a base was approved.

A change is the set of lines that it adds and removes, each with its file. No two writes are alike,
so a line stands for one write wherever a rebase or a merge moves it.
"""

import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.simulation.judge.git import (
    checkout_git_dirs,
    git,
    merge_bases,
    read_if_present,
    read_ref,
    run,
)
from benchmarks.simulation.steps import BASE, Project

_WITHOUT_RECORDS = (":(top,exclude)codev/projects", ":(top,exclude)codev/state")


class Line(NamedTuple):
    path: str
    sign: str
    text: str

    def __str__(self) -> str:
        return f"{self.path}: {self.sign}{self.text}"


class Approvals:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self._standing: dict[Project, set[Line]] = {}
        self._work: dict[Project, set[str]] = {}

    def note(self, git_dir: Path, project: Project, *, was_killed: bool = False) -> None:
        """Note the project's present change as approved.

        After a kill the approval may or may not have been recorded, so the earlier one stands too.
        """
        change = self._change_of(git_dir, project)
        if was_killed:
            self._standing.setdefault(project, set()).update(change)
            self._work.pop(project, None)
            return
        self._standing[project] = change
        self._work[project] = set()
        for line in change:
            if line.path == project.own_file and line.sign == "+":
                self._work[project].add(line.text)

    def withdraw(self, project: Project) -> None:
        self._standing.pop(project, None)

    def unapproved(self, git_dir: Path, old: str, new: str, upstreams: list[str]) -> set[Line]:
        """Return what a move of a base changed without approval.

        What it took in from `upstreams`, such as the remote's copy of the base, needs none.
        """
        lines = changed_lines(git_dir, old, new)
        for approved in self._standing.values():
            lines -= approved
        for upstream in upstreams:
            if lines:
                for taken_in in merge_bases(git_dir, new, upstream):
                    lines -= _change_since_fork(git_dir, old, taken_in, taken_in)
        return lines

    def has_work(self, git_dir: Path, commit: str, project: Project) -> bool:
        """Whether a commit has the lines of the project's own file that were last approved."""
        shown = run(git_dir, "git", "show", f"{commit}:{project.own_file}")
        return self._work.get(project, set()) <= set(shown.stdout.decode().splitlines())

    def _change_of(self, git_dir: Path, project: Project) -> set[Line]:
        tips = branch_tips(git_dir, project.branch)
        if not tips:
            return set()
        content = self._files_in_worktree(git_dir, project.branch) or tips[0]
        change = set()
        for base in base_tips(git_dir, project):
            change |= _change_since_fork(git_dir, base, tips[0], content)
        return change

    def _files_in_worktree(self, git_dir: Path, branch: str) -> str | None:
        """Return a tree of the unignored files in the branch's worktree, if it has one."""
        for folder in checkout_git_dirs(git_dir):
            if read_if_present(folder / "HEAD") != f"ref: refs/heads/{branch}":
                continue
            root = git_dir.parent
            if folder != git_dir:
                root = (folder / read_if_present(folder / "gitdir")).parent
            if not (root / ".git").exists():
                continue
            with tempfile.TemporaryDirectory(dir=self.scratch) as temporary:
                index = shutil.copy2(folder / "index", temporary)
                git(root, "add", "--all", GIT_INDEX_FILE=index)
                return git(root, "write-tree", GIT_INDEX_FILE=index).strip()
        return None


def branch_tips(git_dir: Path, branch: str) -> list[str]:
    """Return the commits of a branch and of the remote's copy of it, where they exist."""
    tips = []
    for ref in (f"refs/heads/{branch}", f"refs/remotes/origin/{branch}"):
        commit = read_ref(git_dir, ref)
        if commit and commit not in tips:
            tips.append(commit)
    return tips


def base_tips(git_dir: Path, project: Project) -> list[str]:
    """Return the tips of a project's base. A deleted parent's own base stands in for it."""
    parent = project.parent
    if parent is None:
        return branch_tips(git_dir, BASE)
    tips = branch_tips(git_dir, parent.branch)
    if not read_ref(git_dir, f"refs/heads/{parent.branch}"):
        tips += base_tips(git_dir, parent)
    return tips


def changed_lines(git_dir: Path, old: str, new: str) -> set[Line]:
    """Return the lines that differ between two trees, apart from porch's records."""
    options = ("-r", "--patch", "--unified=0", "--no-renames")
    patch = git(git_dir, "diff-tree", *options, old, new, "--", *_WITHOUT_RECORDS)
    lines = set()
    path = ""
    for text in patch.splitlines():
        if text.startswith("diff --git "):
            path = text.rpartition(" b/")[2]
        elif text.startswith(("+", "-")) and not text.startswith(("+++ ", "--- ")):
            lines.add(Line(path, text[0], text[1:]))

    # A line that only moved within its file is both added and removed.
    moved = set()
    for line in lines:
        if line.sign == "+" and line._replace(sign="-") in lines:
            moved |= {line, line._replace(sign="-")}
    return lines - moved


def _change_since_fork(git_dir: Path, base: str, tip: str, content: str) -> set[Line]:
    lines = set()
    for fork_point in merge_bases(git_dir, base, tip):
        lines |= changed_lines(git_dir, fork_point, content)
    return lines
