"""What every hosted provider does: GitHub against the fake, Gitea against the real server."""

import time
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from porch.errors import PorchError, Refused
from porch.forge import remarks
from tests.support.bench import until

AWKWARD = "@file `id` $(id) {owner} \"quoted\" 'é' 🌱 \\n\n\n- second line"


@pytest.fixture(params=["github", "gitea"])
def site(request):
    return request.getfixturevalue(request.param)


def test_issues_are_read_and_listed_and_a_pull_request_is_not_one(site, user):
    wanted = [
        site.create_issue(f"Task {n}", AWKWARD if n else "", ["needs work&more"]) for n in range(5)
    ]
    site.close(wanted.pop())
    odd = site.create_issue("Other", labels=["a,b"])
    pull = user.propose()
    site.label(pull.number, "needs work&more")

    issue = user.forge.issue(wanted[1])
    assert (issue.number, issue.title, issue.body) == (wanted[1], "Task 1", AWKWARD)
    assert issue.url.endswith(f"/{site.slug}/issues/{wanted[1]}")
    assert user.forge.issue(wanted[0]).body == ""
    assert user.forge.issues("needs work&more") == wanted
    assert user.forge.issues("a,b") == [odd]
    assert user.forge.issues("unknown") == []
    with pytest.raises(PorchError, match="is a pull request, not an issue"):
        user.forge.issue(pull.number)
    with pytest.raises(PorchError, match="has no issue 99"):
        user.forge.issue(99)


def test_a_branch_has_one_open_pull_request(site, user):
    branch = "builder/é#1&{repo}+x"
    with pytest.raises(PorchError, match="has no branch builder/"):
        user.forge.open(branch, "main", "Title", "")
    head = user.push(branch, "work")
    with pytest.raises(PorchError, match="has no branch trunk"):
        user.forge.open(branch, "trunk", "Title", "")
    assert user.forge.find(branch) is None

    pull = user.forge.open(branch, "main", "[AIR #1] --title", AWKWARD)
    assert (pull.title, pull.body, pull.branch) == ("[AIR #1] --title", AWKWARD, branch)
    assert (pull.base, pull.head, pull.state) == ("main", head, "open")
    assert user.forge.open(branch, "main", "Again", "") == pull

    longest = "é" * 65_536
    updated = user.forge.update(pull, "x" * 300, longest)
    assert updated == replace(pull, title="x" * 255, body=longest) == user.forge.find(branch)

    site.close(pull.number)
    assert user.forge.find(branch).state == "closed"
    with pytest.raises(Refused, match="it is closed"):
        user.forge.merge(pull)
    second = user.forge.open(branch, "main", "Second try", "")
    assert second.number != pull.number
    for likely in (None, second.number, pull.number, 99):
        assert user.forge.find(branch, likely) == second
    assert user.forge.find("another", second.number) is None


def test_jobs_are_the_latest_of_each_name_on_the_head(site, user):
    pull = user.propose()
    site.set_status(user.git("rev-parse", "HEAD~"), "earlier commit", "failure")
    assert user.forge.jobs(pull) == []

    site.protect(checks=["unit", "deploy"])
    site.set_status(pull.head, "unit", "failure", "flaky")
    site.set_status(pull.head, "lint", "success")
    site.set_status(pull.head, "unit", "success", "all good")
    site.set_status(pull.head, "lint", "failure", "line too long")
    site.set_status(pull.head, "docs", "pending")
    site.set_status(pull.head, "build", "error", "no runner")
    assert [(job.name, job.state, job.report) for job in user.forge.jobs(pull)] == [
        ("build", "failed", "no runner"),
        ("deploy", "pending", ""),
        ("docs", "pending", ""),
        ("lint", "failed", "line too long"),
        ("unit", "passed", ""),
    ]


