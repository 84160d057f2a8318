"""The steps in `.travis.yml`."""

from collections.abc import Iterator
from typing import Any

from porch.toolchains.ci.steps import Step, is_for_shipping, items, text_of
from porch.toolchains.folder import strings, table

FILE = ".travis.yml"


def steps(config: dict[str, Any]) -> Iterator[Step]:
    listed = table(config, "jobs").get("include") or table(config, "matrix").get("include")
    for own in [{}, *map(table, items(listed))]:
        job = config | own
        name = text_of(own.get("name")) or text_of(own.get("stage")) or "script"
        if is_for_shipping(name) or job.get("os") == "windows":
            continue
        # The two share a shell, so a `cd` in the first holds for the second.
        lines = strings(job.get("before_script")) + strings(job.get("script"))
        yield Step(name, "\n".join(lines), "", {})
