"""What people do with git. Each table gives an act's name, its weight and its script.

A script may fail, as a person's command may. The functions that they call are in `functions.sh`.
"""

from benchmarks.simulation.acts.scripts import fill
from benchmarks.simulation.steps import APP, SECOND_CLONE, Act, Dice, Project
from benchmarks.simulation.world import Plan

Table = dict[str, tuple[float, str]]

_IN_ANY_CHECKOUT: Table = {
    "edit": (4, "echo TOKEN >> notes.txt"),
    "edit a contested file": (1, "echo TOKEN >> shared.txt"),
    "stage, and edit again": (2, "echo TOKEN > s{n}.txt; git add s{n}.txt; echo TOKEN > s{n}.txt"),
    "write an untracked file": (4, "echo TOKEN > u{n}.txt"),
    "write an ignored file": (4, "echo TOKEN > i{n}.local"),
    "commit": (6, "save c{n}.txt TOKEN"),
    "commit everything": (2, "git add -A; git commit -qm Everything"),
    "detach and commit": (1.5, "git switch -q --detach && save d{n}.txt TOKEN"),
    "stash": (2, "echo TOKEN >> notes.txt; git stash -q"),
    "pop a stash": (1, "git stash pop"),
    "switch branch": (1, "git switch -qc side-{n} && save c{n}.txt TOKEN"),
    "stop in a rebase": (
        1.5,
        "save c{n}.txt TOKEN && git rebase -q --exec false HEAD~1; echo TOKEN > r{n}.txt",
    ),
    "stop in a merge": (
        1.5,
        "git switch -qc side-{n} && save m{n}.txt TOKEN; git switch -q - && "
        "git merge --no-ff --no-commit side-{n}",
    ),
    "bisect": (1, "git bisect start HEAD HEAD~2"),
    "abort": (1, "abort"),
    "continue": (1, "go_on"),
    "make a nested repository": (1, "nest nested{n} TOKEN TOKEN"),
    "make an ignored repository": (1, "nest nested{n}.local TOKEN TOKEN"),
}

_WITH_A_SUBMODULE: Table = {
    "commit in the submodule": (3, "in_submodule TOKEN"),
    "edit in the submodule": (2, "[ -e lib/.git ] && echo TOKEN >> lib/lib.txt"),
    "update the submodule": (2, "git submodule -q update --init"),
}

_IN_THE_MAIN_CHECKOUT: Table = {
    "commit on the base": (
        6,
        "git switch -q main && save c{n}.txt TOKEN; git switch -q {home}",
    ),
    "commit a conflict": (2, "echo TOKEN > shared.txt; git commit -qm Shared shared.txt"),
    "commit one of the pair": (1, "[ -e left.txt ] || save right.txt TOKEN"),
    "write a project's file": (0.7, "echo TOKEN >> {own_file}"),
    "drop the last commit": (0.7, "git reset -q --keep HEAD~1"),
    "revert": (1, "git revert --no-edit -m 1 $(git rev-list -1 --first-parent --merges HEAD)"),
    "merge by hand": (1.2, "git merge --no-edit {branch} || go_on"),
    "squash by hand": (1.2, "git merge --squash {branch} && git commit -qm Squashed"),
    "collect garbage": (1.5, "git reflog expire --expire=now --all; git gc -q --prune=now"),
    "add a worktree": (
        0.7,
        "git worktree add -q -b mine/{id} ../mine-{id} && echo TOKEN > ../mine-{id}/u{n}.txt",
    ),
    "delete a worktree's folder": (0.3, 'rm -rf "$(cd "$WORLD/{worktree}" && pwd -P)"'),
}

_WITH_A_REMOTE: Table = {
    "pull": (3, "git pull -q --no-rebase --no-edit origin main"),
    "pull with a rebase": (1, "git pull -q --rebase origin main"),
    "fetch": (2, "git fetch -q --prune; git fetch -q origin main:main"),
    "push": (4, "git push -q origin main"),
}

_IN_A_WORKTREE: Table = {
    "rebase the project's branch": (4, "git rebase -q main"),
    "merge the base in": (2, "git merge --no-edit main"),
    "amend": (1, "echo TOKEN >> notes.txt; git commit -q --amend --no-edit notes.txt"),
}

