"""Building a harness's image, and using its CLI in a container."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from porch import process
from porch.actions.caller import Caller, action
from porch.agents.containers import ContainedHarness
from porch.sandbox import running


class BuiltImage(NamedTuple):
    name: str
    cli_version: str


@action("container build")
def build_image(
    caller: Caller, directory: Path, harness: str, tell: Callable[[str], None], *, update: bool
) -> BuiltImage:
    """With `update`, fetch the CLI again, and rebuild its layer alone."""
    image = ContainedHarness(directory, harness).image()
    running.sweep()
    return BuiltImage(image.name, image.make(tell, update=update))


@action("container run")
def run_in_container(caller: Caller, directory: Path, harness: str, arguments: list[str]) -> int:
    """Lend the terminal to the CLI, and return its exit status."""
    contained = ContainedHarness(directory, harness)
    with contained.request(arguments) as request, contained.sandbox().enter(request) as (argv, env):
        return process.interact(argv, cwd=contained.root, env=env)


@action("container stop")
def stop_containers(caller: Caller, directory: Path, harness: str) -> int:
    """End the harness's running containers, and return how many there were."""
    commands = running.removal_commands(ContainedHarness(directory, harness).agent.name)
    running.stop(commands)
    return len(commands)
