import pyarrow as pa
import pytest

from dashboards.figures.headline import gap_chart, time_chart, trained_range
from dashboards.style import COLOURS
from tardy_core.warehouse.tables.evaluations import SCORES


def scores(*changes):
    gaps = {"mean_gap": 0.3, "median_gap": 0.2, "mad_gap": 0.1, "instances": 9, "proven": 9}
    usual = {"backend": "tardy", "size": 10, "mean_seconds": 1.0, "time_outs": 0, **gaps}
    return pa.Table.from_pylist([usual | {"name": c["method"]} | c for c in changes], SCORES.schema)


def legend(figure):
    return {trace.name: trace for trace in figure.data if trace.showlegend is not False}


def test_no_curve_mixes_two_back_ends_and_methods_keep_their_colours():
    rows = scores(
        {"method": "ilp", "backend": "gurobi"},
        {"method": "ilp", "backend": "highs", "size": 20},
        {"method": "edd", "size": 20},
        {"method": "edd"},
    )
    for chart in (gap_chart, time_chart):
        curves = legend(chart(rows))
        sizes = {name: list(curve.x) for name, curve in curves.items()}
        assert sizes == {"edd": [10, 20], "ilp (gurobi)": [10], "ilp (highs)": [20]}
        assert curves["edd"].line.color == COLOURS["edd"]
        assert len({curve.line.color for curve in curves.values()}) == 3


def test_the_gap_chart_has_the_mean_the_median_its_band_and_the_training_range():
    figure = gap_chart(scores({"method": "edd"}), trained=(5, 50))
    mean, band, median = (list(trace.y) for trace in figure.data)
    assert (mean, median, band) == ([0.3], [0.2], pytest.approx([0.3, 0.1]))
    assert [(shape.x0, shape.x1) for shape in figure.layout.shapes] == [(5, 50)] * 2


def test_the_time_chart_marks_time_outs_and_states_the_speed_up():
    figure = time_chart(
        scores(
            {"method": "ilp", "mean_seconds": 0.1},
            {"method": "ilp", "size": 20, "mean_seconds": 10.0, "time_outs": 4},
            *({"method": "auto", "size": size, "mean_seconds": 0.001} for size in (10, 20, 30)),
        )
    )
    assert figure.layout.yaxis.type == "log"
    assert (figure.data[-1].x, figure.data[-1].text) == ((20,), ("4 of 9 timed out",))
    assert "auto 1,000×" in figure.layout.title.subtitle.text


@pytest.mark.parametrize("elsewhere", [{"family": "shop"}, {"run_id": "other"}])
def test_no_speed_up_is_stated_across_families_or_runs(elsewhere):
    figure = time_chart(scores({"method": "ilp"}, {"method": "auto", **elsewhere}))
    assert "Speed-up" not in figure.layout.title.subtitle.text


def test_a_gap_counts_the_proven_instances_and_a_time_counts_all():
    rows = scores({"method": "edd", "proven": 4})
    assert (gap_chart(rows).data[0].text, time_chart(rows).data[0].text) == (("4",), ("9",))


def test_a_training_range_is_shown_only_if_it_is_known_and_shared():
    own, shipped = {"min_size": 5, "max_size": 50}, {"min_size": None, "max_size": 100}
    assert trained_range([own, own]) == (5, 50)
    assert trained_range([shipped]) is trained_range([own, shipped]) is None


def test_a_name_is_text_and_not_markup():
    assert list(legend(gap_chart(scores({"method": "edd", "name": "<b>"})))) == ["&lt;b&gt;"]


def test_no_rows_or_no_proven_ones_still_draw():
    assert gap_chart(scores()).data == time_chart(scores()).data == ()
    unproven = {"method": "edd", "proven": 0, "mean_gap": None, "median_gap": None, "mad_gap": None}
    assert list(gap_chart(scores(unproven)).data[0].y) == [None]