def test_comments_of_every_kind_say_who_can_write(site, user):
    pull = user.propose()
    user.forge.comment(pull, AWKWARD)
    for number in range(3):
        site.comment(pull.number, f"remark {number}")
    site.comment(pull.number, "drive-by", by="outsider")
    for number in range(3):
        site.review(pull.number, f"review {number}")
    site.review(pull.number, "", state="APPROVED")
    site.review(pull.number, "see the line", lines=[("work.txt", 1, "rename this")])
    site.review(
        pull.number, "unsent", by="owner", state="PENDING", lines=[("work.txt", 1, "unsent too")]
    )

    comments = user.forge.comments(pull)
    assert [each.body for each in comments[:5]] == [
        AWKWARD,
        "remark 0",
        "remark 1",
        "remark 2",
        "drive-by",
    ]
    assert {(each.body, each.path, each.line) for each in comments[5:]} == {
        *((f"review {number}", None, None) for number in range(3)),
        ("", None, None),
        ("see the line", None, None),
        ("rename this", "work.txt", 1),
    }
    assert len({each.id for each in comments}) == len(comments) == 11
    access = {("owner", True), ("writer", True), ("outsider", False)}
    assert {(each.author, each.can_write) for each in comments} == access
    site.act_as("writer")
    assert {(each.author, each.can_write) for each in user.forge.comments(pull)} == access


def test_only_what_asks_for_something_and_still_stands_is_a_request(site, user):
    pull = user.propose()
    number = pull.number

    def requests():
        return {comment.body for comment in remarks.requests(user.forge.comments(pull))}

    site.dismiss(
        number, site.review(number, "old", "writer", "REQUEST_CHANGES", [("work.txt", 1, "a")])
    )
    for thread in range(4):
        site.review(number, "", lines=[("work.txt", 1, f"settled {thread}")])
        site.resolve(number, f"settled {thread}")
    site.comment(number, "LGTM, thanks! 🎉")
    assert requests() == set()

    site.review(number, "rename it", state="REQUEST_CHANGES", lines=[("work.txt", 1, "here")])
    site.comment(number, "LGTM, but why?", by="owner")
    assert requests() == {"rename it", "here", "LGTM, but why?"}

    time.sleep(user.patience)  # Gitea's clock counts seconds.
    site.review(number, "Fine as it is.", state="APPROVED", lines=[("work.txt", 1, "a nit")])
    assert requests() == {"LGTM, but why?"}
    assert [each.review.commit for each in user.forge.comments(pull) if each.verdict][
        -1
    ] == pull.head


def test_only_the_required_jobs_count_where_there_are_any(site, user):
    pull = user.propose()
    site.set_status(pull.head, "unit", "success")
    site.set_status(pull.head, "flaky", "failure")
    assert [job.weight for job in user.forge.jobs(pull)] == ["usual", "usual"]

    site.protect(checks=["unit"])

    weights = [(job.name, job.weight) for job in user.forge.jobs(pull)]
    assert weights == [("flaky", "optional"), ("unit", "required")]
    assert user.forge.merge(pull) == "merged"


@pytest.mark.parametrize("dismisses", [True, False])
def test_the_approvals_that_a_push_would_void_are_known(site, user, dismisses):
    site.protect(approvals=1, dismiss_stale=dismisses)
    pull = user.propose()
    site.review(pull.number, "", by="outsider", state="APPROVED")
    assert user.forge.endangered_approvals(pull) is None
    site.review(pull.number, "", state="APPROVED")

    expected = (["writer"], True) if dismisses else None
    assert user.forge.endangered_approvals(pull) == expected
    site.act_as("writer")  # Only an administrator may read the rule.
    assert user.forge.endangered_approvals(pull) == (["writer"], False)


def test_a_force_push_leaves_a_trace(site, user):
    pull = user.propose()
    user.push(pull.branch, "third", start=pull.head)
    until(lambda: user.forge.find(pull.branch).head != pull.head)
    assert user.forge.last_force_push(pull) is None

    user.git("push", "--force", site.url, f"{pull.head}:refs/heads/{pull.branch}")

    user.forge.find(pull.branch)
    until(lambda: user.forge.last_force_push(pull))


