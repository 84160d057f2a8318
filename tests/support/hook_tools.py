"""Git hooks for a bench: by hand, or by the real hook managers, installed with no network."""

import json
import subprocess

from tests.support.components import pinned, system


def write_hook(bench, name, text, folder=".git/hooks"):
    path = bench.write(f"{folder}/{name}", f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def write_husky_layout(bench, scripts, folder=".husky"):
    """Commit these scripts, and install them as husky does: through an ignored folder `_`."""
    bench.commit({f"{folder}/{name}": f"{text}\n" for name, text in scripts.items()})
    bench.write(f"{folder}/_/.gitignore", "*")
    for name in scripts:
        script = f'"$(dirname "$0")/../{name}"'
        write_hook(bench, name, f'[ ! -f {script} ] || sh -e {script} "$@"', f"{folder}/_")
    bench.git("config", "core.hooksPath", f"{folder}/_")


def add_programs(bench, *names):
    for name in names:
        (bench.top / "bin" / name).symlink_to(system(name))


def add_npm(bench):
    add_programs(bench, "node", "npm", "npx", "basename", "uname")
    bench.env |= {"npm_config_offline": "true", "npm_config_update_notifier": "false"}


def package_json(*tools, **more):
    """A manifest with these tools, which npm installs as links into the tools folder."""
    links = {name: f"file:{pinned(f'node-hooks/node_modules/{name}')}" for name in tools}
    return json.dumps({"private": True, "devDependencies": links, **more}, indent=2) + "\n"


def run(bench, *command, cwd=None, stdin=""):
    """Run a program as the user does, and return what it printed. It must succeed."""
    done = subprocess.run(
        [*map(str, command)],
        cwd=cwd or bench.root,
        env=bench.env,
        input=stdin,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def npm_install(bench, folder="."):
    run(bench, "npm", "install", "--no-package-lock", "--no-audit", cwd=bench.root / folder)


def shared_hooks(bench):
    """The user's hooks and `core.hooksPath`: equal before and after if they were kept."""
    files = {}
    for path in (bench.root / ".git/hooks").iterdir():
        link = path.readlink() if path.is_symlink() else None
        files[path.name] = link, path.stat().st_mode, path.read_bytes()
    return files, bench.git("config", "core.hooksPath", check=False)
