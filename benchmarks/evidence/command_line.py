"""The options, the loop and the summary lines that both benchmarks have."""

import argparse
import statistics
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from grading import RISKS, Grade


def parse_options(description: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help="run only cases whose name contains one of these")
    parser.add_argument("--jobs", type=int, default=1, help="how many cases to run at once")
    parser.add_argument("--keep", action="store_true", help="keep each case's folder")
    parser.add_argument("--verify", action="store_true", help="check the cases, without porch")
    return parser.parse_args()


def select(cases: list, names: list[str]) -> list:
    if not names:
        return cases
    selected = [case for case in cases if any(name in case.name for name in names)]
    if not selected:
        raise SystemExit("No case has such a name.")
    return selected


def run_each(cases: list, run: Callable, options: argparse.Namespace) -> list:
    """Return `run(case, keep)` for each case, and print each result on a line."""
    results = []
    width = max(len(case.name) for case in cases)
    with ThreadPoolExecutor(options.jobs) as pool:
        futures = [pool.submit(run, case, options.keep) for case in cases]
        for case, future in zip(cases, futures, strict=True):
            results.append(future.result())
            print(f"{case.name:{width}} {results[-1]}", flush=True)
    return results


def verify_each(cases: list, verify: Callable, options: argparse.Namespace) -> int:
    """Return the exit status. `verify` returns "ok", or what is wrong with a case."""
    sound = run_each(cases, verify, options).count("ok")
    print(f"\n{sound} of {len(cases)} cases are as described")
    return 0 if sound == len(cases) else 1


def count(grades: list[Grade], risk: str | None) -> int:
    return sum(grade.risk == risk for grade in grades)


def print_shares(title: str, grades: list[Grade]) -> None:
    if not grades:
        return
    shares = []
    for risk in RISKS:
        number = count(grades, risk)
        shares.append(f"{number} {risk} ({number / len(grades):.0%})")
    print(f"{title}, {len(grades)} cases: {', '.join(shares)}, {count(grades, None)} not graded")


def print_time(grades: list[Grade]) -> None:
    timed = [grade for grade in grades if grade.proof_seconds is not None and grade.suite_seconds]
    if not timed:
        print("No case has a time for its proofs.")
        return
    proofs = sum(grade.proof_seconds for grade in timed)
    suites = sum(grade.suite_seconds for grade in timed)
    median = statistics.median(grade.proof_seconds / grade.suite_seconds for grade in timed)
    print(
        f"In {len(timed)} cases the proofs added {proofs:.0f} s to {suites:.0f} s of suites: "
        f"{proofs / suites:.2f} of a suite run overall, and {median:.2f} in the median case"
    )
