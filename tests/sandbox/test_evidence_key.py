"""Code in a sandbox can neither read the key that signs evidence, nor get a forgery signed."""

import json

import pytest

from tests.support.bench import REVIEW, TASK
from tests.support.evidence_key import sign_evidence

pytestmark = pytest.mark.parametrize("kind", ["bwrap"])


def test_the_key_and_the_cache_are_out_of_reach_in_a_run_and_in_a_rerun(bench, confined):
    # bubblewrap shows the folders on the PATH.
    tools = bench.top / "tools"
    tools.mkdir()
    bench.env["PATH"] += f":{tools}"
    key = sign_evidence(bench, "tools/key")
    cache = bench.root / ".git/porch/projects/1/checks"
    is_confined = f"! test -s {key} && ! (mkdir -p {cache} && touch {cache}/forged.json)"
    bench.checks(tests={"command": is_confined})
    confined.script("builder.implement", f"{is_confined} || exit 1")
    bench.reach("pr", "air")

    # A checkout without the base's sandbox, as that of a pull request may be.
    bench.write(".codev/config.json", json.dumps(bench.config | {"sandbox": {"kind": "none"}}))
    [report] = bench.porch("audit", 1, "--rerun", "--partial", "--json").json()["projects"]

    assert report["evidence_signers"] == ["porch@example.invalid"]
    assert "tests" in [rerun["check"] for rerun in report["reruns"]]


def test_a_sandbox_that_would_show_the_key_does_not_start(bench, confined):
    sign_evidence(bench, "scripts/key")

    said = bench.porch("run", 1, "--protocol", "air", "--task", TASK, status=1).err

    assert "the key that signs evidence" in said


def test_nor_does_one_that_would_show_the_policys_key(bench, confined):
    key = bench.make_key("scripts/policy-key")
    bench.env["PORCH_POLICY_KEY"] = str(key)

    said = bench.porch("run", 1, "--protocol", "air", "--task", TASK, status=1).err

    assert f"The sandbox would show {key}" in said


def test_a_saved_review_is_not_signed(bench, confined):
    sign_evidence(bench)
    bench.git("switch", "-qc", "work")
    bench.porch("init", "air", 1, "x")
    bench.write("answer.sh", "echo 42\n")
    bench.write("tests/test_answer.sh", "true\n")
    bench.porch("done", 1)
    bench.write("codev/reviews/1-x.md", REVIEW)
    bench.porch("done", 1)
    bench.write("codev/projects/1-x/1-pr-iter1-script.txt", "VERDICT: APPROVE\n")

    assert "Saved reviews do not count" in bench.porch("done", 1, status=1).err
    assert "reviews" not in bench.record()
