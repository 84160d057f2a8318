"""Rust, with Cargo."""

import re
import shlex

from porch.toolchains import scripts
from porch.toolchains.base import Command, Ecosystem, Part
from porch.toolchains.folder import Folder, strings, table


def detect(folder: Folder) -> Part | None:
    if not folder.first("Cargo.toml"):
        return None
    commands = [
        Command("build", "cargo build --workspace", "Cargo.toml"),
        Command("tests", f"cargo test --workspace{_features(folder)}", "Cargo.toml"),
    ]
    commands += _aliases(folder)
    clippy = _clippy(folder)
    if clippy:
        commands.append(clippy)
    return Part(commands, "cargo", _members(folder))


def _features(folder: Folder) -> str:
    """Return the option for the features without which tests are left out, or do not compile."""
    in_ci = re.findall(r"\bcargo (?:\+\S+ )?(?:test|nextest run)\b.*", folder.ci_text())
    if in_ci and all("--all-features" in line for line in in_ci):
        return " --all-features"
    wanted = []
    for name in table(folder.toml("Cargo.toml"), "features"):
        option = rf"(--features|-F)[ =][\"']?([\w/-]+[, ])*{re.escape(name)}(?![\w-])"
        is_always_given = in_ci and all(re.search(option, line) for line in in_ci)
        if is_always_given or name in ("test", "tests", "testing", "_test", "unix"):
            wanted.append(name)
    if not wanted:
        return ""
    return f" --features {shlex.quote(','.join(wanted))}"


def _aliases(folder: Folder) -> list[Command]:
    """Return the project's own names for `cargo test` with options, if CI runs them."""
    source = ".cargo/config.toml"
    commands = []
    for name, meaning in table(folder.toml(source), "alias").items():
        is_test = " ".join(strings(meaning)).startswith("test ")
        if is_test and scripts.names(folder.ci_text(), f"cargo {name}"):
            commands.append(Command("tests", f"cargo {shlex.quote(name)}", source))
    return commands


def _members(folder: Folder) -> list[str]:
    """Cargo refuses a crate under a workspace that is neither a member nor excluded."""
    manifest = folder.toml("Cargo.toml")
    if "workspace" not in manifest:
        return []
    excluded = strings(table(manifest, "workspace").get("exclude"))
    for name in folder.projects(["Cargo.toml"]):
        if re.search(r"(?m)^\[workspace\]", folder.text(f"{name}/Cargo.toml")):
            excluded.append(name)
    patterns = ["**"]
    for name in excluded:
        patterns += [f"!{name}", f"!{name}/**"]
    return patterns


def _clippy(folder: Folder) -> Command | None:
    source = folder.first("clippy.toml", ".clippy.toml")
    if "lints.clippy" in folder.text("Cargo.toml"):
        source = "Cargo.toml"
    in_ci = folder.ci_text()
    if source is None and "clippy" not in in_ci:
        return None
    text = "cargo clippy --workspace"
    # Without this, nearly all that clippy finds is a warning, and it exits 0.
    if re.search(r"(-D|--deny)[ =]?warnings", in_ci):
        text += " -- -D warnings"
    return Command("lint", text, source or "Cargo.toml", probe="cargo clippy --version")


ECOSYSTEM = Ecosystem(
    "Rust",
    detect,
    markers=("Cargo.toml",),
    lists_its_modules=True,
    test_files=r"(^|/)tests/[^/]+\.rs$",
    runners=r"\bcargo\b.* (test|nextest)\b",
    found_no_tests=r"(?m)^running 0 tests",
    found_tests=r"(?m)^running [1-9]",
)
