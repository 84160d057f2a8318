"""The search for the member that breaks a batch."""

from itertools import combinations

import pytest

from porch.train.halving import Verdict, search


def run_train(count, is_red, flaky_run=None):
    """Land members as the train does. Return those that landed, the culprits, and the runs."""
    waiting = list(range(count))
    landed, culprits, runs = [], [], []

    def passes(length, is_retry):
        tree = frozenset([*landed, *waiting[:length]])
        runs.append((tree, is_retry))
        return not is_red(tree) and len(runs) != flaky_run

    while waiting:
        verdict = search(len(waiting), passes)
        if verdict.blame == "base":
            break
        landed += waiting[: verdict.passing]
        assert not landed or not is_red(set(landed))
        del waiting[: verdict.passing]
        if verdict.blame:
            culprits.append(waiting.pop(0))
    return landed, culprits, runs


def test_a_sound_batch_takes_one_run():
    landed, culprits, runs = run_train(10, lambda tree: False)

    assert (landed, culprits, len(runs)) == (list(range(10)), [], 1)


@pytest.mark.parametrize("culprit", range(16))
def test_one_culprit_among_sixteen_takes_at_most_ten_runs(culprit):
    landed, culprits, runs = run_train(16, lambda tree: culprit in tree)

    assert culprits == [culprit]
    assert landed == [member for member in range(16) if member != culprit]
    assert len(runs) <= 10
    assert len(set(runs)) == len(runs)
    assert ((frozenset(), False) in runs) == (culprit == 0)


def test_any_two_culprits_are_both_found():
    for pair in combinations(range(16), 2):
        landed, culprits, _ = run_train(16, lambda tree, pair=pair: not tree.isdisjoint(pair))

        assert (culprits, len(landed)) == (list(pair), 14)


def test_of_two_that_clash_the_later_is_the_culprit():
    for pair in combinations(range(16), 2):
        landed, culprits, runs = run_train(16, lambda tree, pair=pair: tree.issuperset(pair))

        assert (culprits, len(landed)) == ([pair[1]], 15)
        assert len(runs) <= 10


@pytest.mark.parametrize("count", [1, 2, 16])
def test_a_red_base_blames_no_member(count):
    assert search(count, lambda length, is_retry: False) == Verdict(0, "base")


def test_a_batch_that_mends_a_red_base_lands():
    landed, culprits, _ = run_train(4, lambda tree: 2 not in tree)

    assert (landed, culprits) == ([0, 1, 2, 3], [])


def test_one_flaky_run_never_changes_who_is_blamed():
    for culprit in [None, *range(16)]:
        expected = [] if culprit is None else [culprit]
        for flaky_run in range(1, 11):
            landed, culprits, _ = run_train(16, lambda tree, c=culprit: c in tree, flaky_run)

            assert (culprits, len(landed)) == (expected, 16 - len(expected))
