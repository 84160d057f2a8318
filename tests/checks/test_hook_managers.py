"""Whole projects under the real husky, lint-staged, commitlint, pre-commit and lefthook."""

import json

import pytest

from tests.support.bench import FIX
from tests.support.components import pinned
from tests.support.hook_tools import add_npm, npm_install, package_json, run, shared_hooks

pytestmark = pytest.mark.component

UNTIDY_JS = "const answer   =   42"
TIDY_JS = "const answer = 42;"
LINT_STAGED = {"lint-staged": {"*.js": "prettier --write"}}


def finish_with(bench, path, text):
    """Take a project whose builder writes this file to its last gate, and approve that."""
    bench.script("implement", f"{FIX}; echo '{text}' > {path}; echo 'COMMIT: feat: answer 42'")
    bench.reach("pr", "air")
    assert "hook" not in bench.warnings()
    assert "husky" not in bench.warnings()
    bench.go_on(None)
    assert [who for who in bench.turns() if who != "reviewer"] == ["implement", "pr"]


def land(bench):
    bench.merge()
    bench.clean_up()


def test_husky_with_lint_staged_and_commitlint(bench):
    add_npm(bench)
    tools = ["husky", "lint-staged", "prettier"]
    tools += ["@commitlint/cli", "@commitlint/config-conventional"]
    bench.commit(
        {
            "package.json": package_json(*tools, scripts={"prepare": "husky"}, **LINT_STAGED),
            ".commitlintrc.json": json.dumps({"extends": ["@commitlint/config-conventional"]}),
            ".husky/pre-commit": "lint-staged\n",
            ".husky/commit-msg": 'commitlint --edit "$1"\n',
            ".gitignore": "node_modules\n",
        }
    )
    npm_install(bench)
    mine = shared_hooks(bench)

    finish_with(bench, "app.js", UNTIDY_JS)

    assert bench.git("show", "builder/air-1:app.js") == TIDY_JS
    commitlint = bench.root / "node_modules/.bin/commitlint"
    verdicts = run(bench, commitlint, "--verbose", "--from=main", "--to=builder/air-1")
    assert verdicts.count("found 0 problems") == len(bench.subjects()) > 2
    land(bench)
    assert shared_hooks(bench) == mine


def test_pre_commit_with_a_formatter_that_rewrites_and_fails(bench):
    tools = pinned("python-hooks/bin")
    black = {"id": "black", "name": "black", "language": "system", "types": ["python"]}
    hooks = [{**black, "entry": str(tools / "black")}]
    # This installs one hook more than the user has.
    install = f"{tools}/pre-commit install --hook-type pre-commit --hook-type pre-push"
    bench.configure({"worktree": {"postSpawn": [install]}})
    settings = {"repos": [{"repo": "local", "hooks": hooks}]}
    bench.write(".pre-commit-config.yaml", json.dumps(settings))
    run(bench, tools / "pre-commit", "install")
    mine = shared_hooks(bench)

    finish_with(bench, "app.py", "answer   =   42")

    assert bench.git("show", "builder/air-1:app.py") == "answer = 42"
    assert ".pre-commit-config.yaml" not in bench.git("ls-tree", "builder/air-1")
    land(bench)
    assert shared_hooks(bench) == mine


def test_lefthook_with_local_settings(bench):
    add_npm(bench)
    # A copy, so that each checkout's installer writes its own path into the hook.
    platform = next(pinned("node-hooks/node_modules").glob("lefthook-*/bin/lefthook"))
    install = f"mkdir -p tools; cp {platform} tools/; tools/lefthook install"
    tidy = {"glob": "*.js", "run": "npx prettier --write {staged_files}", "stage_fixed": True}
    note = {"run": 'pwd >> "$HOME/local-ran"'}
    bench.configure({"worktree": {"postSpawn": ["npm install --no-package-lock", install]}})
    bench.commit(
        {
            "package.json": package_json("prettier"),
            "lefthook.yml": json.dumps({"pre-commit": {"commands": {"tidy": tidy}}}),
            ".gitignore": "node_modules\ntools\nlefthook-local.yml\n",
        }
    )
    bench.write("lefthook-local.yml", json.dumps({"pre-commit": {"commands": {"note": note}}}))
    run(bench, "sh", "-ec", install)
    mine = shared_hooks(bench)

    finish_with(bench, "app.js", UNTIDY_JS)

    assert bench.git("show", "builder/air-1:app.js") == TIDY_JS
    assert str(bench.worktree()) in (bench.home / "local-ran").read_text()
    land(bench)
    assert shared_hooks(bench) == mine


@pytest.mark.parametrize("post_spawn", [None, ["true"]])
def test_husky_in_a_subfolder(bench, post_spawn):
    add_npm(bench)
    # Like many, this installer does nothing where CI is set.
    scripts = {"prepare": '[ -n "$CI" ] || { cd .. && husky web/.husky; }'}
    manifest = package_json("husky", "lint-staged", "prettier", scripts=scripts, **LINT_STAGED)
    bench.configure({"worktree": {"postSpawn": post_spawn}})
    bench.commit(
        {
            "web/package.json": manifest,
            "web/.husky/pre-commit": "cd web && npx lint-staged\n",
            ".gitignore": "node_modules\n",
        }
    )
    npm_install(bench, "web")

    finish_with(bench, "web/app.js", UNTIDY_JS)

    assert bench.git("show", "builder/air-1:web/app.js") == TIDY_JS
    assert bench.git("config", "core.hooksPath") == "web/.husky/_"