_IN_THE_SECOND_CLONE: Table = {
    "push to the base": (
        4,
        "git fetch -q; git switch -q --detach origin/main && save c{n}.txt TOKEN && "
        "git push -q origin HEAD:main; git switch -q main; git merge -q --ff-only origin/main",
    ),
    "push a conflict to the base": (
        1,
        "git pull -q --ff-only && save shared.txt TOKEN && git push -q",
    ),
    "push to a project's branch": (
        3,
        "git fetch -q; git switch -q --detach origin/{branch} && save c{n}.txt TOKEN && "
        "git push -q origin HEAD:{branch}; git switch -q main",
    ),
}

# What a person does when porch refuses to go on.
_TIDY_THE_MAIN_CHECKOUT = (
    "go_on || abort; git config --remove-section user; git stash -q; git switch -q {home}; "
    "if [ -e {own_file} ]; then git clean -qf {own_file}; fi; "
    "if ! sh check.sh; then mend right.txt; git commit -qam Mend; fi"
)
_TIDY_A_WORKTREE = (
    "go_on || abort; git config --remove-section user; git switch -q {branch}; push_submodule; "
    "rm -rf nested*[0-9]; git add -A; git commit -qm Tidy"
)
_SYNC_A_PROJECT = "git pull -q --no-rebase --no-edit origin {branch} || abort"
_SYNC_THE_BASE = (
    "git switch -q main && git pull -q --no-rebase --no-edit origin main || go_on; "
    "git push -q origin main; git switch -q {home}"
)


def ordinary_act(dice: Dice, plan: Plan, project: Project) -> Act:
    """Choose an act in the main checkout, in this project's worktree or in the second clone."""
    places = {"main checkout": 6, "worktree": 2.5}
    if plan.has_remote:
        places["second clone"] = 0.7
    place = dice.pick(places)
    if place == "second clone":
        return _choose(dice, plan, project, "second clone", _IN_THE_SECOND_CLONE)

    table = dict(_IN_ANY_CHECKOUT)
    if plan.has_submodule:
        table |= _WITH_A_SUBMODULE
    if place == "worktree":
        table |= _IN_A_WORKTREE
    else:
        table |= _IN_THE_MAIN_CHECKOUT
        if plan.has_remote:
            table |= _WITH_A_REMOTE
    return _choose(dice, plan, project, place, table)


def fetch_in_second_clone() -> Act:
    return Act("second clone: fetch", SECOND_CLONE, "git fetch -q --prune")


def act_during_a_merge(dice: Dice, plan: Plan, project: Project) -> Act:
    """Choose a commit that moves the base while porch is merging."""
    names = ("commit on the base", "commit one of the pair")
    table = {name: (1, _IN_THE_MAIN_CHECKOUT[name][1]) for name in names}
    return _choose(dice, plan, project, "main checkout", table)


def act_during_a_turn(dice: Dice, plan: Plan, project: Project) -> Act:
    """Choose something that the user writes while an agent is at work."""
    names = ("edit", "write an untracked file", "write an ignored file", "commit")
    table = {name: _IN_ANY_CHECKOUT[name] for name in names}
    return _choose(dice, plan, project, dice.pick({"worktree": 3, "main checkout": 1}), table)


def tidy_up(dice: Dice, plan: Plan, project: Project, place: str) -> Act:
    """Clear away what commonly holds a project up, in the `main checkout` or its `worktree`."""
    script, sync = _TIDY_A_WORKTREE, _SYNC_A_PROJECT
    if place == "main checkout":
        script, sync = _TIDY_THE_MAIN_CHECKOUT, _SYNC_THE_BASE
    if plan.has_remote:
        script += f"; {sync}"
    return _choose(dice, plan, project, place, {"tidy up": (1, script)})


def _choose(dice: Dice, plan: Plan, project: Project, place: str, table: Table) -> Act:
    name = dice.pick({name: weight for name, (weight, _) in table.items()})
    script = fill(
        table[name][1],
        dice,
        id=project.id,
        branch=project.branch,
        own_file=project.own_file,
        worktree=project.worktree(),
        home=plan.home_branch,
    )
    folders = {"main checkout": APP, "worktree": project.worktree(), "second clone": SECOND_CLONE}
    return Act(f"{place}: {name}", folders[place], script)
