"""The demo's agent: a script, not a model, behind the ordinary custom-harness interface.

Its first try has a real bug, so that the demo shows a check failing and the agent mending it.
"""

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

ADD_FLAG = '    parser.add_argument("--shout", action="store_true")\n'
RETURN_PLAIN = 'return f"Hello, {args.name}!"'
RETURN_WITH_BUG = 'return f"Hello, {args.name.upper() if args.shout else args.name}!"'
RETURN_MENDED = """greeting = f"Hello, {args.name}!"
    return greeting.upper() if args.shout else greeting"""

# Like any agent, the script has only its prompt to tell it of a person's comment, which stands
# between these words.
BEFORE_COMMENT = "asks for changes"
AFTER_COMMENT = "Work this in"


def review(prompt: str) -> str:
    """Return a reviewer's reply. The prompt holds the diff."""
    summary = "SUMMARY: A script looked for a test of the flag in the diff, and found"
    if "test_shouts" in prompt:
        return f"{summary} one.\nVERDICT: APPROVE"
    return f"{summary} none.\nVERDICT: REQUEST_CHANGES"


def implement(prompt: str) -> str:
    """Write the code and its test, and return the reply."""
    program = Path("greet.py")
    is_first_try = "--shout" not in program.read_text("utf-8")
    with_flag = GREET.replace("    args =", f"{ADD_FLAG}    args =")
    Path("test_greet.py").write_text(TESTS + NEW_TEST)

    if is_first_try:
        program.write_text(with_flag.replace(RETURN_PLAIN, RETURN_WITH_BUG))
        return "Added the flag and a test."
    program.write_text(with_flag.replace(RETURN_PLAIN, RETURN_MENDED))
    if BEFORE_COMMENT in prompt:
        return append_comment(program, prompt, prefix="# ")
    return "Only the name was in capitals. Now the whole greeting is."


def write_document(path: Path, prompt: str) -> str:
    """Write the phase's document, and return the reply."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # A document that is already there may hold a person's edits.
    if not path.exists():
        if os.environ["PORCH_PHASE"] == "plan":
            path.write_text(PLAN)
        else:
            path.write_text(REVIEW)
    if BEFORE_COMMENT in prompt:
        return append_comment(path, prompt, prefix="")
    return f"Wrote {path}."


def append_comment(path: Path, prompt: str, prefix: str) -> str:
    """Copy a person's comment from the prompt to the end of a file, and return the reply."""
    from_comment = prompt.rpartition(BEFORE_COMMENT)[2]
    comment = from_comment.partition(AFTER_COMMENT)[0]
    one_line = " ".join(comment.split())
    path.write_text(f"{path.read_text('utf-8')}\n{prefix}You asked: {one_line}\n")
    return "A script cannot act on your comment, so I have written it down."


def main() -> None:
    prompt = sys.stdin.read()
    if os.environ["PORCH_ROLE"] == "reviewer":
        print(review(prompt))
    elif os.environ["PORCH_ARTIFACT"]:
        print(write_document(Path(os.environ["PORCH_ARTIFACT"]), prompt))
    else:
        print(implement(prompt))
        print("COMMIT: feat: add the --shout flag")


if __name__ == "__main__":
    main()
