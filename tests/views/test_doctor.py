import json
import re
import shutil

import pytest

from porch.errors import PorchError
from porch.files import BUNDLED
from porch.views.doctor.examine import examine
from porch.views.doctor.findings import Diagnosis
from tests.support import agents


def doctor(bench, status=0, cwd=None, env=None):
    """The findings. `status` is the command's: 1 if any of them is an error."""
    if bench.prefix:
        report = bench.porch("doctor", "--json", status=status, cwd=cwd, env=env).json()
        assert report["ok"] == (status == 0)
        return [Diagnosis(**finding) for finding in report["findings"]]
    with bench.inside(cwd, env):
        findings = examine(cwd or bench.root)
    assert bool(errors(findings)) == bool(status)
    return findings


def about(findings, topic):
    return "\n".join(
        f"{finding.level}: {finding.text} {finding.hint}".strip()
        for finding in findings
        if finding.topic == topic
    )


def errors(findings):
    return [finding.topic for finding in findings if finding.level == "error"]


def program(bench, name, script):
    (bench.top / "bin" / name).unlink(missing_ok=True)
    bench.write(f"bin/{name}", f"#!/bin/sh\n{script}\n", bench.top).chmod(0o755)


def test_a_sound_repository_passes_and_is_not_changed(bench):
    def everything():
        return {path: path.is_file() and path.read_bytes() for path in bench.top.rglob("*")}

    before = everything()
    findings = doctor(bench, cwd=bench.root / "tests")
    assert everything() == before
    assert about(findings, "identity") == "ok: Tester <tester@example.invalid>"
    assert about(findings, "configuration") == f"ok: {bench.root}/.codev/config.json"
    assert about(findings, "builder").endswith("shell.builderHarness")
    assert (
        about(findings, "reviewers") == "ok: script: the builder's own, since no other is installed"
    )
    assert about(findings, "check tests") == "ok: sh run-tests.sh (configured)"
    assert about(findings, "architect").startswith("warning: No agent CLI is installed.")


def test_the_real_clis_give_their_versions_and_roles(bench, namespace):
    bench.prefix = namespace.prefix
    bench.env |= agents.environment(agents.NAMES, bench.home, "http://127.0.0.1:9")
    bench.configure({"shell": {"builderHarness": None, "builder": "codex"}})
    findings = doctor(bench, env={"PORCH_ARCHITECT_CMD": "grok"})
    tested = (BUNDLED / "docs/harnesses.md").read_text()
    for name in agents.NAMES:
        level, version, roles = about(findings, f"harness {name}").split(": ")
        assert (level, roles) == ("ok", "builder, reviewer, architect")
        assert any(
            line.startswith(f"| `{name}`") and f"@{version}`" in line
            for line in tested.splitlines()
        )
    assert about(findings, "builder") == "ok: codex: shell.builder"
    assert about(findings, "reviewers") == "ok: claude, gemini: the others that are installed"
    assert about(findings, "architect") == "ok: grok: PORCH_ARCHITECT_CMD"


@pytest.mark.parametrize(
    ("settings", "topic", "words"),
    [
        ({"shell": {"builderHarness": "claude"}}, "builder", "claude is not installed"),
        ({"shell": {"builderHarness": None, "builder": "bash"}}, "builder", "shell.builderHarness"),
        ({"porch": {"checks": None}}, "checks", "no way to run"),
        ({"porch": {"agent": {"timeot": 5}}}, "configuration", "config.json:1"),
        ({"porch": {"consultation": {"models": ["none", "script"]}}}, "reviewers", "Use it alone"),
        ({"forge": {"provider": "pigeon"}}, "forge", "pigeon"),
        ({"artifacts": {"backend": "cli"}}, "configuration", "artifacts.backend"),
    ],
)
def test_an_error_is_what_stops_a_run(bench, settings, topic, words):
    bench.configure(settings)
    findings = doctor(bench, 1)
    assert errors(findings) == [topic]
    assert words in about(findings, topic)
    with pytest.raises(PorchError, match=re.escape(words)):
        bench.start_project()


def test_a_warning_is_what_does_not(bench):
    checks = {"tests": {"skip": True}, "lnit": {"command": "true"}}
    bench.configure({"porch": {"consultation": {"models": ["codex"]}, "checks": checks}})
    bench.commit({".codev/protocols/ours/protocol.yaml": "name: ours\nphases: 3\n"})
    program(bench, "grok", "exit 126")
    findings = doctor(bench)
    assert "codex is not installed" in about(findings, "reviewers")
    assert "quorum is 1" in about(findings, "reviewers")
    assert "protocol.yaml:2" in about(findings, "protocol ours")
    assert "porch.checks.lnit" in about(findings, "checks")
    assert about(findings, "check tests").startswith("warning: skipped")
    assert about(findings, "harness grok").startswith("warning")
    bench.reach("pr")


