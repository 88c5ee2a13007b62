import pytest
from hypothesis import given, settings

from tardy_core import ClashError, InputError, Instance, check, solve, solve_many
from tardy_core.generators import FAMILIES
from tardy_core.learning.card import SHIPPED
from tardy_core.learning.thesis.method import MAX_JOBS
from tests.brute import instances, optimum

each_network = pytest.mark.parametrize("method", ["transformer", "lstm"])


@each_network
@settings(max_examples=60)
@given(instances(required=True))
def test_any_instance_gets_a_valid_schedule_or_its_clash(method, instance):
    best = optimum(instance)
    if best is None:
        with pytest.raises(ClashError):
            solve(instance, method, backend="tardy")
        return
    result = solve(instance, method, backend="tardy")
    check(instance, result)
    assert result.lower_bound <= best <= result.objective


@each_network
def test_the_shipped_weights_come_near_the_optimum_and_far_below_edd(method):
    batch = FAMILIES["thesis"].generate(30, 45, seed=2024).batch
    learned = solve_many(batch, method, backend="tardy").objective.sum()
    best, edd = (solve_many(batch, other).objective.sum() for other in ("auto", "edd"))
    assert learned < 1.15 * best
    assert learned - best < (edd - best) / 4


@each_network
def test_the_default_repair_is_cp_optimizer(method):
    instance = FAMILIES["thesis"].generate(20, 1).batch[0]
    result = solve(instance, method)
    check(instance, result)
    assert result.backend == "cpoptimizer"


@each_network
def test_too_many_jobs_are_refused(method):
    with pytest.raises(InputError, match="up to 1,000 jobs"):
        solve(FAMILIES["thesis"].generate(MAX_JOBS + 1, 1).batch[0], method)


def test_a_wrong_model_is_refused(tmp_path):
    instance = Instance([0], [1], [1])
    with pytest.raises(InputError, match="for the method lstm"):
        solve(instance, "transformer", model=SHIPPED / "lstm")
    with pytest.raises(InputError, match="not a model's folder"):
        solve(instance, "transformer", model=tmp_path)


def test_the_shipped_weights_are_small():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.glob("*/*")) < 4_000_000
