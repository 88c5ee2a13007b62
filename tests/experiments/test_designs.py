import duckdb
import pyarrow as pa
import pytest

from dashboards.estimates import Estimate, moments
from dashboards.figures.experiments import reliability_chart
from flows.experiments.catalogue import EXPERIMENTS, design


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_at_full_scale_each_net_is_entered_and_the_family_is_the_one_asked_for(name):
    plan = design(name, "thesis", "thesis-wide")
    assert {each.model for each in plan.entrants} - {None} == {net.name for net in plan.nets}
    family = "assorted" if name == "guided" else "thesis-wide"
    assert {net.data.generation.family for net in plan.nets} == {family}


def test_the_full_scale_has_the_amounts_that_the_thesis_states():
    counts = design("5.2", "thesis").nets[0].data.generation.counts
    assert [counts[size] for size in (10, 11, 40, 60, 100)] == [100_000, 13_000, 7_000, 1_200, 600]
    assert [net.resampling.cap for net in design("5.2", "thesis").nets] == [9000, 20000, 50000]


def test_an_interval_counts_the_instances_and_the_seeds():
    def estimate(gaps):
        rows = pa.table({"instance_id": [*"abab"], "evaluation": [*"1122"], "gap": gaps})
        sql = moments("SELECT *, 'net' AS name, 1 AS seconds FROM given", "name")
        found = duckdb.connect().from_arrow(rows).query("given", sql)
        return Estimate.of(*found.to_arrow_table().to_pylist())

    margin = pytest.approx(12.706 * 0.1, rel=1e-3)  # Student's t with one degree of freedom.
    assert estimate([0.0, 0.2, 0.0, 0.2]) == (0.1, margin)
    assert estimate([0.0, 0.0, 0.2, 0.2]) == (0.1, margin)


def test_the_calibration_error_is_weighted_by_jobs():
    rows = {"name": ["raw"] * 2, "confidence": [0.2, 0.9], "frequency": [0.1, 0.4], "jobs": [3, 1]}
    rows |= {"instances": [1, 1], "model_id": ["net"] * 2}
    assert reliability_chart(pa.table(rows)).data[0].name == "raw (ECE 20.0%)"
