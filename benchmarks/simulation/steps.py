"""Steps as plain data, so that any selection of a world's steps can be played again."""

import random
from dataclasses import dataclass

BASE = "main"
LAST_GATE = "pr"

# Folders at the top of a world.
APP = "app"
SECOND_CLONE = "second"
ORIGIN = "origin.git"
LIBRARY = "lib.git"


class Dice(random.Random):
    """The chances of one step or turn, and the tokens that it writes."""

    def __init__(self, seed: str, name: str) -> None:
        super().__init__(f"{seed}/{name}")
        self.name = name
        self.tokens_made = 0

    def token(self) -> str:
        """Return a text that nothing else in the world writes. It names the step that wrote it."""
        self.tokens_made += 1
        return f"@{self.name}.{self.tokens_made}@"

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, weights: dict):
        """Return one of the keys, each as often as its weight says."""
        return self.choices(list(weights), list(weights.values()))[0]


@dataclass(frozen=True)
class Project:
    id: str
    protocol: str = "air"
    contested_file: str | None = None
    """A file by which its work conflicts with other work, or fails the tests together with it."""
    parent: "Project | None" = None
    """The project on whose branch it is stacked."""

    @property
    def branch(self) -> str:
        return f"builder/{self.protocol}-{self.id}"

    @property
    def base(self) -> str:
        if self.parent:
            return self.parent.branch
        return BASE

    @property
    def own_file(self) -> str:
        """The file that only this project's builder writes."""
        return f"work-{self.id}.txt"

    def worktree(self, clone: str = APP) -> str:
        return f"{clone}/.builders/{self.protocol}-{self.id}"


@dataclass(frozen=True)
class Act:
    """Something that a person does with git or an editor."""

    kind: str
    place: str
    script: str

    def __str__(self) -> str:
        return f"(cd {self.place}; {self.script})"


@dataclass(frozen=True)
class Command:
    """A porch command, and what disturbs it."""

    name: str
    project: Project
    options: tuple[str, ...] = ()
    clone: str = APP
    stop_at: int | str | None = None
    """Where it is disturbed: before its change of this number, or as this role's turn begins."""
    meanwhile: "Act | Command | None" = None
    """What is done at that point. With nothing to do there, the command is killed."""

    @property
    def arguments(self) -> list[str]:
        return [self.name, self.project.id, *self.options]

    @property
    def kind(self) -> str:
        kind = self.name
        if "--abandon" in self.options:
            kind += " --abandon"
        if self.name == "merge" and isinstance(self.meanwhile, Command):
            kind += ", two at once"
        if self.clone == SECOND_CLONE:
            kind += ", in the second clone"
        return kind

    def __str__(self) -> str:
        text = f"(cd {self.clone}; porch {' '.join(self.arguments)})"
        if self.stop_at is None:
            return text
        point = f"before change {self.stop_at}"
        if isinstance(self.stop_at, str):
            point = f"in the {self.stop_at}'s turn"
        return f"{text}  # {point}: {self.meanwhile or 'SIGKILL'}"


Step = Act | Command
