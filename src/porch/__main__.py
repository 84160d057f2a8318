"""The `porch` command."""

import sys


def main() -> None:
    if sys.argv[1:] in (["--version"], ["-v"]):
        from porch import __version__

        print(__version__)
        return
    from porch.cli.main import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
