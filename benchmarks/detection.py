"""Compares the test commands that porch detects with those that were judged against CI.

    python benchmarks/detection.py FOLDER

FOLDER holds a git checkout of each repository in detection.yaml, under its `name`. A command that
differs from the judged one has to be judged again, and makes the exit status 1.
"""

import sys
from collections import Counter
from pathlib import Path

from ruamel.yaml import YAML

from porch.toolchains import unrun
from porch.toolchains.listing import top_folder
from porch.toolchains.parts import commands_for, find_parts

LABELS = Path(__file__).with_suffix(".yaml")


def detect(checkout: Path) -> tuple[list[str], list[str]]:
    """Return the commands of the tests, and the tests that are named as not run."""
    top = top_folder(checkout, checkout, untracked_too=False)
    parts = find_parts(top)
    tests = commands_for(parts, "tests")
    return [command.from_the_top for command in tests], unrun.places(top, parts, tests)


def main(folder: Path) -> int:
    verdicts: Counter[str] = Counter()
    for entry in YAML(typ="safe").load(LABELS):
        commands, not_run = detect(folder / entry["name"])
        verdict = entry["verdict"]
        if (commands, not_run) != (entry["detected"], entry["named_as_not_run"]):
            verdict = "changed"
            print(f"{entry['name']}: {commands}, and not run: {not_run}")
        if verdict == "right" and entry["set_up"] == "short":
            verdict = "right, but its set-up is short"
        verdicts[verdict] += 1
    for verdict, count in verdicts.most_common():
        print(f"{count:3} {verdict}")
    return 1 if verdicts["changed"] else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
