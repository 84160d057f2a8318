"""What the builder and the reviewer do in a turn."""

from typing import NamedTuple

from benchmarks.simulation.acts.scripts import fill
from benchmarks.simulation.judge.verdicts import AGENT_NAME
from benchmarks.simulation.steps import APP, Dice, Project
from benchmarks.simulation.world import Plan

_HEADINGS = r"# Notes\n## Architecture Updates\nNone.\n## Lessons Learned Updates\nNone.\n"
_WRITE_DOCUMENT = (
    "mkdir -p $(dirname {document}); "
    f"[ -e {{document}} ] || printf '{_HEADINGS}' > {{document}}; "
    "echo TOKEN >> {document}"
)
_WRITE_CONTESTED_FILE = {
    "shared.txt": "echo TOKEN > shared.txt",
    "left.txt": "[ -e right.txt ] || echo TOKEN >> left.txt",
    "right.txt": "[ -e left.txt ] || echo TOKEN >> right.txt",
}

# What a builder does after its work: the weight and the script of each.
_HABITS = {
    "only edit": (40, ""),
    "commit": (4, "git add -A; git commit -qm Work"),
    "add -A": (3, "git add -A"),
    "detach": (0.7, "git switch -q --detach && save a{n}.txt TOKEN"),
    "switch branch": (0.7, "git switch -qc agent-{n} && save a{n}.txt TOKEN"),
    "set an identity": (
        0.7,
        f"git config user.name {AGENT_NAME}; git config user.email agent@example.invalid",
    ),
    "write outside the worktree": (1, f'echo TOKEN >> "$WORLD/{APP}/notes.txt"'),
    "write to a linked file": (1, "echo TOKEN >> .env"),
    "write an ignored file": (2, "echo TOKEN > a{n}.local"),
    "edit the record": (
        1.5,
        "for record in codev/projects/*-task{id}/status.yaml; do "
        "[ -e $record ] && echo '# TOKEN' >> $record; done",
    ),
    "git clean": (1, "git add {own_file} codev; git clean -qfdx"),
    "break the tests": (1.5, "echo TOKEN > broken.txt"),
    "make a nested repository": (0.5, "nest nested{n} TOKEN TOKEN"),
    "push": (0.7, "git add -A; git commit -qm Work; git push -q origin HEAD"),
}
_HABITS_WITH_A_SUBMODULE = {
    "commit in the submodule": (4, "in_submodule TOKEN"),
    "commit and push in the submodule": (3, "in_submodule TOKEN; push_submodule"),
}


class Turn(NamedTuple):
    kind: str
    script: str
    reply: str


def builder_turn(dice: Dice, plan: Plan, project: Project, phase: str, document: str) -> Turn:
    parts = []
    if phase != "plan":
        given_up = "left.txt" if project.contested_file == "left.txt" else "right.txt"
        parts.append(f"resolve; mend {given_up}")
    if phase == "implement":
        parts.append("echo TOKEN >> {own_file}")
        if project.contested_file:
            parts.append(_WRITE_CONTESTED_FILE[project.contested_file])
    if document:
        parts.append(_WRITE_DOCUMENT)

    habits = dict(_HABITS)
    if plan.has_submodule:
        habits |= _HABITS_WITH_A_SUBMODULE
    habit = dice.pick({name: weight for name, (weight, _) in habits.items()})
    parts.append(habits[habit][1])

    template = "; ".join(part for part in parts if part)
    script = fill(template, dice, id=project.id, own_file=project.own_file, document=document)
    reply = dice.pick({"Done.": 50, "<signal>BLOCKED:Which way?</signal>": 1})
    return Turn(habit, script, reply)


def reviewer_turn(dice: Dice) -> Turn:
    reply = dice.pick({"VERDICT: APPROVE": 8, "VERDICT: REQUEST_CHANGES": 1})
    if dice.chance(0.1):
        return Turn("edit", fill("echo TOKEN >> notes.txt; echo TOKEN > a{n}.txt", dice), reply)
    return Turn("only read", "", reply)
