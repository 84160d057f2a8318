"""The `porch` command. What is polled is answered here if it can be, before the slow imports."""

import gc
import sys

from porch import __version__
from porch.cli.poll_cache import PollCache


def main() -> None:
    arguments = sys.argv[1:]
    if arguments in (["--version"], ["-v"]):
        print(__version__)
        return
    cache = PollCache.for_command(arguments)
    if cache:
        answer = cache.recall()
        if answer:
            print(answer)
            return

    # Imports make many objects and little garbage, and looking for it is a tenth of the time.
    gc.set_threshold(30_000)
    from porch.cli.main import run

    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    status = run(arguments, cache)
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    main()
