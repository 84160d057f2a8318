"""Whether the tests notice mistakes in the engine, the guard and the audit.

    .venv/bin/python -m benchmarks.mutation [engine|guard|audit]... [--only FILE] [--survivors]

Each mutant is the code with one mistake in it. The tests that reach the mistake run against it in
a scratch copy, likeliest first, until one fails. A mutant counts as a survivor if no test reaches
it, or if none of those that start within its time, a minute by default, fails.
The run fails if under 90% of a target's mutants are killed, or if a named mutant survives.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from benchmarks.mutants import Mutant, mutants_of
from benchmarks.mutation_scratch import Scratch

CHECKOUT = Path(__file__).resolve().parent.parent
SURVIVORS = CHECKOUT / ".mutation_cache"
REQUIRED_SHARE = 0.9


class Named(NamedTuple):
    """A mistake that the tests must never miss: `old`, which the file has once, becomes `new`."""

    name: str
    path: str
    old: str
    new: str


class Target(NamedTuple):
    """Code and its tests, as globs."""

    sources: tuple[str, ...]
    tests: tuple[str, ...]
    named: tuple[Named, ...] = ()


TARGETS = {
    "engine": Target(
        sources=("src/porch/engine/*.py",),
        tests=("tests/engine",),
        named=(
            Named(
                "failed checks are accepted",
                "src/porch/engine/position.py",
                'return result.outcome != "failed" or self.check.optional',
                "return True",
            ),
            Named(
                "a check's result outlives an edit",
                "src/porch/engine/situation.py",
                "if result.digest != due.digest(self.content):",
                "if False:",
            ),
            Named(
                "an approval outlives an edit",
                "src/porch/engine/approvals.py",
                "return gate.digest is not None and",
                "return False and",
            ),
            Named(
                "an approval needs no signature",
                "src/porch/engine/edges.py",
                ', "approval_is_signed"',
                "",
            ),
            Named(
                "a gate is approved without its evidence",
                "src/porch/engine/edges.py",
                'valid = ("evidence_holds", ',
                "valid = (",
            ),
            Named(
                "merged work can be rejected",
                "src/porch/engine/edges.py",
                "if not phase.after_merge:",
                "if True:",
            ),
            Named(
                "a signal has no limit",
                "src/porch/engine/edges.py",
                '("within_limit",)',
                "()",
            ),
        ),
    ),
    "guard": Target(
        sources=(
            "src/porch/project/guard.py",
            "src/porch/project/tampering.py",
            "src/porch/status/store.py",
        ),
        tests=(
            "tests/status/test_store.py",
            "tests/project/test_guard_holding.py",
            "tests/project/test_guard_tampering.py",
        ),
        named=(
            Named(
                "the guard is switched off",
                "src/porch/status/store.py",
                'and make the copies the truth."""\n        with self.lock():',
                'and make the copies the truth."""\n        if False:',
            ),
        ),
    ),
    "audit": Target(
        sources=("src/porch/audit/*.py",),
        tests=("tests/audit",),
    ),
}


def main() -> int:
    parser = argparse.ArgumentParser(description="Run the tests against mutants of the code.")
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(TARGETS)}; the default is all")
    parser.add_argument("--only", metavar="FILE", help="mutate only the file whose path ends so")
    parser.add_argument("--survivors", action="store_true", help="try only what survived last time")
    parser.add_argument("--seconds", type=float, default=60, help="the time for each mutant")
    options = parser.parse_args()
    for name in options.targets:
        if name not in TARGETS:
            parser.error(f"there is no target {name!r}")

    passed = []
    for name in options.targets or TARGETS:
        mutants = all_mutants(TARGETS[name])
        if options.only:
            mutants = [mutant for mutant in mutants if Path(mutant.path).match(options.only)]
        if options.survivors:
            survivors = read_survivors(name)
            mutants = [mutant for mutant in mutants if key_of(mutant) in survivors]
        if mutants:
            passed.append(run_target(name, mutants, options.seconds, is_rerun=options.survivors))

    if not passed:
        print("There is no mutant to try.")
        # To have no survivors is good news. To have named no file is a mistake.
        return int(not options.survivors)
    return int(not all(passed))