def test_a_fingerprint_changes_with_each_kind_of_news_and_with_nothing_else(site, user):
    pull = user.propose()
    number = pull.number
    earlier = user.git("rev-parse", "HEAD~")

    def current():
        return user.forge.fingerprints({number: [earlier]}).get(number)

    # Each follows a look at once, so that on Gitea some fall in the second of the one before.
    changes = [
        lambda: site.comment(number, "Why?"),
        lambda: site.review(number, "", state="APPROVED"),
        lambda: site.set_status(pull.head, "lint", "failure"),
        lambda: site.set_status(pull.head, "unit", "failure"),
        lambda: site.set_status(earlier, "docs", "failure"),
    ]
    for change in changes:
        look = user.forge.look(pull.branch, [earlier])
        assert look.fingerprint == current()
        change()
        assert look.fingerprint != current()

    look = user.forge.look(pull.branch, [earlier])
    assert (look.pull, look.comments) == (pull, user.forge.comments(pull))
    user.push(pull.branch, "third", start=pull.head)
    until(lambda: current() != look.fingerprint)
    site.close(number)
    assert current() is None
    assert user.forge.look(pull.branch, []) is None


def test_the_blockers_of_an_issue(site, user):
    done, *to_do, blocked = [site.create_issue(f"Task {n}") for n in range(5)]
    for blocker in (done, *to_do):
        site.block(blocked, blocker)
    elsewhere = site.block_from_elsewhere(blocked)
    site.close(done)
    issues = [user.forge.issue(number) for number in (done, *to_do)]

    assert [issue.is_open for issue in issues] == [False, True, True, True]
    assert set(user.forge.dependencies(blocked)) == {
        *((issue.number, issue.url, issue.is_open) for issue in issues),
        (None, elsewhere, True),
    }
    assert user.forge.dependencies(done) == []


def test_a_label_counts_while_a_writer_was_the_last_to_add_it(site, user):
    number = site.create_issue("Task", labels=["Porch", "bug"], by="writer")
    assert user.forge.was_labelled_by_writer(number, "porch")
    assert not user.forge.was_labelled_by_writer(number, "other")

    site.label(number, "later")
    site.unlabel(number, "Porch")
    assert not user.forge.was_labelled_by_writer(number, "porch")
    assert user.forge.was_labelled_by_writer(number, "bug")

    site.label(number, "Porch")
    assert user.forge.was_labelled_by_writer(number, "PORCH")


def test_a_comment_on_an_issue_is_masked_and_keeps_its_mark(site, user):
    number = site.create_issue("Task")
    token = "ghp_" + "a1B2c3D4e5F6" * 3

    user.forge.comment_on_issue(number, f"{AWKWARD} {token}\n\n{remarks.mark('started')}")

    [comment] = user.forge.discussion(number)
    assert comment.body.startswith(AWKWARD)
    assert token not in comment.body
    assert (comment.author, remarks.marks(comment)) == ("owner", ["started"])


def test_an_issue_that_was_filed_is_found_again_unless_a_stranger_filed_it(site, user):
    since = datetime(2020, 1, 1, tzinfo=UTC)
    site.act_as("outsider")
    user.forge.open_issue("Decoy", "the mark")
    site.act_as("owner")
    assert user.forge.issue_with("the mark", since, "owner") is None

    filed = user.forge.open_issue("Later", "With the mark.")
    site.close(filed.number)

    assert user.forge.issue_with("the mark", since, "owner") == filed._replace(is_open=False)


def test_merge_takes_only_the_given_head_and_can_be_repeated(site, user):
    base = user.on_server("rev-parse", "main")
    approved = user.propose()
    head = user.push(approved.branch, "third", start=approved.head)
    with pytest.raises(Refused, match=f"its head is now {head[:12]}"):
        user.forge.merge(approved)
    assert user.on_server("rev-parse", "main") == base

    pull = replace(approved, head=head)
    user.forge.merge(pull)
    user.forge.merge(pull)
    assert user.on_server("rev-parse", "main^@").split() == [base, head]
    merged = replace(pull, state="merged")
    assert user.forge.open(pull.branch, "main", "Again", "") == merged
    user.git("push", site.url, f":{pull.branch}")
    assert user.forge.find(pull.branch) == merged


