"""Finds the job in which CI runs a folder's tests, for a detector to take hints from.

A hint is a name, such as that of an extra or a script, which the detector then looks for in the
project's own manifest. No command is taken from here.
"""

import re
from collections.abc import Iterator

from porch.toolchains import scripts
from porch.toolchains.folder import Folder

# In a job's name, or its workflow's: it tests something special, or in a special way.
_SPECIAL = r"""(?xi) (?<![a-z]) (
    docs? | lint\w* | release\w* | publish | deploy | nightly | bench\w* | perf\w* | fuzz\w* | e2e
    | integration | downstream | ecosystem | browser | examples? | min(imum|imal)? | old(est)?
    | lowest | pre | windows | wheels? | typ(es|ing|echeck) | mypy | codspeed
) (?![a-z])
"""


def testing(folder: Folder, runners: str, *, follow: bool = True) -> str:
    """Return the text of the plainest job that has one of these runners, or an empty text.

    With `follow`, that of the scripts and recipes which the job calls comes after its own.
    """
    found = []
    for name, job in _jobs(folder):
        if not folder.is_top and not scripts.names(job, folder.name):
            continue
        text = job
        if follow:
            text = scripts.expand(folder, job)
        if re.search(runners, text):
            is_special = re.search(_SPECIAL, name) is not None
            found.append((is_special, "test" not in name.lower(), text))
    if not found:
        return ""
    _, _, text = min(found, key=lambda candidate: candidate[:2])
    return text


def time_zone(folder: Folder) -> str:
    """Return `TZ=NAME `, to go before a command, if CI sets one zone for the tests of dates."""
    zones = set(re.findall(r"""(?m)^\s*TZ: *["']?(\S+?)["']? *$""", folder.ci_text()))
    if len(zones) != 1:
        return ""
    [zone] = zones
    if not re.fullmatch(r"[\w/+-]+", zone):
        return ""
    return f"TZ={zone} "


def _jobs(folder: Folder) -> Iterator[tuple[str, str]]:
    """Yield each job's file and name, and its text. Parsing would slow every detection down."""
    for file in folder.ci_files():
        text = folder.text(str(folder.checkout / file))
        text = re.sub(r"(?m)^\s*(#|-? *name:).*\n", "", text).replace("\\\n", " ")
        jobs = re.split(r"(?m)^jobs: *$", text, maxsplit=1)[-1]
        first = re.search(r"(?m)^( *)[\w.-]+: *$", jobs)
        if first is None:
            continue
        _, *pieces = re.split(rf"(?m)^{first[1]}([\w.-]+): *$", jobs)
        for name, job in zip(pieces[::2], pieces[1::2], strict=True):
            yield f"{file.rpartition('/')[2]} {name}", job
