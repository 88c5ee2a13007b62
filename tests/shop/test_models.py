"""A model for auto may change its speed, and nothing else."""

import json
from unittest.mock import patch

import numpy as np
import pytest

from benchmarks.routings import routed
from benchmarks.shops import drawn, factory, parallel, sparse_windows
from tardy_core import InputError, Instance, check, solve, solve_many
from tardy_core.learning.card import SHIPPED as NETWORKS
from tardy_core.learning.search_parameters import plain_parameters
from tardy_core.learning.tuning import Tuner
from tardy_core.model.ranges import ranges_of
from tardy_core.model.tuned import FILE, KINDS, Tuned, kind_of, parameters_for, write_model
from tardy_core.shop.heuristics.slices import slice_size
from tardy_core.shop.problem import problem_of
from tests.brute import job_shop, optimum, shop

PAIR = Instance([0, 0], [2, 2], [2, 2], machines=2)


def extreme(folder, rng):
    """Each parameter is at one end of its range, or anywhere in it."""

    def values(kind):
        ranges = ranges_of(plain_parameters(kind)).items()
        return {k: rng.choice([*each, each.at(rng.random())]) for k, each in ranges}

    write_model(folder, {kind: Tuned(values(kind), 1, 10**6) for kind in KINDS})
    return folder


@pytest.mark.parametrize("draw", [shop, job_shop])
@pytest.mark.filterwarnings("ignore:The model in")
def test_any_parameters_give_the_optimum_and_a_true_bound(draw, tmp_path):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        instance = draw(seed).replace(required=None)
        check(instance, result := solve(instance, model=extreme(tmp_path, rng)))
        assert result.objective == result.lower_bound == optimum(instance)


@pytest.mark.parametrize("instance", [drawn(factory, 700, 4).instance, routed(150, 0)])
def test_any_parameters_give_a_long_schedule_that_is_valid(instance, tmp_path):
    usual = solve(instance, time_limit=0.1)
    for seed in range(8):
        model = extreme(tmp_path, np.random.default_rng(seed))
        check(instance, result := solve(instance, time_limit=0.1, model=model))
        assert result.lower_bound <= usual.objective


def test_a_model_changes_the_parameters_that_it_names_and_only_where_it_suits(tmp_path):
    write_model(tmp_path, {"machines": Tuned({"hot": 1.25}, 8, 20)})
    plain = plain_parameters("machines")
    shipped = parameters_for(plain, PAIR, None)
    assert parameters_for(plain, PAIR, tmp_path) == shipped._replace(hot=1.25) != shipped
    large = drawn(parallel, 81, 2).instance
    assert parameters_for(plain, large, tmp_path) == shipped
    with pytest.warns(UserWarning, match="tuned on 8 to 20 jobs, and there are 81"):
        solve(large, time_limit=0.01, model=tmp_path)
    with pytest.warns(UserWarning, match="with machines, and this is one with steps"):
        solve(PAIR.replace(after=[(1, 0)]), model=tmp_path)
    with pytest.warns(UserWarning, match="and this is one machine"):
        assert solve_many([PAIR.replace(machines=1)], model=tmp_path)[0].objective == 1
    assert solve_many([PAIR], model=tmp_path)[0].objective == 0


def with_parameters(**parameters):
    return json.dumps({"format": 1, "machines": Tuned(parameters, 1, 9)._asdict()})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_parameters(hot=1)[:-9], "is damaged"),
        ("[]", "is damaged"),
        (with_parameters(hot="warm"), "is damaged"),
        (with_parameters(hot=1).replace("machines", "ovens"), "is damaged"),
        ('{"format": 2}', "has format 2 .* upgrade"),
        (with_parameters(hot=-1), "hot is -1.0; it must be 0.01 to"),
        (with_parameters(hot=float("nan")), "hot is nan"),
        (with_parameters(warm=1), "no parameter 'warm'"),
    ],
)
def test_a_damaged_model_is_a_clear_error(text, message, tmp_path):
    (tmp_path / FILE).write_text(text)
    with pytest.raises(InputError, match=message):
        solve(PAIR, model=tmp_path)


def test_a_networks_folder_is_no_model_for_auto():
    with pytest.raises(InputError, match="holds no model for auto"):
        solve(PAIR, model=NETWORKS / "guided")


@pytest.mark.parametrize("instance", [drawn(factory, 100, 3).instance, routed(110, 0)])
def test_tuning_keeps_to_the_ranges_and_goes_on_from_where_it_stopped(instance):
    kind = kind_of(instance.features)
    start, tuner = plain_parameters(kind)._asdict(), Tuner(kind, [instance], 1.0, 0.01)
    rounds = list(tuner.rounds(start))
    values, spent = rounds[-1]
    assert values != start
    for name, (least, most) in ranges_of(plain_parameters(kind)).items():
        assert least <= values[name] <= most
    assert not list(tuner.rounds(values, spent))


@pytest.mark.parametrize("instance", [drawn(factory, 300, 3).instance, routed(60, 0)])
def test_searches_too_short_to_place_the_required_jobs_start_from_a_schedule(instance):
    good = solve(instance, time_limit=0.2)
    instance = instance.replace(required=~good.tardy & (instance.weight > 0))
    check(instance, solve(instance, time_limit=1e-6, initial=good))
    kind = kind_of(instance.features)
    with patch("tardy_core.learning.tuning.start_for", return_value=good):
        assert list(Tuner(kind, [instance], 0.3, 1e-6).rounds(plain_parameters(kind)._asdict()))


def test_a_slice_holds_windows_that_lie_far_apart():
    assert slice_size(problem_of(drawn(parallel, 3000, 5).instance)) == 250
    assert slice_size(problem_of(drawn(sparse_windows, 3000, 5).instance)) == 0
