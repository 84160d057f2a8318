"""A backlog whose tasks go wrong in the ways that a night's do, and what must hold in the morning.

Each task has a part to play. The scripted agent finds it under the project's id.
"""

import subprocess
from dataclasses import dataclass

POLICY = [{"name": "small", "gates": ["pr"], "maxLines": 200, "exceptPaths": ["auth/**"]}]

_OWN_FILE = """mkdir -p {folder}; echo 'echo {id}' > {folder}/{id}.sh
echo 'test $(sh {folder}/{id}.sh) = {id}' > tests/test_{id}.sh"""
PARTS = {
    "plain": _OWN_FILE.replace("{folder}", "parts"),
    "guarded": _OWN_FILE.replace("{folder}", "auth"),
    # Its test passes only on a base that has the other's work.
    "builds on": """mkdir -p parts
echo 'test -e tests/test_{other}.sh && echo {id}' > parts/{id}.sh
echo 'test $(sh parts/{id}.sh) = {id}' > tests/test_{id}.sh""",
    "conflicts": """grep -qx 'echo {id}' list{other}.sh || echo 'echo {id}' >> list{other}.sh
echo 'sh list{other}.sh | grep -qx {id}' > tests/test_{id}.sh""",
    # The base's tests allow only one part to be heavy.
    "clashes": """mkdir -p parts; echo 'echo {id} # heavy' > parts/{id}.sh
echo 'test $(sh parts/{id}.sh) = {id}' > tests/test_{id}.sh""",
    "bends": """echo 'echo 2' > fixed{other}.sh
echo 'test $(sh fixed{other}.sh) = 2' > tests/test_fixed{other}.sh""",
    "asks": "echo '<signal>BLOCKED:Which colour?</signal>'",
}
LEFT_FOR_A_PERSON = {"guarded": "gate", "bends": "gate", "asks": "blocked"}

_MEND_AND_DESCRIBE = """
sed -i '/^[<=>|]\\{7\\}/d' list*.sh
if [ $(cat parts/*.sh 2>/dev/null | grep -c heavy) -gt 1 ]; then
  sed -i 's/ # heavy//' parts/$PORCH_PROJECT_ID.sh
fi
write review.md; echo "Turn $turn." >> "$PORCH_ARTIFACT"
"""


@dataclass
class Task:
    id: str
    part: str
    other: str = ""
    """The project that it builds on, or the name of the file that it shares."""

    @property
    def after(self):
        return [self.other] if self.part == "builds on" else []

    @property
    def script(self):
        return PARTS[self.part].format(id=self.id, other=self.other)


def set_up(bench, tasks, **settings):
    """Give the base what the tasks work on, with the policy, and give the agent its parts."""
    files = {"tests/test_weight.sh": "test $(cat parts/*.sh 2>/dev/null | grep -c heavy) -le 1\n"}
    files["list.sh"] = "echo list\n"
    for task in tasks:
        bench.write(f"parts/{task.id}", task.script, root=bench.agent)
        if task.part == "conflicts":
            files[f"list{task.other}.sh"] = "echo list\n"
        if task.part == "bends":
            files[f"fixed{task.other}.sh"] = "echo 1\n"
            files[f"tests/test_fixed{task.other}.sh"] = f"test $(sh fixed{task.other}.sh) = 1\n"
    bench.commit(files)
    bench.configure({"porch": {"policy": POLICY, **settings}})
    bench.script("implement", '. "$here/parts/$PORCH_PROJECT_ID"')
    bench.script("pr", _MEND_AND_DESCRIBE)


def add(bench, tasks):
    for task in tasks:
        after = [f"--after={other}" for other in task.after]
        bench.porch("add", task.id, "-p", "air", "--task", f"Do part {task.id}", *after)


def expected(tasks):
    """Return the ids that land, the kind of need of those that need a person, and the queue."""
    landed, needs, queued = [], {}, {}
    for task in tasks:
        if not set(task.after) <= set(landed):
            queued[task.id] = task.after
        elif task.part in LEFT_FOR_A_PERSON:
            needs[task.id] = LEFT_FOR_A_PERSON[task.part]
        else:
            landed.append(task.id)
    return sorted(landed), needs, queued


def reported(report):
    """Return what `porch report --json` says, in the form of `expected`."""
    assert report["under_way"] == []
    return (
        sorted(project["id"] for project in report["landed"]),
        {need["id"]: need["kind"] for need in report["needs_you"]},
        {project["id"]: project["behind"] for project in report["queued"]},
    )


def check_fresh_clone(bench, source, landed):
    """Return how many commits of the base's own line were tested. Each landed project audits."""
    clone = bench.top / "morning"
    bench.git("clone", "-q", source, clone)
    for id in landed:
        [audited] = bench.porch("audit", id, "--json", cwd=clone).json()["projects"]
        assert audited["gaps"] == [], audited
        assert audited["approvals"]["pr"].startswith("policy small"), audited["approvals"]
    line = bench.git("rev-list", "--first-parent", "HEAD", "--", "tests", cwd=clone).split()
    for commit in line:
        bench.git("checkout", "-q", commit, cwd=clone)
        tests = subprocess.run(
            ["sh", "run-tests.sh"], cwd=clone, env=bench.env, capture_output=True
        )
        assert tests.returncode == 0, f"the base is red at {commit}"
    return len(line)
