"""Prints a run's failures and its counts."""

from collections import Counter

from benchmarks.simulation.playing import Played, Result


def print_steps(history: list[Played], *, with_output: bool) -> None:
    for played in history:
        print(f"{played.number:4} {played.step}")
        if with_output or played.failures:
            for line in played.log:
                print(f"       | {line}")
        for failure in played.failures:
            print(f"       FAILED, {failure.rule}: {failure.detail}")


def print_counts(results: list[Result], seconds: float) -> None:
    steps = sum((result.steps for result in results), Counter())
    successes = sum((result.successes for result in results), Counter())
    counts: Counter[str] = Counter()
    failures: Counter[str] = Counter()
    for result in results:
        counts.update(result.counts)
        for played in result.history:
            failures.update(failure.rule for failure in played.failures)

    print(f"\n{'Steps':>7} {'Exit 0':>7}")
    for kind in sorted(steps):
        print(f"{steps[kind]:7} {successes[kind]:7}  {kind}")
    print()
    for name in sorted(counts):
        print(f"{counts[name]:7}  {name}")

    total = steps.total()
    commands = sum(count for kind, count in steps.items() if kind.startswith("porch:"))
    turns = sum(count for kind, count in steps.items() if kind.startswith("agent:"))
    print(
        f"\n{total} steps in {len(results)} worlds, in {seconds:.0f} s: "
        f"{commands / total:.0%} porch commands, {turns / total:.0%} agent turns, "
        f"{(total - commands - turns) / total:.0%} acts of people."
    )
    print(f"{failures.total()} failures.")
    for rule, count in failures.most_common():
        print(f"{count:7}  {rule}")
