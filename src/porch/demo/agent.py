"""A script, not a model, behind the ordinary custom-harness interface. Its first try has a real bug."""

import os
import sys
from pathlib import Path

from porch.demo.sample import GREET, TESTS

PLAN = """\
# Plan: a --shout flag

## Approach
Add `--shout` to the parser in `greet.py`. With it, put the whole greeting in capitals.

## Tests
One new test in `test_greet.py`: `--shout world` gives `HELLO, WORLD!`.
"""

REVIEW = """\
# Review: a --shout flag

## Summary
`greet.py --shout NAME` prints the greeting in capitals. Without the flag nothing changes.

## Architecture Updates
None: the flag fits the one existing function.

## Lessons Learned Updates
None worth keeping. The first try capitalised only the name, and the new test caught it.

## How to Test Locally
Run `python greet.py --shout world`.
"""

NEW_TEST = """
    def test_shouts(self):
        self.assertEqual(main(["--shout", "world"]), "HELLO, WORLD!")
"""


def implement(prompt: str) -> str:
    flagged = GREET.replace(
        "    args =", '    parser.add_argument("--shout", action="store_true")\n    args ='
    )
    greeting = 'f"Hello, {args.name}!"'
    Path("test_greet.py").write_text(TESTS + NEW_TEST)
    if "--shout" not in Path("greet.py").read_text("utf-8"):
        wrong = 'f"Hello, {args.name.upper() if args.shout else args.name}!"'
        Path("greet.py").write_text(flagged.replace(greeting, wrong))
        return "Added the flag and a test."
    right = f"greeting = {greeting}\n    return greeting.upper() if args.shout else greeting"
    Path("greet.py").write_text(flagged.replace(f"return {greeting}", right))
    if "asks for changes" not in prompt:
        return "Only the name was in capitals. ProjectState the whole greeting is."
    return note(Path("greet.py"), prompt, "# ")


def note(path: Path, prompt: str, lead: str) -> str:
    comment = " ".join(
        prompt.rpartition("asks for changes")[2].partition("Work this in")[0].split()
    )
    path.write_text(f"{path.read_text('utf-8')}\n{lead}You asked: {comment}\n")
    return "A script cannot act on your comment, so I have written it down."


def main() -> None:
    prompt = sys.stdin.read()
    if os.environ["PORCH_ROLE"] == "reviewer":
        tested = "test_shouts" in prompt
        print(
            f"SUMMARY: A script looked for a test of the flag in the diff, and found {'one' if tested else 'none'}."
        )
        print(f"VERDICT: {'APPROVE' if tested else 'REQUEST_CHANGES'}")
    elif not os.environ["PORCH_ARTIFACT"]:
        print(f"{implement(prompt)}\nCOMMIT: feat: add the --shout flag")
    else:
        path = Path(os.environ["PORCH_ARTIFACT"])
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.write_text(PLAN if os.environ["PORCH_PHASE"] == "plan" else REVIEW)
        print(note(path, prompt, "") if "asks for changes" in prompt else f"Wrote {path}.")


if __name__ == "__main__":
    main()
