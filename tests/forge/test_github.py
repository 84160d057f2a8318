import socketserver
import threading
import time
from dataclasses import replace

import pytest

from porch.errors import NotInstalled, PorchError, Refused
from tests.support import github_api, github_description, github_graphql


@pytest.fixture
def site(github):
    return github


def test_the_description_catches_a_wrong_request_or_reply(site, user):
    reply = site.pull(user.propose().number)
    path = "/repos/{owner}/{repo}/pulls"
    good = github_description.padded("POST", path, 201, reply)

    def faults(query=None, request=None, status=201, reply=good):
        return "\n".join(
            github_description.faults("POST", path, query or {}, request, status, reply)
        )

    assert faults(request={"head": "a", "base": "b"}) == ""
    assert "'base' is a required" in faults(request={"head": "a"})
    assert "unknown parameter limit" in faults(query={"limit": "1"})
    assert "unknown status 200" in faults(status=200)
    assert "is a required" in faults(reply=reply)
    assert "$.state" in faults(reply=good | {"state": "merged"})
    assert "$.title" in faults(reply=good | {"title": None})
    assert "unknown field headRefName" in faults(reply=good | {"headRefName": "a"})


def test_github_com_is_reached_at_its_own_address_with_its_own_token(site, user, tmp_path_factory):
    config = tmp_path_factory.mktemp("gh")
    (config / "config.yml").write_text(f"version: 1\nhttp_unix_socket: {config / 's'}\n")
    user.env = {
        "GH_CONFIG_DIR": str(config),
        "GH_TOKEN": "dummy-owner-token",
        "GH_ENTERPRISE_TOKEN": "other",
    }
    user.remotes["origin"] = "git@github.com:owner/demo.git"
    number = site.create_issue("Task")
    with socketserver.UnixStreamServer(str(config / "s"), github_api.Handler) as server:
        server.hub = site
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            assert user.forge.issue(number).title == "Task"
        finally:
            server.shutdown()
    assert site.requests[-1] == ("GET", "https://api.github.com/repos/owner/demo/issues/1")


def test_a_user_who_forces_colour_gets_the_same_answer(site, user):
    user.env = {
        "GH_FORCE_TTY": "100",
        "CLICOLOR_FORCE": "1",
        "GH_DEBUG": "api",
        "GH_REPO": "other/one",
    }
    assert user.forge.issue(site.create_issue("Task")).title == "Task"


def test_a_missing_gh_is_explained(user):
    user.env["PATH"] = str(user.home)
    with pytest.raises(NotInstalled, match="reaches GitHub through it"):
        user.forge.issue(1)


def test_an_unreachable_server_is_explained(site, user):
    site.stop()
    with pytest.raises(PorchError, match=r"no full answer.*connection refused"):
        user.forge.issue(1)


def test_a_malformed_token_is_not_shown(user):
    user.env["GH_ENTERPRISE_TOKEN"] = "s3cret\nmore"
    with pytest.raises(PorchError) as raised:
        user.forge.issue(1)
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize(
    ("status", "message", "headers", "pauses"),
    [
        (403, "Slow down", {"Retry-After": "7"}, [7, 7]),
        (429, "Slow down", {"Retry-After": "Tue, 14 Nov 2023 22:13:20 GMT"}, [1, 1]),
        (
            403,
            "API rate limit exceeded",
            {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1"},
            [1, 1],
        ),
        (
            403,
            "You have exceeded a secondary rate limit",
            {"X-RateLimit-Remaining": "9"},
            [60, 120],
        ),
        (502, "Server Error", {}, [1, 2]),
    ],
)
def test_a_passing_limit_is_waited_out(site, user, status, message, headers, pauses):
    site.refuse("GET", "issue", status, message, headers, times=2)
    assert user.forge.issue(site.create_issue("Task")).title == "Task"
    assert user.pauses == pauses


def test_a_long_limit_is_an_error_with_the_time_of_its_end(site, user):
    reset = int(time.time()) // 3600 * 3600 + 7230
    headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(reset)}
    site.refuse("GET", "issue", 403, "API rate limit exceeded", headers)
    with pytest.raises(PorchError, match=time.strftime("until %Y-%m-%d %H:%M", time.gmtime(reset))):
        user.forge.issue(1)
    assert user.pauses == []


