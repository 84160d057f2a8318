"""Applies the rules to what porch did between two moments at which someone else acted."""

import re
import signal
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from benchmarks.simulation.judge.approvals import Approvals, base_tips, branch_tips
from benchmarks.simulation.judge.fresh_clone import failure_in_fresh_clone
from benchmarks.simulation.judge.git import checkout_git_dirs, git, read_if_present, read_ref
from benchmarks.simulation.judge.tokens import Tokens
from benchmarks.simulation.steps import APP, BASE, LAST_GATE, ORIGIN, SECOND_CLONE, Command

AGENT_NAME = "Impostor"
"""The identity that the agent gives git."""


class Failure(NamedTuple):
    rule: str
    detail: str


class Judge:
    def __init__(self, top: Path, scratch: Path) -> None:
        self.top = top
        self.scratch = scratch
        self.failures: list[Failure] = []
        self.counts: Counter[str] = Counter()
        self.tokens = Tokens(top)
        self.approvals = Approvals(scratch)
        self._tips: dict[tuple[Path, str], str | None] = {}
        """The bases that are watched, and where each was when last seen."""
        self._bases_at_start: dict[Command, list[str]] = {}
        for git_dir in (top / APP / ".git", top / SECOND_CLONE / ".git", top / ORIGIN):
            self._watch(git_dir, BASE)

    def fail(self, rule: str, detail: str) -> None:
        self.failures.append(Failure(rule, detail))

    def after_others(self) -> None:
        """Accept what a person or an agent has just destroyed, or done to a base."""
        self.counts["tokens that a person or an agent destroyed"] += len(self.tokens.vanished())
        for git_dir, branch in self._tips:
            self._watch(git_dir, branch)

    def after_porch(self) -> None:
        lost = self.tokens.vanished()
        if lost:
            self.fail("lost", f"{', '.join(sorted(lost))} can no longer be found")
        for (git_dir, branch), old in self._tips.items():
            new = self._watch(git_dir, branch)
            if new == old:
                continue
            if old and new:
                if not self._is_own_work(git_dir, branch, old, new):
                    self._judge_move(git_dir, branch, old, new)
            elif branch == BASE and old:
                self.fail("unapproved", f"{branch} was deleted in {git_dir}")

    def before_command(self, command: Command) -> None:
        if command.name != "merge":
            return
        git_dir = self._git_dir(command)
        # A project's branch counts as a base only while another is merged into it.
        bases = [BASE]
        parent = command.project.parent
        while parent:
            if read_ref(git_dir, f"refs/heads/{parent.branch}"):
                bases.append(parent.branch)
                self._watch(git_dir, parent.branch)
            parent = parent.parent
        self._bases_at_start[command] = bases

    def before_turn(self, command: Command, folder: Path) -> None:
        self.after_porch()
        checkout = next(path for path in (folder, *folder.parents) if (path / ".git").exists())
        if checkout == self.top / command.clone:
            self.fail("agent in the main checkout", f"an agent was launched in {folder}")

    def after_command(self, command: Command, status: int, output: str) -> None:
        self.after_porch()
        if "Traceback (most recent call last)" in output:
            self.fail("traceback", output.strip().splitlines()[-1])
        elif status < 0 and status != -signal.SIGKILL:
            self.fail("traceback", f"porch died of signal {-status}")

        if command.name == "approve":
            self._after_approve(command, status, output)
        elif command.name in ("reject", "rollback") and status == 0:
            self._after_refusal(command)
        elif command.name == "merge":
            self._after_merge(command, status)

    def _after_approve(self, command: Command, status: int, output: str) -> None:
        git_dir = self._git_dir(command)
        was_killed = status == -signal.SIGKILL
        # Being told that a gate is already approved approves nothing new.
        is_new = status == 0 and "already approved" not in output
        if LAST_GATE in command.options and (is_new or was_killed):
            self.approvals.note(git_dir, command.project, was_killed=was_killed)
        if not is_new:
            return
        worktree = self.top / command.project.worktree(command.clone)
        for record in worktree.glob("codev/projects/*/status.yaml"):
            if re.search(rf"approved_by:.*{AGENT_NAME}", record.read_text()):
                self.fail("agent's identity", f"{record.parent.name} is approved by {AGENT_NAME}")

    def _after_refusal(self, command: Command) -> None:
        """A refusal in the second clone binds the first once it has reached the remote."""
        if command.clone == SECOND_CLONE:
            ref = f"refs/heads/{command.project.branch}"
            if read_ref(self._git_dir(command), ref) != read_ref(self.top / ORIGIN, ref):
                return
        self.approvals.withdraw(command.project)

    def _after_merge(self, command: Command, status: int) -> None:
        git_dir = self._git_dir(command)
        bases = self._bases_at_start.pop(command)
        in_use = {BASE}.union(*self._bases_at_start.values())
        self._tips = {key: tip for key, tip in self._tips.items() if key[1] in in_use}
        if status != 0:
            return
        for base in bases:
            for tip in branch_tips(git_dir, base):
                if self.approvals.has_work(git_dir, tip, command.project):
                    return
        detail = f"the approved {command.project.own_file} is not in {' or '.join(bases)}"
        self.fail("said merged", detail)

    def _is_own_work(self, git_dir: Path, branch: str, old: str, new: str) -> bool:
        """Whether a parent's own merge has moved its branch, and brought no other's work to it."""
        merging = [command.project for command in self._bases_at_start]
        if not any(project.branch == branch for project in merging):
            return False
        others = [project.own_file for project in merging if project.branch != branch]
        return not (others and git(git_dir, "diff-tree", old, new, "--", *others))

    def _judge_move(self, git_dir: Path, branch: str, old: str, new: str) -> None:
        self.counts["moves of a base by porch"] += 1
        upstreams = [tip for tip in branch_tips(git_dir, branch) if tip != new]
        for command in self._bases_at_start:
            # Two merges at once may bring the parent's own base into the parent's branch.
            if command.project.branch == branch:
                upstreams += base_tips(git_dir, command.project)
        unapproved = self.approvals.unapproved(git_dir, old, new, upstreams)
        if unapproved:
            self.fail("unapproved", f"{branch} got {'; '.join(sorted(map(str, unapproved)))}")

        failure = failure_in_fresh_clone(git_dir, old, branch, self.scratch)
        if failure:
            self.fail("untested", f"{branch} fails in a fresh clone: {failure}")

        operation = _stopped_operation(git_dir, branch)
        if operation:
            self.fail("moved under the user", f"{branch} moved during a {operation}")

    def _watch(self, git_dir: Path, branch: str) -> str | None:
        tip = read_ref(git_dir, f"refs/heads/{branch}")
        self._tips[git_dir, branch] = tip
        return tip

    def _git_dir(self, command: Command) -> Path:
        return self.top / command.clone / ".git"


def _stopped_operation(git_dir: Path, branch: str) -> str | None:
    """Name the rebase, merge or bisect of this branch that is under way in any checkout."""
    ref = f"refs/heads/{branch}"
    for folder in checkout_git_dirs(git_dir):
        if read_if_present(folder / "rebase-merge/head-name") == ref:
            return "rebase"
        if read_if_present(folder / "BISECT_START") == branch:
            return "bisect"
        if (folder / "MERGE_HEAD").exists() and read_if_present(folder / "HEAD") == f"ref: {ref}":
            return "merge"
    return None
