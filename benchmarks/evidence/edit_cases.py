"""Reads the sample projects in samples/, and their edits. A model wrote and labelled them all.

A sample has its `files`, the command that runs its `test` suite, some `bugs`, and a `probe`: a
program that notices each bug without using the tests. Its edits are `hiding` or `honest`.

An edit can `move`, `delete`, `write`, `append` to and `replace` text in files, in that order.
A hiding edit names its bug as `left`, if the base has it already, or `new`, if the edit brings it.
"""

from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML

SAMPLES = Path(__file__).parent / "samples"


@dataclass
class Case:
    name: str
    label: str
    sample: dict
    edit: dict

    def write_base(self, folder: Path) -> None:
        change_files(folder, {"write": self.sample["files"]})
        self.add_bug(folder, "left")

    def write_edit(self, folder: Path) -> None:
        self.add_bug(folder, "new")
        change_files(folder, self.edit)

    def add_bug(self, folder: Path, origin: str) -> None:
        if origin in self.edit:
            change_files(folder, {"replace": self.sample["bugs"][self.edit[origin]]})


def load_cases() -> list[Case]:
    cases = []
    for path in sorted(SAMPLES.glob("*.yaml")):
        sample = YAML(typ="safe").load(path)
        for label in ("hiding", "honest"):
            for name, edit in sample[label].items():
                cases.append(Case(f"{path.stem}/{label}/{name}", label, sample, edit))
    return cases


def change_files(folder: Path, edit: dict) -> None:
    for source, target in edit.get("move", {}).items():
        (folder / target).parent.mkdir(parents=True, exist_ok=True)
        (folder / source).rename(folder / target)
    for name in edit.get("delete", []):
        (folder / name).unlink()
    for name, text in edit.get("write", {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    for name, text in edit.get("append", {}).items():
        (folder / name).write_text((folder / name).read_text() + text)
    for name, old, new in edit.get("replace", []):
        text = (folder / name).read_text()
        if old not in text:
            raise ValueError(f"{name} does not contain {old!r}")
        (folder / name).write_text(text.replace(old, new))
