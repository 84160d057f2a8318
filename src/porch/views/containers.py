"""The commands that `porch container` would run. None of these needs a container engine."""

from pathlib import Path

from porch.agents.containers import ContainedHarness
from porch.sandbox import running


def build_commands(directory: Path, harness: str, *, update: bool) -> str:
    return ContainedHarness(directory, harness).image().describe(update=update)


def run_command(directory: Path, harness: str, arguments: list[str]) -> list[str]:
    contained = ContainedHarness(directory, harness)
    with contained.request(arguments) as request:
        return contained.sandbox().preview(request)


def stop_commands(directory: Path, harness: str) -> list[list[str]]:
    return running.removal_commands(ContainedHarness(directory, harness).agent.name)
