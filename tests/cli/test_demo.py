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


def test_the_night_lands_what_policy_allows_and_reports_the_rest(bench):
    argv = [sys.executable, "-m", "porch", "demo", "--night"]

    done = subprocess.run(
        argv, env=bench.env | {"TMPDIR": str(bench.top)}, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stdout + done.stderr
    report = done.stdout.partition("$ porch report")[2]
    for words in ("3 landed, 2 for you, 1 queued", "high risk", "by policy small", "record holds"):
        assert words in report