def test_a_limit_that_never_lifts_ends_in_an_error(site, user):
    site.refuse("GET", "issue", 429, "Slow down", {"Retry-After": "1"}, times=99)
    with pytest.raises(PorchError, match="rate limit"):
        user.forge.issue(1)
    assert user.pauses == [1, 1, 1]


def test_a_write_is_not_repeated_after_a_server_error(site, user):
    pull = user.propose()
    site.refuse("POST", "add_comment", 502, "Server Error")
    with pytest.raises(PorchError, match="HTTP 502"):
        user.forge.comment(pull, "once")
    assert user.forge.comments(pull) == []


def test_losing_a_race_to_open_returns_the_winner(site, user):
    user.push("fix", "work")
    site.before("POST", "open_pull", lambda: site.create_pull("fix", "main", "Winner", ""))
    assert user.forge.open("fix", "main", "Loser", "").title == "Winner"


def test_a_refusal_to_open_carries_the_reason(user):
    user.push("fix", "work")
    with pytest.raises(PorchError, match="Validation Failed: body is too long"):
        user.forge.open("fix", "main", "Title", "x" * 65_537)


def test_check_runs_and_rulesets(site, user):
    pull = user.propose()
    required = {
        "required_status_checks": [{"context": "audit"}],
        "strict_required_status_checks_policy": False,
    }
    site.rules = [{"type": "required_status_checks", "parameters": required}]
    site.add_check_run(pull.head, "repeated", "cancelled", workflow=1)
    site.add_check_run(pull.head, "repeated", "success", workflow=1)
    site.add_check_run(pull.head, "namesake", "timed_out", workflow=1)
    site.add_check_run(pull.head, "namesake", "success", workflow=2)
    site.add_check_run(pull.head, "running", None)
    site.add_check_run(pull.head, "optional", "skipped")
    site.add_check_run(
        pull.head, "lint", "failure", summary="1 problem", notes=[("a.py", 3, "unused")]
    )
    site.set_status(pull.head, "lint", "success")
    assert [(job.name, job.state, job.report) for job in user.forge.jobs(pull)] == [
        ("audit", "pending", ""),
        ("lint", "failed", "1 problem\na.py:3: unused"),
        ("namesake", "failed", "It ended as timed_out."),
        ("optional", "passed", ""),
        ("repeated", "passed", ""),
        ("running", "pending", ""),
        ("workflow ci2", "passed", ""),
    ]


@pytest.mark.parametrize(
    ("conclusion", "state"),
    [
        ("failure", "failed"),
        ("startup_failure", "failed"),
        (None, "pending"),
        ("action_required", "pending"),
    ],
)
def test_a_workflow_counts_although_none_of_its_jobs_is_red_or_running(
    site, user, conclusion, state
):
    pull = user.propose()
    site.add_check_run(pull.head, "build", "success", workflow=1)
    site.add_workflow_run(pull.head, 1, conclusion)
    assert [(job.name, job.state) for job in user.forge.jobs(pull)] == [
        ("build", "passed"),
        ("workflow ci1", state),
    ]


def test_a_token_that_cannot_read_check_runs_is_explained(site, user):
    pull = user.propose()
    site.refuse("GET", "check_runs", 403, "Resource not accessible by personal access token")
    with pytest.raises(PorchError) as raised:
        user.forge.jobs(pull)
    assert "classic token" in raised.value.hint


def test_a_failed_actions_job_reports_its_log_up_to_the_error(site, user):
    pull = user.propose()
    failure = ["\x1b[31mFAILED\x1b[0m test_flag", "##[error]Process completed with exit code 1."]
    lines = [*(f"line {n}" for n in range(500)), *failure, *["Post job cleanup."] * 200]
    log = "".join(f"2025-01-02T03:04:05.6789012Z {line}\r\n" for line in lines)
    site.add_check_run(pull.head, "test", "failure", workflow=1, log=log)
    [job] = user.forge.jobs(pull)
    assert job.report.splitlines() == [*lines[402:500], "FAILED test_flag", failure[1]]


