"""The command line: shares the worlds among processes, and reports."""

import argparse
import multiprocessing
import os
import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks import simulation
from benchmarks.simulation import report
from benchmarks.simulation.forking import import_porch
from benchmarks.simulation.playing import Played, Result, play_world
from benchmarks.simulation.reducing import reduce
from benchmarks.simulation.world import plan_world

_MEMORY_FOLDER = Path("/dev/shm")
_FREE_BYTES_NEEDED = 2**30


def main() -> int:
    options = _parse_arguments()
    import_porch(options.source)
    numbers = [options.world]
    if options.world is None:
        numbers = _worlds_for(options.steps, options.seed)

    started = time.monotonic()
    results = []
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(options.jobs, context) as pool:
        for number, result in zip(numbers, pool.map(partial(_play, options), numbers), strict=True):
            results.append(result)
            _report_world(options, number, result.history)
            if number % 10 == 0:
                print(f"at world {number} of {len(numbers)}", file=sys.stderr)
    report.print_counts(results, time.monotonic() - started)
    return int(any(played.failures for result in results for played in result.history))


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.simulation",
        description=simulation.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--steps", type=int, default=2000, help="play at least this many steps")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1, help="play this many worlds at once")
    parser.add_argument("--source", type=Path, help="run the porch of this source tree")
    parser.add_argument("--world", type=int, help="play only this world, and show all its output")
    parser.add_argument("--keep", action="store_true", help="keep each world's folder")
    parser.add_argument(
        "--reduce",
        type=int,
        metavar="STEP",
        help="with --world, show only the steps that the failure at this step needs",
    )
    options = parser.parse_args()
    if options.steps < 1 or options.jobs < 1:
        parser.error("--steps and --jobs must be at least 1")
    if options.reduce and options.world is None:
        parser.error("--reduce needs --world")
    return options


def _worlds_for(steps: int, seed: int) -> list[int]:
    numbers: list[int] = []
    while steps > 0:
        numbers.append(len(numbers) + 1)
        steps -= plan_world(seed, numbers[-1]).length
    return numbers


def _play(options: argparse.Namespace, number: int) -> Result:
    plan = plan_world(options.seed, number)
    folder = Path(tempfile.mkdtemp(prefix="porch-simulation-", dir=_quickest_folder())).resolve()
    try:
        result = play_world(plan, folder)
        for index, played in enumerate(result.history):
            if played.number == options.reduce and played.failures:
                result.history = reduce(plan, result.history[: index + 1], folder)
                break
        return result
    except Exception as error:
        error.add_note(f"This was in world {number} of seed {options.seed}.")
        raise
    finally:
        if options.keep:
            print(f"World {number} is kept in {folder / 'world'}", flush=True)
        else:
            shutil.rmtree(folder, ignore_errors=True)


def _quickest_folder() -> Path | None:
    """Return a folder in memory if there is one with room, or None for the usual temporary one."""
    if not os.access(_MEMORY_FOLDER, os.W_OK):
        return None
    if shutil.disk_usage(_MEMORY_FOLDER).free < _FREE_BYTES_NEEDED:
        return None
    return _MEMORY_FOLDER


def _report_world(options: argparse.Namespace, number: int, history: list[Played]) -> None:
    failed = [played for played in history if played.failures]
    is_alone = options.world is not None
    if not failed and not is_alone:
        return
    print(f"\nSeed {options.seed}, world {number}: {plan_world(options.seed, number)}")
    if not is_alone:
        history = history[: history.index(failed[-1]) + 1]
    report.print_steps(history, with_output=is_alone)
    if failed:
        command = f"python -m benchmarks.simulation --seed {options.seed} --world {number}"
        if options.source:
            command += f" --source {options.source}"
        print(f"To play it again: {command} --keep")
        print(f"To find the steps that matter: {command} --reduce {failed[0].number}", flush=True)


if __name__ == "__main__":
    sys.exit(main())
