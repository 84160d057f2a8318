"""The REST endpoints of the fake in `tests.support.github`."""

import json
import re
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from tests.support import github_description, github_graphql

# Short pages, so that a few items show whether a client reads them all.
PAGE_SIZE = 3
ROUTES = []


class Failure(Exception):
    def __init__(self, status, message, headers=None, **fields):
        self.status, self.headers = status, headers or {}
        self.body = {
            "message": message,
            "documentation_url": "https://docs.github.com/rest",
            **fields,
        }


@dataclass
class Request:
    user: str
    slug: str
    query: dict
    body: dict | None
    headers: dict
    """Of the reply."""
    url: str
    status: int | None = None
    """Of the reply, if it is not the usual one."""

    def page(self, items):
        number = int(self.query.get("page", 1))
        if len(items) > number * PAGE_SIZE:
            self.headers["Link"] = (
                f'<{self.url}?{urlencode({**self.query, "page": number + 1})}>; rel="next"'
            )
        return items[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]


def route(method, path, status=200, under="/repos/{owner}/{repo}"):
    template = under + path
    pattern = re.sub(r"\{\w+\}", "([^/]+)", template.replace("{branch}", "(.+)"))
    return lambda answer: ROUTES.append((method, template, re.compile(pattern), status, answer))


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        hub = self.server.hub
        parts = urlsplit(self.path)
        path = parts.path.removeprefix("/api/v3")
        if path.startswith("/logs/"):
            return self.send(200, {"Content-Type": "text/plain"}, hub.logs[int(path[6:])].encode())
        body = json.loads(self.receive() or "null")
        if path in ("/graphql", "/api/graphql"):
            return self.answer_query(hub, body)
        query, headers = (
            dict(parse_qsl(parts.query)),
            {"Content-Type": "application/json; charset=utf-8"},
        )
        template, status, answer, arguments = next(
            (template, status, answer, [unquote(group) for group in match.groups()])
            for method, template, pattern, status, answer in ROUTES
            if method == self.command and (match := pattern.fullmatch(path))
        )
        user = hub.accounts.get(self.headers.get("Authorization", "").removeprefix("token "))
        url = f"https://{self.headers['Host']}{parts.path}"
        with hub.lock:
            hub.requests.append((self.command, url))
            try:
                if hub.interruptions.get((self.command, answer.__name__)):
                    hub.interruptions[self.command, answer.__name__].pop(0)()
                if "Authorization" not in self.headers:
                    raise Failure(401, "Requires authentication")
                if user is None:
                    raise Failure(401, "Bad credentials")
                slug = "/".join(arguments[:2])
                found(not slug or slug in hub.repositories)
                request = Request(user, slug, query, body, headers, url)
                reply = answer(hub, request, *arguments[2:])
                status = request.status or status
                reply = github_description.padded(self.command, template, status, reply)
            except Failure as failure:
                status, reply = failure.status, failure.body
                headers |= failure.headers
            hub.faults += github_description.faults(
                self.command, template, query, body, status, reply
            )
        return self.send(status, headers, b"" if reply is None else json.dumps(reply).encode())

    do_GET = do_POST = do_PATCH = do_PUT = answer

    def answer_query(self, hub, body):
        with hub.lock:
            hub.requests.append((self.command, f"https://{self.headers['Host']}{self.path}"))
            try:
                if hub.interruptions.get(("POST", "graphql")):
                    hub.interruptions["POST", "graphql"].pop(0)()
                status, reply = 200, github_graphql.answer(hub, body, PAGE_SIZE)
            except Failure as failure:
                status, reply = failure.status, failure.body
        return self.send(status, {"Content-Type": "application/json"}, json.dumps(reply).encode())

    def receive(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        content = b""
        while size := int(self.rfile.readline(), 16):
            content += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return content

    def send(self, status, headers, content):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


def found(value):
    if not value:
        raise Failure(404, "Not Found")
    return value


def invalid(message):
    errors = [{"resource": "PullRequest", "code": "custom", "message": message}]
    return Failure(422, "Validation Failed", errors=errors)


def _repository(hub, slug):
    return {
        "id": list(hub.repositories).index(slug) + 1,
        "full_name": slug,
        "owner": hub.user(slug.split("/")[0]),
    }


def _issue(hub, issue):
    kind = "pull" if "branch" in issue else "issues"
    return {
        **{key: issue[key] for key in ("number", "title", "state")},
        "body": issue["body"] or None,
        "user": hub.user(issue["by"]),
        "labels": [{"name": name} for name in issue["labels"]],
        "html_url": f"https://{hub.host}/{hub.slug}/{kind}/{issue['number']}",
    }


def _issue_or_pull(hub, issue):
    return _issue(hub, issue) | ({"pull_request": {}} if "branch" in issue else {})


def pull_request(hub, pull):
    return _issue(hub, pull) | {
        "draft": pull["draft"],
        "merged_at": pull["merged_at"],
        "updated_at": hub.updated_at(pull),
        "head": {
            "ref": pull["branch"],
            "sha": hub.head(pull),
            "repo": _repository(hub, pull["source"]),
        },
        "base": {
            "ref": pull["base"],
            "sha": hub.tip(pull["base"]),
            "repo": _repository(hub, hub.slug),
        },
    }


def _pull(hub, number):
    return found("branch" in hub.issues.get(int(number), {})) and hub.issues[int(number)]


@route("GET", "")
def repository(hub, request):
    writes = hub.permission(request.user) != "read"
    keys = {
        "merge": "allow_merge_commit",
        "rebase": "allow_rebase_merge",
        "squash": "allow_squash_merge",
    }
    settings = {key: method in hub.methods for method, key in keys.items() if writes}
    permissions = {"admin": request.user == "owner", "push": writes, "pull": True}
    return _repository(hub, request.slug) | settings | {"permissions": permissions}


@route("GET", "/issues")
def issues(hub, request):
    labels = set(filter(None, request.query.get("labels", "").split(",")))
    state = request.query.get("state", "open")
    chosen = [
        issue
        for issue in hub.issues.values()
        if state in ("all", issue["state"]) and labels <= {*issue["labels"]}
    ]
    return [_issue_or_pull(hub, issue) for issue in request.page(chosen[::-1])]


@route("POST", "/issues", 201)
def open_issue(hub, request):
    number = hub.create_issue(request.body["title"], request.body["body"], by=request.user)
    return _issue(hub, hub.issues[number])


@route("GET", "/issues/{issue_number}/dependencies/blocked_by")
def blockers(hub, request, number):
    listed = []
    for blocker in request.page(hub.issues[int(number)]["blockers"]):
        if blocker in hub.issues:
            listed.append(_issue(hub, hub.issues[blocker]))
        else:
            listed.append({"number": 1, "state": "open", "html_url": blocker})
    return listed


@route("GET", "/issues/{issue_number}/events")
def events(hub, request, number):
    return request.page(found(hub.issues.get(int(number)))["events"])


@route("GET", "/user", under="")
def account(hub, request):
    if hub.is_installation:
        raise Failure(403, "Resource not accessible by integration")
    return hub.user(request.user) | {"user_view_type": "private"}


@route("GET", "/activity")
def activity(hub, request):
    assert request.query["activity_type"] == "force_push"
    pushes = [push for push in hub.force_pushes if push["ref"] == request.query["ref"]]
    return [push | {"activity_type": "force_push"} for push in reversed(pushes)]


@route("GET", "/issues/{issue_number}")
def issue(hub, request, number):
    return _issue_or_pull(hub, found(hub.issues.get(int(number))))


@route("GET", "/issues/{issue_number}/comments")
def comments(hub, request, number):
    return request.page(hub.issues[int(number)]["comments"])


@route("POST", "/issues/{issue_number}/comments", 201)
def add_comment(hub, request, number):
    return hub.comment(int(number), request.body["body"], request.user)


@route("GET", "/pulls")
def pulls(hub, request):
    chosen = [
        pull
        for pull in hub.issues.values()
        if "branch" in pull
        and request.query.get("state", "open") in ("all", pull["state"])
        and request.query.get("head") in (None, f"{pull['source'].split('/')[0]}:{pull['branch']}")
    ]
    return [pull_request(hub, pull) for pull in request.page(chosen[::-1])]


@route("POST", "/pulls", 201)
def open_pull(hub, request):
    owner, _, branch = request.body["head"].rpartition(":")
    source, base = f"{owner or 'owner'}/demo", request.body["base"]
    for field, commit in (("head", hub.tip(branch, source)), ("base", hub.tip(base))):
        if not commit:
            errors = [{"resource": "PullRequest", "field": field, "code": "invalid"}]
            raise Failure(422, "Validation Failed", errors=errors)
    for other in hub.issues.values():
        if (other.get("source"), other.get("branch"), other["state"]) == (source, branch, "open"):
            raise invalid(f"A pull request already exists for {owner or 'owner'}:{branch}.")
    if len(request.body["body"]) > 65_536:
        raise invalid("body is too long (maximum is 65536 characters)")
    number = hub.create_pull(branch, base, request.body["title"], request.body["body"], source)
    return pull_request(hub, hub.issues[number])


@route("GET", "/pulls/{pull_number}")
def pull(hub, request, number):
    pull = _pull(hub, number)
    reply = pull_request(hub, pull)
    state = hub.mergeable_state(pull)
    if "stack" in pull:
        reply["stack"] = pull["stack"]
    return reply | {
        "mergeable": None if state == "unknown" else state != "dirty",
        "mergeable_state": state,
    }


@route("PATCH", "/pulls/{pull_number}")
def edit_pull(hub, request, number):
    _pull(hub, number).update(request.body, edited_at=hub.now())
    return pull_request(hub, _pull(hub, number))


@route("GET", "/pulls/{pull_number}/reviews")
def reviews(hub, request, number):
    return request.page(_pull(hub, number)["reviews"])


@route("GET", "/pulls/{pull_number}/comments")
def line_comments(hub, request, number):
    return request.page(_pull(hub, number)["lines"])


@route("PUT", "/pulls/{pull_number}/merge")
def merge(hub, request, number):
    found(hub.permission(request.user) != "read")
    pull, method = _pull(hub, number), request.body.get("merge_method", "merge")
    if request.body.get("sha") not in (None, hub.head(pull)):
        raise Failure(409, "Head branch was modified. Review and try the merge again.")
    if hub.has_rule("merge_queue") or "stack" in pull:
        raise Failure(405, "Changes must be made through the merge queue, or with their stack")
    state = hub.mergeable_state(pull)
    # As on GitHub, an administrator passes protection without asking to.
    if state in ("dirty", "unknown") or (state == "blocked" and request.user != "owner"):
        raise Failure(405, "Pull Request is not mergeable")
    if method not in hub.methods:
        kind = "Merge commits" if method == "merge" else f"{method.title()} merges"
        raise Failure(405, f"{kind} are not allowed on this repository.")
    title, body = request.body.get("commit_title"), request.body.get("commit_message")
    return {
        "sha": hub.merge(pull, method, title, body),
        "merged": True,
        "message": "Pull Request successfully merged",
    }


@route("PUT", "/pulls/{pull_number}/merge-async", 202)
def merge_async(hub, request, number):
    pull, body = _pull(hub, number), request.body
    if pull["number"] in hub.queue:
        request.status = 200
        return {"status": "enqueued", "details": {"message": "It is in the queue."}}
    uuid = f"request-{len(hub.merge_requests)}"
    hub.merge_requests[uuid] = body
    details = {"message": "Accepted.", "uuid": uuid, "expected_head_sha": body["sha"]}
    details |= {"merge_method": "default", "merge_action": body["merge_action"]}
    return {"status": "pending", "details": details | {"bypass_rules": False}}


@route("GET", "/pulls/{pull_number}/merge-async/{uuid}")
def merge_result(hub, request, number, uuid):
    pull, asked = _pull(hub, number), hub.merge_requests[uuid]
    if asked["sha"] != hub.head(pull) or hub.mergeable_state(pull) in ("blocked", "dirty"):
        return {"status": "failed", "details": {"message": "Repository rule violations found."}}
    if asked["merge_action"] == "merge_queue":
        hub.queue.append(pull["number"])
        return {"status": "enqueued", "details": {"message": "It is in the queue."}}
    commit = hub.merge(pull, asked["merge_method"])
    return {"status": "merged", "details": {"message": "Merged.", "sha": commit}}


@route("GET", "/collaborators/{username}/permission")
def permission(hub, request, login):
    if hub.permission(request.user) == "read":
        raise Failure(403, "Must have push access to view collaborator permission.")
    role = hub.permission(login)
    return {
        "permission": {"triage": "read"}.get(role, role),
        "role_name": role,
        "user": hub.user(login),
    }


@route("GET", "/rules/branches/{branch}")
def rules(hub, request, branch):
    return request.page(hub.rules if branch == "main" else [])


@route("GET", "/branches/{branch}/protection")
def protection(hub, request, branch):
    found(request.user == "owner" and branch == "main" and hub.protection)
    return {
        "required_linear_history": {"enabled": hub.protection["linear"]},
        "required_pull_request_reviews": {"dismiss_stale_reviews": hub.protection["dismiss_stale"]},
    }


@route("GET", "/branches/{branch}")
def branch(hub, request, name):
    checks = hub.protection.get("checks", []) if name == "main" else []
    required = {"enforcement_level": "non_admins" if checks else "off", "contexts": checks}
    commit = {"sha": found(hub.tip(name, request.slug))}
    protection = {"required_status_checks": required}
    protection["enabled"] = name == "main" and bool(hub.protection)
    return {"name": name, "commit": commit, "protection": protection}


@route("GET", "/commits/{ref}/status")
def status(hub, request, commit):
    latest = list(hub.statuses.get(commit, {}).values())
    return {"sha": commit, "total_count": len(latest), "statuses": request.page(latest)}


@route("GET", "/commits/{ref}/check-runs")
def check_runs(hub, request, commit):
    runs = [run for run in reversed(hub.check_runs) if run["head_sha"] == commit]
    return {"total_count": len(runs), "check_runs": request.page(runs)}


@route("GET", "/check-runs/{check_run_id}/annotations")
def annotations(hub, request, run):
    return request.page(hub.annotations[int(run)])


@route("GET", "/actions/runs")
def workflow_runs(hub, request):
    runs = [
        run for run in hub.workflow_runs if request.query.get("head_sha") in (None, run["head_sha"])
    ]
    return {"total_count": len(runs), "workflow_runs": request.page(runs)}


@route("GET", "/actions/jobs/{job_id}/logs", 302)
def log(hub, request, job):
    if not hub.logs.get(int(job)):
        raise Failure(410, "Gone")
    request.headers["Location"] = f"https://{hub.host}/logs/{job}"
