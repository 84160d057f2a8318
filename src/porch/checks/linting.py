"""Runs linters and type checkers, which hold against a change only what it brought."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from porch.checks import findings, symptoms
from porch.checks.baseline import Baseline
from porch.checks.commands import Script
from porch.checks.shell import CommandResult, Shell
from porch.errors import PorchError, first_few
from porch.evidence.digests import ContentDigests
from porch.status.model import Outcome
from porch.toolchains.base import CONFIGURED, Command, shell_path

PROBE_SECONDS = 300
# A command line has a limit, and for a larger change all files will do as well.
MAX_ARGUMENT_CHARACTERS = 60_000
MAX_NAMED_FINDINGS = 30
MAX_OLD_LINES = 5
_NOT_INSTALLED = "the project does not install its tool"


class Verdict(NamedTuple):
    outcome: Outcome
    detail: str = ""
    output: str = ""
    """The part of what it printed that shows why."""
    missing_tool: bool = False
    seconds: float | None = None


class Linters:
    """Judges one state of a project's content."""

    def __init__(
        self,
        content: ContentDigests,
        shell: Shell,
        baseline: Baseline,
        build: Script,
        undo_edits: Callable[[], None],
    ) -> None:
        self._content = content
        self._shell = shell
        self._baseline = baseline
        self._build = build
        self._undo_edits = undo_edits
        self._seconds = 0.0
        self.log = ""
        """All that the commands printed in the project's checkout."""

    def judge(self, script: Script) -> Verdict:
        verdict = self._judge_each(script)
        return verdict._replace(seconds=round(self._seconds, 1))

    def _judge_each(self, script: Script) -> Verdict:
        """Run each command, so that what the base fails of one cannot hide the next one's."""
        verdicts = []
        for command in script.commands:
            verdict = self._judge(command, script.timeout)
            if verdict.detail and len(script.commands) > 1:
                verdict = verdict._replace(detail=f"`{command.from_the_top}`: {verdict.detail}")
            if verdict.outcome == "failed":
                return verdict
            verdicts.append(verdict)
        outcomes = {verdict.outcome for verdict in verdicts}
        detail = "; ".join(verdict.detail for verdict in verdicts if verdict.detail)
        output = "\n".join(verdict.output for verdict in verdicts if verdict.output)
        for outcome in ("not proven", "passed"):
            if outcome in outcomes:
                return Verdict(outcome, detail, output)
        return Verdict("not applicable", detail)

    def _judge(self, command: Command, timeout: float) -> Verdict:
        if command.probe:
            probed = self._shell.run(command.probe, timeout=PROBE_SECONDS, cwd=command.folder)
            if probed.status != 0:
                return Verdict("not applicable", _NOT_INSTALLED)
        ran = Script([self._given_files(command, self._files)], timeout).run(self._shell)
        self.log += ran.output
        self._seconds += ran.seconds
        self._undo_edits()
        if ran.status == 0:
            return Verdict("passed")

        on_base = self._baseline.compare(self._afresh(command, timeout, self._base_files), ran)
        if on_base is None:
            return Verdict("not proven", "it fails, and the base could not be set up to compare")
        if all(symptoms.lacks_program(command.text, result) for result in (ran, on_base)):
            if command.source == CONFIGURED:
                return Verdict("failed", "a tool that it needs is not installed", ran.tail, True)
            return Verdict("not applicable", _NOT_INSTALLED)

        verdict = self._against_base(command, ran, on_base)
        if verdict.outcome == "failed" and not self._is_surely_about_the_change(command, ran):
            return self._in_clean_checkout(command, timeout, ran, on_base)
        return verdict

    def _against_base(
        self, command: Command, ran: CommandResult, on_base: CommandResult
    ) -> Verdict:
        if on_base.status == 0:
            detail = f"exit status {ran.status}"
            if ran.status is None:
                detail = "timed out"
            return Verdict("failed", detail, ran.tail)
        new = []
        if ran.is_whole and on_base.is_whole:
            now = findings.read(ran, command.folder, self._files)
            before = findings.read(on_base, command.folder, self._base_files)
            new = findings.brought_by_change(now, before, self._changed)
        if not new:
            ending = "\n".join(ran.tail.split("\n")[-MAX_OLD_LINES:])
            detail = "it fails on the base as well, without this change"
            return Verdict("not proven", detail, ending)
        lines = [finding.text for finding in new[:MAX_NAMED_FINDINGS]]
        detail = f"the change adds {len(new)} to what it finds on the base; mend only those"
        return Verdict("failed", detail, "\n".join(lines))

    def _is_surely_about_the_change(self, command: Command, ran: CommandResult) -> bool:
        """It may be about porch's own files, what a build has left, or the lack of a build."""
        if self._builds_for(command) or self._own_files_in(ran):
            return False
        return any(Path(path).name in ran.output for path in self._changed)

    def _in_clean_checkout(
        self, command: Command, timeout: float, ran: CommandResult, on_base: CommandResult
    ) -> Verdict:
        """Judge the change where nothing but the change differs from the run on the base."""
        try:
            with self._baseline.checkout(with_change=True) as checkout:
                clean = self._afresh(command, timeout, self._files).run(checkout)
        except PorchError:
            return self._against_base(command, ran, on_base)
        if clean.status != 0:
            return self._against_base(command, clean, on_base)
        own_files = self._own_files_in(ran)
        if not own_files:
            return Verdict("passed", "in a clean checkout of the change")
        detail = f"the code passes, but it objects to porch's own files ({first_few(own_files)})"
        return Verdict("not proven", f"{detail}; have it ignore codev/")

    def _afresh(self, command: Command, timeout: float, files: set[str]) -> Script:
        """Return what runs the linter in a new checkout that has these files."""
        linter = Script([self._given_files(command, files)], timeout)
        builds = self._builds_for(command)
        if not builds:
            return linter
        return Script(builds, self._build.timeout).then(linter)

    def _builds_for(self, command: Command) -> Sequence[Command]:
        if not command.needs_build:
            return []
        if command.source == CONFIGURED:
            return self._build.commands
        sources = (CONFIGURED, Path(command.source).name)
        return [build for build in self._build.commands if Path(build.source).name in sources]

    def _given_files(self, command: Command, existing: set[str]) -> Command:
        if not command.takes_files:
            return command
        arguments = " ".join(shell_path(path) for path in self._changed if path in existing)
        if len(arguments) > MAX_ARGUMENT_CHARACTERS:
            return command._replace(text=command.text.replace("--files", "--all-files"))
        return command._replace(text=f"{command.text} {arguments}")

    def _own_files_in(self, ran: CommandResult) -> list[str]:
        """Return those of the project's records and documents that the output names."""
        content = self._content
        own = [content.directory, content.status.thread or "codev/state/"]
        own += [file.path for file in content.files if not content.is_code(file.path)]
        return [path for path in own if path in ran.output]

    @cached_property
    def _changed(self) -> list[str]:
        return [file.path for file in self._content.files if self._content.is_code(file.path)]

    @cached_property
    def _files(self) -> set[str]:
        return self._code_in(self._content.snapshot)

    @cached_property
    def _base_files(self) -> set[str]:
        return self._code_in(self._content.fork)

    def _code_in(self, tree: str) -> set[str]:
        paths = self._content.git.fields("ls-tree", "-r", "-z", "--name-only", tree)
        return set(filter(self._content.is_code, paths))