def test_the_default_protocol_must_load(bench):
    bench.commit({".codev/protocols/pir/protocol.yaml": "phases: [\n"})
    assert errors(doctor(bench, 1)) == ["protocol pir"]


def test_detected_checks_and_their_missing_tool(bench):
    bench.configure({"porch": {"checks": None}})
    bench.commit({"package.json": json.dumps({"scripts": {"test": "node --test", "build": "tsc"}})})
    findings = doctor(bench, 1)
    assert about(findings, "check tests") == "ok: npm test (detected), from package.json"
    assert about(findings, "check build") == "ok: npm run build (detected), from package.json"
    assert "need npm" in about(findings, "checks")


def test_git_must_be_there_be_recent_and_know_the_user(bench):
    assert errors(doctor(bench, 1, cwd=bench.home)) == ["repository"]
    (bench.home / ".gitconfig").unlink()
    assert errors(doctor(bench, 1)) == ["identity"]
    for version, failing in (
        ("2.37.9", "git"),
        ("2.38.0 (Apple Git-1)", "identity"),
        ("3.0.0", "identity"),
    ):
        program(
            bench,
            "git",
            f'[ "$1" = --version ] && echo "git version {version}" || '
            f'exec {shutil.which("git")} "$@"',
        )
        assert errors(doctor(bench, 1)) == [failing]
    (bench.top / "bin/git").unlink()
    assert "git is not installed" in about(doctor(bench, 1), "git")


@pytest.mark.parametrize("site", ["github", "gitea"])
def test_the_forges_login_is_tried_and_no_token_is_printed(bench, request, site):
    forge = request.getfixturevalue(site)
    bench.use_forge(forge)
    (variable,) = (name for name in forge.env if name.endswith("_TOKEN"))
    findings = doctor(bench)
    assert about(findings, "forge").startswith(f"ok: {site}")
    assert forge.env[variable] not in json.dumps(findings)
    findings = doctor(bench, 1, env={variable: "0" * 40})
    assert errors(findings) == ["forge"]
    assert variable in about(findings, "forge")
    assert "0" * 40 not in json.dumps(findings)


def hook(bench, name, text):
    bench.write(f".git/hooks/{name}", f"#!/bin/sh\n{text}\n").chmod(0o755)


def test_the_conventions_are_shown_as_the_hooks_accept_them(bench):
    assert about(doctor(bench), "commit") == "ok: [PIR 42][Phase: plan] feat: add a flag"
    bench.configure({"porch": {"record": "aside", "conventions": {"branch": "{{type}}/{{slug}}"}}})
    hook(bench, "commit-msg", "grep -Eq '^(feat|chore): ' $1")

    findings = doctor(bench)

    assert about(findings, "branch") == "ok: feat/add-a-flag"
    assert about(findings, "commit").startswith("ok: feat: add a flag (")
    assert about(findings, "record commit").startswith("ok: chore: 42 pr gate-approved (")
    assert about(findings, "title") == "ok: feat: add a flag"
    assert "porch/records" in about(findings, "record")


def test_hooks_that_would_stop_a_run_are_errors(bench):
    hook(bench, "commit-msg", "echo name a ticket; exit 1")
    hook(bench, "pre-commit", "lint-staged")

    findings = doctor(bench, status=1)

    assert "name a ticket Set porch.conventions.commit" in about(findings, "commit")
    assert "error: pre-commit cannot run" in about(findings, "hooks")


def test_trying_a_formatter_leaves_the_checkout_as_it_was(bench):
    hook(bench, "pre-commit", "echo '# tidy' >> answer.sh; git add -u")

    assert about(doctor(bench), "hooks").startswith("ok: pre-commit passes")
    assert bench.git("status", "--porcelain") == ""

    bench.write("answer.sh", "echo mine\n")
    assert "not tried" in about(doctor(bench), "hooks")
    assert (bench.root / "answer.sh").read_text() == "echo mine\n"


def test_hooks_that_are_configured_and_not_installed_are_named(bench):
    bench.commit({".pre-commit-config.yaml": "repos: []\n"})

    assert "`pre-commit install`" in about(doctor(bench), "hooks")


def test_a_key_that_cannot_sign_is_an_error(bench):
    key = bench.make_key("key")
    for name, value in {"gpg.format": "ssh", "user.signingKey": key, "commit.gpgSign": 1}.items():
        bench.git("config", name, value)
    assert about(doctor(bench), "signing") == "ok: git can sign a commit"

    key.unlink()

    assert "Unlock the key" in about(doctor(bench, status=1), "signing")
