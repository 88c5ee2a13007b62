import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tardy_core.nightly.network.paired_test import Gaps, compare, judge, p_value_of
from tardy_core.nightly.settings import Trial
from tardy_core.nightly.splits import MOST_HELD_OUT, rolled

ORDER = ["train", "validation", "test"]


def judged(*groups, seed=0, days=1):
    """Each group is a source, a size, a count, and the challenger's mean gain."""
    rng = np.random.default_rng(seed)
    source, size, counts, gain = zip(*groups, strict=True)
    champion = rng.uniform(0.2, 0.6, sum(counts))  # Far more spread than any gain.
    challenger = champion - np.repeat(gain, counts) + rng.normal(0, 0.01, sum(counts))
    names = np.repeat(source, counts).astype(object)
    gaps = Gaps(
        names,
        np.repeat(size, counts),
        champion,
        challenger,
        champion * 0,
        np.arange(sum(counts)) // days,
    )
    return judge(gaps, compare(gaps), Trial())


@pytest.mark.parametrize(
    ("groups", "outcome"),
    [
        ([("generated", 10, 50, 0.01), ("generated", 20, 50, 0.01)], "better"),
        ([("generated", 10, 100, -0.01)], "not better"),
        ([("generated", 10, 29, 0.15)], "not enough evidence"),
        ([("generated", 10, 90, 0.05), ("generated", 20, 20, -0.03)], "worse at a size"),
        ([("generated", 10, 500, 0.0), ("inbox", 25, 30, 0.02)], "better"),
        ([("generated", 10, 100, 0.02), ("inbox", 25, 1, -0.05)], "better"),
    ],
)
def test_outcomes(groups, outcome):
    judgement = judged(*groups)
    assert (judgement.outcome, judgement.wins) == (outcome, outcome == "better")


def test_books_that_share_their_jobs_are_less_evidence():
    assert judged(("inbox", 25, 60, 0.02), days=2).outcome == "better"
    assert judged(("inbox", 25, 60, 0.02), days=5).outcome == "not enough evidence"


def test_an_inbox_with_every_size_once_can_still_be_clearly_worse():
    inbox = [("inbox", size, 1, -0.02) for size in range(20, 40)]
    judgement = judged(("generated", 10, 100, 0.1), *inbox)
    assert not judgement.wins
    assert "inbox of all sizes" in judgement.reason


def test_noise_is_seldom_promoted():
    assert sum(judged(("generated", 10, 40, 0.0), seed=seed).wins for seed in range(40)) <= 1


def test_the_chance_is_exact_for_few_instances_and_ignores_ties():
    assert p_value_of(np.array([0.1, 0.2, 0.3, 0, 0])) == 1 / 8
    assert p_value_of(np.zeros(100)) == 1


@given(st.lists(st.tuples(st.integers(0, 30), st.booleans()), max_size=8))
def test_no_instance_ever_returns_to_a_held_out_split(nights):
    splits = []
    for count, backdated in nights:
        before = ["test"] * count + splits if backdated else splits + ["test"] * count
        splits = rolled(before)
        assert all(ORDER.index(a) <= ORDER.index(b) for a, b in zip(splits, before, strict=True))
        assert splits == sorted(splits, key=ORDER.index)


def test_one_file_a_night_ends_up_split_by_time():
    splits = []
    for _ in range(20):
        splits = rolled([*splits, "test"])
    assert splits == ["train"] * 12 + ["validation"] * 4 + ["test"] * 4
    assert rolled(["test"] * 5_000).count("test") == MOST_HELD_OUT
