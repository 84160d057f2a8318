"""The `porch` command. What is polled is answered here if it can be, before the slow imports."""

import gc
import sys
from types import ModuleType

from porch import __version__
from porch.cli import streams
from porch.cli.poll_cache import PollCache


def main() -> None:
    streams.open_closed_streams()
    try:
        status = _answer(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        streams.discard_output()
        status = 1
    sys.exit(status)


def _answer(arguments: list[str]) -> int:
    """Return the exit status."""
    if arguments in (["--version"], ["-v"]):
        print(__version__)
        return 0
    cache = PollCache.for_command(arguments)
    if cache:
        answer = cache.recall()
        if answer:
            print(answer)
            return 0

    _prepare_quick_imports()
    from porch.cli.main import run

    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    status = run(arguments, cache, after_imports=_resume_collecting)
    gc.freeze()  # Python would otherwise look through every object as it exits.
    return status


def _prepare_quick_imports() -> None:
    # Imports make many objects and little garbage, and looking for it is a tenth of the time.
    gc.set_threshold(400_000)
    # pydantic searches every installed package for plug-ins, which is another tenth. porch uses
    # none, and pydantic's own switch for that still imports all that the search would need.
    no_plug_ins = ModuleType("pydantic.plugin._loader")
    vars(no_plug_ins)["get_plugins"] = tuple
    sys.modules[no_plug_ins.__name__] = no_plug_ins


def _resume_collecting() -> None:
    # What was imported stays for good. Reading thousands of records does make garbage.
    gc.freeze()
    gc.set_threshold(20_000)


if __name__ == "__main__":
    main()
