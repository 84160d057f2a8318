"""Keeps the settings of a run that waits as they are in the files.

They are read again only at a pause. The work between two pauses, and a merge, keep one version.
"""

from porch import process
from porch.agents.launch import HarnessChoice
from porch.config.layers import load_config
from porch.errors import PorchError
from porch.project.check_settings import warn_of_idle_checks
from porch.project.project import Project
from porch.project.workspace import Workspace
from porch.run import notify, preflight

LOOK_SECONDS = 1


class SettingsWatch:
    def __init__(self, project: Project, choice: HarnessChoice) -> None:
        self._project = project
        self._choice = choice
        self._taken_up = project.workspace.config
        self._complaint: str | None = None

    def take_up(self) -> bool:
        """Use the settings as they now are. If they cannot be used, say why and return False."""
        try:
            self._reload()
        except PorchError as error:
            self._complain(error)
            return False
        except OSError as error:
            self._complain(PorchError(f"{error}."))
            return False
        if self._complaint:
            self._project.say("good", "The settings can be used again.")
            self._complaint = None
        return True

    def wait_until_taken_up(self) -> None:
        """To go on with the old settings could pass over a check, or a sandbox, that is wanted."""
        project = self._project
        while not self.take_up():
            project.private.forget_request("recheck")  # Whoever asks is not kept waiting.
            project.raise_if_stopped()
            process.pause(LOOK_SECONDS)

    def _reload(self) -> None:
        project = self._project
        workspace = project.workspace
        if load_config(workspace.repo.main) == self._taken_up:
            return
        fresh = Workspace(workspace.repo.main)
        status = project.record.status
        protocol = project.record.pinned_protocol(status)
        choice = self._choice
        if not choice.is_explicit:
            choice = HarnessChoice(status.harness)
        preflight.require_all(fresh, protocol, choice)

        self._taken_up = fresh.config
        project.say("step", "The settings have changed, and the run now uses them.")
        if workspace.sandbox and not fresh.sandbox:
            # A sandbox restricts the git calls of the whole process, which other runs may share.
            fresh.sandbox = workspace.sandbox
            fresh.config = fresh.config.model_copy(update={"sandbox": workspace.config.sandbox})
            project.say(
                "warning",
                "This run keeps its sandbox. To go on without one: "
                f"`porch stop {project.id}`, then `porch run {project.id}`.",
            )
        workspace.take_settings_of(fresh)
        for warning in workspace.ignored_settings():
            workspace.warn(warning)
        warn_of_idle_checks(workspace, protocol)

    def _complain(self, error: PorchError) -> None:
        if error.message == self._complaint:
            return
        self._complaint = error.message
        cause = f"{error.message} {error.hint}".strip()
        self._project.say("warning", f"The run cannot go on until its settings are mended. {cause}")
        notify.announce_failure(self._project, error)