def test_work_pushed_after_a_merge_is_not_taken_for_merged(user):
    pull = user.propose()
    user.forge.merge(pull)
    head = user.push(pull.branch, "later", start=pull.head)
    assert user.forge.find(pull.branch) == replace(pull, state="merged")
    with pytest.raises(Refused, match="was merged at"):
        user.forge.merge(replace(pull, head=head))
    second = user.forge.open(pull.branch, "main", "More", "")
    assert (second.state, second.head) == ("open", head)


def test_merge_prefers_rebase_to_squash(site, user):
    site.allow("squash", "rebase")
    user.forge.merge(user.propose())
    assert user.on_server("log", "--format=%s", "main").splitlines() == [
        "second",
        "first",
        "Initial commit",
    ]


def test_merge_uses_the_configured_method_or_none(site, user):
    pull = user.propose()
    site.allow("merge", "squash")
    user.setting["mergeMethod"] = "rebase"
    with pytest.raises(Refused, match="is rebase, but main takes only merge, squash"):
        user.forge.merge(pull)
    user.setting["mergeMethod"] = "squash"
    user.forge.merge(pull)
    assert user.on_server("rev-list", "--count", "main") == "2"
    assert user.on_server("show", "main:work.txt") == "second"


def test_an_administrator_does_not_pass_branch_protection(site, user):
    site.protect(checks=["unit"], approvals=1)
    pull = user.propose()
    with pytest.raises(Refused, match="checks"):
        user.forge.merge(pull)
    site.set_status(pull.head, "unit", "success")
    with pytest.raises(Refused, match=r"reviews|approvals"):
        user.forge.merge(pull)
    assert user.on_server("rev-list", "--count", "main") == "1"

    site.review(pull.number, "", state="APPROVED")
    user.forge.merge(pull)
    assert user.on_server("rev-parse", "main^2") == pull.head


def test_a_conflict_is_named(site, user):
    base = user.push("main", "theirs")
    pull = user.propose()
    user.patience /= 30
    with pytest.raises(Refused, match="conflicts with main"):
        user.forge.merge(pull)
    assert user.on_server("rev-parse", "main") == base


def test_a_fork_proposes_to_upstream(site, user):
    fork = site.fork()
    namesake = user.propose("fix")
    site.act_as("outsider")
    user.remotes = {"origin": fork, "upstream": site.url}
    assert user.forge.find("fix") is None

    head = user.push("fix", "from the fork")
    pull = user.forge.open("fix", "main", "From the fork", "")
    assert pull.number != namesake.number
    assert site.pull(pull.number)["head"]["sha"] == head
    assert user.forge.look("fix", []).pull.number == pull.number
    assert user.forge.open("fix", "main", "Again", "") == pull

    site.comment(pull.number, "thanks", by="owner")
    user.forge.comment(pull, "welcome")
    assert [each.can_write for each in user.forge.comments(pull)] == [True, False]
    with pytest.raises(Refused, match=r"cannot write|not allowed to merge"):
        user.forge.merge(pull)


def test_a_bad_token_gets_a_remedy_and_is_not_shown(site, user):
    token = "0123456789abcdef0123456789abcdef01234567"
    user.env = {"GH_ENTERPRISE_TOKEN": token, "GITEA_TOKEN": token, "GH_DEBUG": "api"}
    with pytest.raises(PorchError, match="wrong or expired") as raised:
        user.forge.issue(1)
    assert "_TOKEN" in raised.value.hint
    assert token not in str(raised.value)


def test_a_missing_token_gets_a_remedy(site, user):
    user.env = {"GH_ENTERPRISE_TOKEN": None, "GITEA_TOKEN": None}
    with pytest.raises(PorchError, match=r"not logged in|token missing|has no token") as raised:
        user.forge.issue(1)
    assert "_TOKEN" in raised.value.hint


def test_an_unknown_repository_is_named(site, user):
    user.remotes["origin"] = site.url.replace(site.slug, "owner/absent")
    with pytest.raises(PorchError, match="has no repository owner/absent"):
        user.forge.find("main")