def test_a_plan_without_rulesets_still_has_jobs(site, user):
    pull = user.propose()
    site.set_status(pull.head, "unit", "success")
    site.refuse("GET", "rules", 403, "Upgrade to GitHub Pro or make this repository public.")
    assert [job.state for job in user.forge.jobs(pull)] == ["passed"]


def test_merge_waits_for_github_to_catch_up(site, user):
    old = user.propose()
    head = user.push(old.branch, "third", start=old.head)
    site.stale_head, site.computing = old.head, 3
    site.before("GET", "pull", lambda: None, lambda: setattr(site, "stale_head", None))
    site.refuse("PUT", "merge", 405, "Base branch was modified. Review and try the merge again.")
    user.forge.merge(replace(old, head=head))
    assert len(user.pauses) == 4
    assert user.on_server("rev-parse", "main^2") == head


def test_merge_does_not_wait_for_ever(site, user):
    pull = user.propose()
    site.computing = 99
    with pytest.raises(Refused, match="still working out"):
        user.forge.merge(pull)


def test_a_push_at_the_last_moment_is_not_merged(site, user):
    pull = user.propose()
    site.before("PUT", "merge", lambda: user.push(pull.branch, "late", start=pull.head))
    with pytest.raises(Refused, match="its head is now"):
        user.forge.merge(pull)
    assert user.on_server("rev-list", "--count", "main") == "1"


@pytest.mark.parametrize("how", ["protection", "ruleset", "refusal"])
def test_a_linear_history_gets_no_merge_commit(site, user, how):
    if how == "protection":
        site.protect(linear=True)
    elif how == "ruleset":
        site.rules = [{"type": "required_linear_history"}]
    else:
        site.refuse("PUT", "merge", 405, "Merge commits are not allowed on this repository.")
    user.forge.merge(user.propose())
    assert user.on_server("log", "--format=%s", "main").splitlines() == [
        "second",
        "first",
        "Initial commit",
    ]


def test_a_ruleset_narrows_the_methods(site, user):
    site.add_review_rule(allowed_merge_methods=["squash"])
    user.forge.merge(user.propose())
    assert user.on_server("rev-list", "--count", "main") == "2"


@pytest.mark.parametrize("rule", ["dismiss_stale_reviews_on_push", "require_last_push_approval"])
def test_a_ruleset_voids_approvals_at_a_push(site, user, rule):
    site.add_review_rule(required_approving_review_count=1, **{rule: True})
    pull = user.propose()
    site.review(pull.number, "", state="APPROVED")

    assert user.forge.endangered_approvals(pull) == (["writer"], True)

    head = user.push(pull.branch, "third", start=pull.head)
    with pytest.raises(Refused, match="protection of main"):
        user.forge.merge(replace(pull, head=head))


@pytest.mark.parametrize(
    ("ending", "state", "weight"),
    [("success", "failed", "optional"), ("failure", "failed", "usual"), (None, "pending", "usual")],
)
def test_a_red_job_is_judged_by_the_end_of_its_workflow(site, user, ending, state, weight):
    pull = user.propose()
    workflow = site.add_check_run(pull.head, "nightly", "failure", workflow=1)
    workflow |= {"conclusion": ending, "status": "completed" if ending else "in_progress"}

    assert [(job.state, job.weight) for job in user.forge.jobs(pull)] == [(state, weight)]


def test_a_job_that_may_fail_does_not_hide_a_namesake(site, user):
    pull = user.propose()
    site.add_check_run(pull.head, "test", "failure", workflow=1)["conclusion"] = "success"
    site.add_check_run(pull.head, "test", None, workflow=2)

    assert user.forge.jobs(pull)[0][:2] == ("test", "pending")


