from collections import Counter

import pytest

from service.runtime.pace import Pace


def settle(pace, seconds_for, *, waiting=1000, runs=600, row_bytes=100):
    """The batch that is run most often, with `waiting` one-row requests in the queue."""
    sizes = Counter()
    for _ in range(runs):
        rows = min(pace.size, waiting)
        pace.record(rows, rows * row_bytes, seconds_for(rows))
        sizes[rows] += 1
    [(usual, count)] = sizes.most_common(1)
    assert count > 0.9 * runs
    return usual


@pytest.mark.parametrize(
    ("seconds_for", "best"),
    [
        (lambda rows: 1e-3 + 1e-6 * rows, 64),
        (lambda rows: 1e-3 * rows**1.1, 1),
        (lambda rows: 1e-2 * rows, 1),
        (lambda rows: 1e-3 + 1e-4 * rows * (1 if rows <= 16 else 2), 16),
    ],
)
def test_the_size_settles_where_a_row_costs_least(seconds_for, best):
    assert settle(Pace(64), seconds_for) == best


def test_the_size_respects_the_ceiling_and_the_queue():
    assert settle(Pace(6), lambda _: 1e-3) == 6
    assert settle(Pace(64), lambda _: 1e-3, waiting=10) == 10


def test_slow_runs_do_not_merge_into_slower_ones():
    assert settle(Pace(64), lambda rows: 0.6 + 0.01 * rows) == 1


@pytest.mark.parametrize(("weights_mib", "size"), [(10, 1), (400, 4)])
def test_large_tensors_are_merged_only_to_share_larger_weights(weights_mib, size):
    pace = Pace(64, weights_mib * 2**20)
    pace.record(1, 10 * 2**20, 1e-3)
    assert pace.size == size


@pytest.mark.parametrize(("shared_seconds", "best"), [(0.001, 1), (0.1, 8)])
def test_a_loop_merges_past_the_cache_only_for_a_clear_gain(shared_seconds, best):
    pace = Pace(64, has_loops=True)
    assert settle(pace, lambda rows: shared_seconds + 0.01 * rows, row_bytes=2**24) == best


def test_the_choice_follows_a_change_of_cost():
    pace = Pace(4)
    assert settle(pace, lambda rows: 1e-3 * rows**1.2) == 1
    settle(pace, lambda _: 1e-3, runs=6000)
    assert settle(pace, lambda _: 1e-3) == 4
