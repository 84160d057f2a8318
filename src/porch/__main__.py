"""The `porch` command. What is polled is answered here if it can be, before the slow imports."""

import gc
import sys

from porch import __version__
from porch.cli.poll_cache import PollCache


def main() -> None:
    arguments = sys.argv[1:]
    memo = PollCache.for_command(arguments)
    if answer := __version__ if arguments in (["--version"], ["-v"]) else memo and memo.recall():
        print(answer)
        return
    # Imports make many objects and little garbage, and looking for it takes a tenth of a command's time.
    gc.set_threshold(30_000)
    from porch.cli.main import run

    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    status = run(arguments, memo)
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    main()