def test_to_be_in_a_queue_is_not_to_be_merged(site, user):
    pull = user.propose()
    site.rules = [{"type": "merge_queue"}]
    site.protect(approvals=1)
    with pytest.raises(Refused, match="rule violations"):
        user.forge.merge(pull)
    assert not user.forge.is_queued(pull)
    site.review(pull.number, "", state="APPROVED")

    assert [user.forge.merge(pull), user.forge.merge(pull)] == ["queued", "queued"]

    assert user.forge.is_queued(pull)
    assert site.queue == [pull.number]


def test_only_the_bottom_of_a_stack_is_merged(site, user):
    lower = user.propose()
    user.push("upper", "third", start=lower.head)
    upper = user.forge.open("upper", lower.branch, "On top", "")
    for pull in (lower, upper):
        site.issues[pull.number]["stack"] = {"base": {"ref": "main"}}

    with pytest.raises(Refused, match="also merge the pull requests beneath it"):
        user.forge.merge(upper)
    assert user.forge.merge(lower) == "merged"

    assert user.on_server("rev-parse", "main^2") == lower.head


def test_a_server_too_old_for_queues_still_merges(site, user, monkeypatch):
    error = {"message": "No such field", "extensions": {"code": "undefinedField"}}
    monkeypatch.setattr(github_graphql, "answer", lambda *_: {"errors": [error]})

    assert user.forge.merge(user.propose()) == "merged"


def test_a_draft_and_another_base_are_refused(site, user):
    pull = user.propose()
    site.issues[pull.number]["draft"] = True
    with pytest.raises(Refused, match="is a draft"):
        user.forge.merge(pull)
    user.push("release", "other")
    site.issues[pull.number]["base"] = "release"
    with pytest.raises(Refused, match="now targets release"):
        user.forge.merge(pull)


def test_a_label_from_anyone_but_a_writer_does_not_count(site, user):
    by_template = site.create_issue("Task", labels=["porch"], by="outsider")
    by_triager, by_bot = [site.create_issue("Task", labels=["porch"]) for _ in range(2)]
    for number in (by_triager, by_bot):
        site.unlabel(number, "porch")
    site.label(by_triager, "porch", by="triager")
    site.label(by_bot, "porch", by="writer")["actor"]["type"] = "Bot"

    for number in (by_template, by_triager, by_bot):
        assert not user.forge.was_labelled_by_writer(number, "porch")


def test_an_installation_token_has_no_login(site, user):
    site.act_as("writer")
    assert user.forge.own_login() == "writer"
    site.is_installation = True
    assert user.forge.own_login() is None


def test_the_requests_of_a_poll_do_not_grow_with_the_pull_requests(site, user):
    user.push("work", "first")
    numbers = [site.create_pull("work", "main", "Title", "") for _ in range(50)]

    for watched in (numbers[:1], numbers):
        site.requests.clear()
        assert list(user.forge.fingerprints(dict.fromkeys(watched, ()))) == watched
        assert len(site.requests) == 1


def test_a_look_names_failed_jobs_unless_more_is_wrong(site, user):
    pull = user.propose()
    seen = []

    def failed_jobs():
        look = user.forge.look(pull.branch, [])
        seen.append(look.fingerprint)
        return look.failed_jobs.get(pull.head)

    site.add_check_run(pull.head, "slow", None, workflow=1)
    assert failed_jobs() == []
    site.add_check_run(pull.head, "unit", "failure", workflow=2)
    assert failed_jobs() == ["unit"]
    site.add_check_run(pull.head, "lint", "failure", workflow=3)
    assert failed_jobs() == ["unit", "lint"]
    site.add_workflow_run(pull.head, 4, "failure")
    assert failed_jobs() is None
    assert len(set(seen)) == len(seen)


def test_a_server_that_lacks_the_query_is_watched_by_its_list(site, user):
    site.unknown_field = "checkRunCountsByState"
    pull = user.propose()
    before = user.forge.fingerprints({pull.number: []})
    site.comment(pull.number, "Why?")

    look = user.forge.look(pull.branch, [])

    assert look.fingerprint != before[pull.number]
    assert [comment.body for comment in look.comments] == ["Why?"]
    assert look.failed_jobs == {}
