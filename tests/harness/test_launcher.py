"""The launcher, with shell scripts as custom harnesses."""

import json
import subprocess
import time
from dataclasses import replace

import psutil
import pytest

from porch.config.model import AgentLimits, Config
from porch.harness import launcher, registry
from porch.harness.transcript import Conversation
from tests.support.model_server import TOKENS_PER_CALL, Shell


def script(text):
    return registry.named(
        "script", Config.model_validate({"harness": {"script": {"command": ["sh", "-c", text]}}})
    )


def run(agent, job, limits=None, **options):
    limits = AgentLimits.model_validate(limits or {})
    return launcher.run_turn(
        agent, job, "The task.", limits=limits, registry=job.main / ".git/trees", **options
    )


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_custom_harness_reads_role_and_prompt_and_answers(project):
    reply = run(script("cat"), project.job())
    assert project.motto("builder") in reply.text
    assert reply.text.endswith("The task.")
    assert (reply.fault, reply.tokens, reply.usd) == (None, None, None)


def test_a_failure_says_why(project):
    fault = run(script("echo out of tea >&2; exit 3"), project.job()).fault
    assert (fault.kind, fault.message) == ("crash", "script exited with status 3: out of tea")
    assert (
        run(replace(script(""), command=("no-such-agent",)), project.job()).fault.kind == "missing"
    )


def test_an_agent_that_ignores_sigterm_goes_with_its_child(project):
    agent = script("trap '' TERM; sleep 600 & echo $$ $! > new; mv new pids; wait")
    pids, job = project.worktree / "pids", project.job()
    assert run(agent, job, interrupted=pids.exists).fault.kind == "interrupted"
    assert [alive(int(pid)) for pid in pids.read_text().split()] == [False, False]
    assert launcher.finished_reply(agent, job) is None


@pytest.mark.parametrize(
    ("text", "key"),
    [("sleep 600", "idleTimeout"), ("while echo busy; do sleep 0.05; done", "timeout")],
)
def test_timeouts(project, text, key):
    fault = run(script(text), project.job(), {key: 0.3}).fault
    assert (fault.kind, f"porch.agent.{key}" in fault.message) == ("timeout", True)


@pytest.mark.parametrize(("role", "trusted"), [("builder", False), ("architect", True)])
def test_what_an_agent_inherits(project, monkeypatch, role, trusted):
    markers = {"CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "OPENCODE", "GROK_AGENT"}
    for name in (
        *markers,
        "GH_TOKEN",
        "SSH_AUTH_SOCK",
        "TEMPORAL_GRPC_META_AUTHORIZATION",
        "ORDINARY",
    ):
        monkeypatch.setenv(name, "dummy")
    agent, job = script("env > names"), project.job(role, variables={"PORCH_PHASE": "plan"})
    if trusted:
        assert launcher.run_interactive(agent, job) == (0, None)
    else:
        run(agent, job)
    seen = {line.partition("=")[0] for line in (job.cwd / "names").read_text().splitlines()}
    assert seen >= {"ORDINARY", "PORCH_PHASE", "PORCH_ROLE", "PORCH_ROLE_FILE"}
    assert not seen & markers
    assert {
        name in seen for name in ("GH_TOKEN", "SSH_AUTH_SOCK", "TEMPORAL_GRPC_META_AUTHORIZATION")
    } == {trusted}


@pytest.mark.parametrize("name", ["claude"])
def test_a_turn_that_ends_after_porch_is_killed_is_found(rig, project):
    rig.model.script = [
        [Shell("touch begun; until [ -e go ]; do sleep 0.05; done"), "Finished alone."]
    ]
    agent, job = registry.named("claude", Config()), project.job()
    with subprocess.Popen(
        [*rig.namespace.prefix, *rig.command(job, "Work.")], env=rig.env
    ) as porch:
        wait_until((project.worktree / "begun").exists)
        porch.kill()
    try:
        assert launcher.finished_reply(agent, job) is None
        assert launcher.interrupted_reply(agent, job).conversation.harness == "claude"
    finally:
        (project.worktree / "go").touch()
    wait_until(lambda: launcher.finished_reply(agent, job))
    reply = launcher.finished_reply(agent, job)
    assert (reply.fault, reply.text, reply.tokens) == (None, "Finished alone.", 2 * TOKENS_PER_CALL)


def test_only_its_own_harness_and_directory_resume_a_conversation(project):
    def resumes(harness, cwd):
        job = project.job(conversation=Conversation(id="stored", harness=harness, cwd=cwd))
        return "stored" in launcher.prepare(registry.named("gemini", Config()), job, "Go.").argv

    assert resumes("gemini", project.worktree)
    assert not resumes("claude", project.worktree)
    assert not resumes("gemini", project.main)


class TestContextFiles:
    agent = replace(registry.named("gemini", Config()), command=("true",))

    def test_are_written_once_and_kept_out_of_git(self, project):
        run(self.agent, project.job())
        launcher.run_interactive(self.agent, project.job("architect"))
        for folder in (project.main, project.worktree):
            assert (
                "AGENTS.md"
                in json.loads((folder / ".gemini/settings.json").read_text())["context"]["fileName"]
            )
            assert project.git("status", "--porcelain", cwd=folder) == ""
        assert (project.main / ".git/info/exclude").read_text().count(".gemini") == 1

    def test_leave_the_users_own_alone(self, project):
        (own := project.worktree / ".gemini/settings.json").parent.mkdir()
        own.write_text("{}")
        run(self.agent, project.job())
        assert own.read_text() == "{}"
        assert project.git("status", "--porcelain", cwd=project.worktree) == "?? .gemini/\n"

    def test_are_not_written_through_a_link(self, project):
        (elsewhere := project.root / "elsewhere").mkdir()
        (project.worktree / ".gemini").symlink_to(elsewhere)
        run(self.agent, project.job())
        assert list(elsewhere.iterdir()) == []
