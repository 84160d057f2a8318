"""`porch demo`."""

import subprocess
import sys


def test_the_demo_needs_no_account_identity_or_network(bench, namespace):
    (bench.home / ".gitconfig").write_text("[commit]\ngpgSign = true\n")
    argv = [*namespace.prefix, sys.executable, "-m", "porch", "demo"]

    done = subprocess.run(
        argv, env=bench.env | {"TMPDIR": str(bench.top)}, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stdout + done.stderr
    marks = [
        done.stdout.index(words)
        for words in ("a script, not a model", "tests failed", "tests passed", "record holds")
    ]
    assert marks == sorted(marks)