def all_mutants(target: Target) -> list[Mutant]:
    """Return a target's named mutants, and then the generated ones."""
    mutants = [named_mutant(named) for named in target.named]
    for path in matching(target.sources):
        mutants += mutants_of(path, (CHECKOUT / path).read_text())
    return mutants


def named_mutant(named: Named) -> Mutant:
    source = (CHECKOUT / named.path).read_text()
    if source.count(named.old) != 1:
        raise SystemExit(f"For {named.name!r}, {named.path} must have this once: {named.old}")
    first_line = source.count("\n", 0, source.index(named.old)) + 1
    lines = range(first_line, first_line + named.old.count("\n") + 1)
    return Mutant(named.name, named.path, source.replace(named.old, named.new), lines, None)


def run_target(name: str, mutants: list[Mutant], seconds: float, *, is_rerun: bool) -> bool:
    """Try each mutant, and print the survivors and the score. Says whether the target passes."""
    target = TARGETS[name]
    started = time.monotonic()
    named = [mutant.name for mutant in target.named]
    print(f"{name}: trying {len(mutants)} mutants", flush=True)

    outcomes: Counter[str] = Counter()
    survivors = []
    paths = sorted({mutant.path for mutant in mutants})
    with tempfile.TemporaryDirectory(prefix="mutation-") as folder:
        # Otherwise the tests would set up their projects again for each mutant.
        os.environ["PORCH_TEST_SAVED"] = str(Path(folder, "saved"))
        scratch = Scratch(CHECKOUT, Path(folder).resolve(), paths, matching(target.tests))
        with closing(scratch):
            scratch.measure()
            for number, mutant in enumerate(mutants, 1):
                if number % 100 == 0:
                    print(f"{name}: at mutant {number}", file=sys.stderr)
                outcome = scratch.try_mutant(mutant, seconds)
                outcomes[outcome] += 1
                has_survived = outcome in ("survived", "not covered")
                if has_survived:
                    survivors.append(mutant)
                if has_survived or mutant.name in named:
                    print(f"{outcome}: {mutant.path}:{mutant.lines[0]} {mutant.name}", flush=True)
    write_survivors(name, mutants, survivors)

    killed = len(mutants) - len(survivors)
    share = killed / len(mutants)
    print(
        f"{name}: {killed}/{len(mutants)} killed ({share:.1%}), "
        f"{outcomes['timed out']} of them by the time limit; "
        f"{outcomes['not covered']} not covered; {time.monotonic() - started:.0f} s"
    )
    if any(mutant.name in named for mutant in survivors):
        return False
    # The share among earlier survivors says nothing about the whole.
    return is_rerun or share >= REQUIRED_SHARE


def matching(globs: tuple[str, ...]) -> list[str]:
    """Return the paths in the checkout that match. Each glob must match something."""
    paths = []
    for glob in globs:
        found = sorted(CHECKOUT.glob(glob))
        if not found:
            raise SystemExit(f"Nothing matches {glob}.")
        paths += [str(path.relative_to(CHECKOUT)) for path in found]
    return paths


def key_of(mutant: Mutant) -> str:
    return f"{mutant.path} {mutant.name}"


def read_survivors(name: str) -> set[str]:
    file = SURVIVORS / f"{name}.json"
    if not file.exists():
        return set()
    return set(json.loads(file.read_text()))


def write_survivors(name: str, tried: list[Mutant], survivors: list[Mutant]) -> None:
    """Remember the survivors for `--survivors`. Those that were not tried this time stay."""
    keys = read_survivors(name)
    keys -= {key_of(mutant) for mutant in tried}
    keys |= {key_of(mutant) for mutant in survivors}
    SURVIVORS.mkdir(exist_ok=True)
    (SURVIVORS / f"{name}.json").write_text(json.dumps(sorted(keys), indent=1))


if __name__ == "__main__":
    sys.exit(main())
