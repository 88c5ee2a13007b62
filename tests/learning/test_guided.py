from dataclasses import replace
from functools import cache, partial
from math import inf

import numpy as np
import pytest
import torch
from hypothesis import given, settings

from tardy_core import Batch, ClashError, InputError, Instance, check, solve, solve_many
from tardy_core.generators import FAMILIES
from tardy_core.learning import store
from tardy_core.learning.examples import Examples
from tardy_core.learning.guided import passes as passes_module
from tardy_core.learning.guided.decoding import score
from tardy_core.learning.guided.kernels import tightest_periods
from tardy_core.learning.guided.method import MAX_WINDOWS
from tardy_core.learning.guided.noisy_greedy import greedy_scores
from tardy_core.learning.guided.passes import Passes
from tardy_core.learning.networks import build
from tardy_core.learning.settings import GUIDE, Architecture, Hardware, Training
from tardy_core.learning.training import train
from tardy_core.pipeline import families
from tardy_core.runtime.budget import Deadline
from tardy_core.single.problem import problem_of
from tests.brute import instances, optimum

each_method = pytest.mark.parametrize("method", ["guided", "noisy-greedy"])
TINY = Training(Architecture("guided", width=24, layers=1), steps=4, batch_size=8, validations=2)
CPU = Hardware("cpu")


def weighted(size, count, seed=77):
    return FAMILIES["dps-weighted"].generate(size, count, seed).batch


@cache
def examples(count, seed):
    return Examples(batch := weighted(20, count, seed), solve_many(batch).tardy)


def started(instance):
    problem = problem_of(instance)
    return Passes(problem, problem.job[:0], Deadline(inf).budget())


def excess(batch, method, **options):
    return (solve_many(batch, method, **options).objective - solve_many(batch).objective).sum()


@each_method
@settings(max_examples=120)
@given(instances(required=True, alternatives=True))
def test_any_instance_gets_its_clash_or_a_schedule_no_worse_than_greedys(method, instance):
    best = optimum(instance)
    if best is None:
        with pytest.raises(ClashError):
            solve(instance, method)
        return
    result = solve(instance, method)
    check(instance, result)
    assert result.lower_bound <= best <= result.objective <= solve(instance, "greedy").objective


def test_the_shipped_weights_more_than_halve_the_excess_of_noisy_greedy():
    batch = weighted(40, 96)
    assert 0 < 2 * excess(batch, "guided") < excess(batch, "noisy-greedy") < excess(batch, "greedy")


def test_the_shipped_weights_beat_greedy_far_past_their_training_size():
    batch = weighted(500, 16)[::3]
    assert solve_many(batch, "guided").objective.sum() < solve_many(batch, "greedy").objective.sum()


def test_there_are_eight_passes_at_most(monkeypatch):
    orders, insert = [], passes_module.insert_in_order
    monkeypatch.setattr(
        passes_module, "insert_in_order", lambda *given: orders.append(given[2]) or insert(*given)
    )
    solve(weighted(60, 1)[0], "guided")
    assert [sorted(order) for order in orders] == [list(range(60))] * 8


@each_method
def test_units_and_the_origin_of_time_change_nothing(method):
    batch = weighted(40, 16)
    release, due = (60 * times + 1_800_000_000 for times in (batch.release, batch.due))
    other = Batch(batch.offsets, release, 60 * batch.duration, due, 100 * batch.weight)
    assert (solve_many(other, method).tardy == solve_many(batch, method).tardy).all()


@each_method
def test_the_seed_decides(method):
    first, again, other = (solve_many(weighted(60, 8), method, seed=s).start for s in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


@each_method
def test_a_time_limit_leaves_a_valid_schedule(method):
    (instance,) = weighted(MAX_WINDOWS, 1)
    result = solve(instance, method, time_limit=1e-6)
    check(instance, result)
    assert result.timed_out


def test_too_many_windows_are_refused():
    with pytest.raises(InputError, match="up to 2,000 jobs"):
        solve(Instance([0], [1], [1], alternatives=[(0, 0, 1, 1)] * MAX_WINDOWS), "guided")


@given(instances())
def test_the_tightest_period_is_the_least_of_all_around_a_window(instance):
    problem = problem_of(instance)
    sequence = np.arange(0, len(problem.job), 2)
    release, due = problem.release, problem.due

    def slack(opens, closes):
        inside = (opens <= release[sequence]) & (due[sequence] <= closes)
        return closes - opens - problem.duration[sequence][inside].sum()

    for window, (opens, closes, least) in enumerate(
        zip(*tightest_periods(problem, sequence), strict=True)
    ):
        around = release[release <= release[window]], due[due >= due[window]]
        assert (
            least == slack(opens, closes) == min(slack(a, b) for a in around[0] for b in around[1])
        )


@torch.inference_mode()
def test_an_untrained_network_gives_greedys_scores():
    passes = started(weighted(30, 1)[0])
    assert score(build(GUIDE), [passes])[0].numpy() == pytest.approx(greedy_scores(passes.problem))


@torch.inference_mode()
def test_padding_changes_no_score():
    network = store.network_for("guided", None)
    short, long = (started(weighted(size, 1)[0]) for size in (12, 30))
    alone, padded = score(network, [short])[0], score(network, [short, long])[0, :12]
    torch.testing.assert_close(padded, alone, atol=1e-3, rtol=1e-3)


def test_training_lowers_the_cost_on_other_instances(tmp_path):
    training = replace(TINY, steps=60, batch_size=16, validations=1)
    train(training, [partial(examples, 1280, 1)], examples(16, 2), tmp_path, hardware=CPU)
    unseen = weighted(20, 160)
    assert excess(unseen, "guided", model=tmp_path) < 0.7 * excess(unseen, "noisy-greedy")


def test_an_interrupted_training_resumes_to_the_same_weights(tmp_path):
    def run(name, progress=None):
        shards, folder = [partial(examples, 32, 1)], tmp_path / name
        train(TINY, shards, examples(16, 2), folder, hardware=CPU, progress=progress)
        return (folder / store.WEIGHTS).read_bytes()

    with pytest.raises(ZeroDivisionError):
        run("cut", lambda point: 1 / 0)
    assert run("cut") == run("whole")


def test_instances_with_nothing_to_learn_do_no_harm(tmp_path):
    batch = Batch.of([Instance([0, 0], [0, 5], [1, 2]), Instance([0, 0], [1, 1], [2, 2])])
    easy = Examples(batch, solve_many(batch).tardy)
    assert train(TINY, [lambda: easy], easy, tmp_path, hardware=CPU).best.value_accuracy == 1


def test_the_thesis_losses_are_refused():
    with pytest.raises(InputError, match="leave labels at 1"):
        replace(TINY, labels=4)


def test_the_assorted_family_takes_its_members_in_turn():
    batch = families.FAMILIES["assorted"].generate(30, 2 * len(families.MEMBERS)).batch
    for name, instance in zip(2 * families.MEMBERS, batch, strict=True):
        assert (instance.weight == 1).all() == name.startswith("thesis")
        assert (instance.release.min() > 10**9) == (name == "seconds")
