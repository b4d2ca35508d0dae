"""Which chart a result gets, and that none misleads."""

from dataclasses import replace

import pytest

from asktrail.charts.choice import chart_for
from asktrail.charts.timeline import timeline
from audit.trail.records import Column, Layout, Shown
from tests.agent.conftest import model  # noqa: F401
from tests.asktrail.exports.conftest import sites  # noqa: F401
from tests.asktrail.exports.files import shown_by_model
from tests.asktrail.review.sites import story
from tests.workspaces import as_csv, write

LABEL, PERIOD, COUNT = Column(role="label"), Column(role="period"), Column(role="figure", kind="count")
MONEY = Column(role="figure", kind="total", prefix="$")


def result(columns, rows, total=0, **layout):
    names, cells = [f"c{n}" for n in range(len(columns))], [list(map(str, it)) for it in rows]
    return Shown(1, "", "", names, names, rows, cells, total or len(rows), layout=Layout(columns, **layout))


def values(chart):
    return [[it and it.value for it in series.points] for series in chart.series]


@pytest.fixture
def chart_of(sites, model):  # noqa: F811
    workspace = sites.workspace()

    def asked(tool="query_metric", **arguments):
        return chart_for(story(workspace, shown_by_model(workspace, model, tool, **arguments)).stop.results[0])

    return asked


@pytest.mark.parametrize(
    ("arguments", "kind", "series"),
    [
        ({"group_by": ["branch"]}, "bars", ["borrowing"]),
        ({"group_by": ["month"]}, "lines", ["borrowing"]),
        ({"group_by": ["month"], "order": "highest", "limit": 3}, "bars", ["borrowing"]),
        ({"group_by": ["quarter", "genre"]}, "lines", ["Poetry", "Travel"]),
        ({"group_by": ["branch", "genre"]}, "bars", ["Poetry", "Travel"]),
        ({"group_by": ["branch"], "period": "2026-03", "compare": "previous"}, "bars", ["2026-02", "2026-03"]),
        ({"group_by": ["branch"], "period": "2026-05", "compare": "previous"}, "bars", ["borrowing"]),  # unfinished
    ],
)
def test_the_shape_of_a_query_decides_its_chart(chart_of, arguments, kind, series):
    chart = chart_of(metric=["borrowing"], **arguments)
    assert (chart.kind, sorted(it.name for it in chart.series)) == (kind, series)


def test_a_period_that_the_data_stops_in_is_marked_in_free_sql_too(chart_of):
    assert chart_of(metric=["borrowing"], group_by=["month"]).partial == ["2026-05"]
    assert chart_of(metric=["borrowing"], group_by=["month"], period="2025-03-20..2025-06-30").partial == ["2025-03"]
    sql = "SELECT date_trunc('month', day) AS month, count(*) AS loans FROM loans GROUP BY 1 ORDER BY 1"
    chart = chart_of("query_tables", sql=sql)
    assert (chart.kind, chart.notes("en")) == ("lines", ["Only partly covered by the data: 2026-05-01."])


@pytest.mark.parametrize("metric", ["sum(sales.amount)", "avg(sales.amount)"])
def test_a_waterfall_leads_from_one_figure_to_the_other(sites, chart_of, metric):  # noqa: F811
    rows = [
        (f"2026-0{month}-{day:02}", f"Shop {shop}", 10 + shop + 30 * (month == 3 and shop == 2) - 2 * (month == 3))
        for month in (1, 2, 3)
        for day in range(1, 32 if month != 2 else 29)
        for shop in range(9)
    ]
    write(sites.folder, {"desk/sales.csv": as_csv([("day", "shop", "amount"), *rows])})
    chart = chart_of("explain_change", metric=metric, period="2026-03", compare="2026-01")
    ((first, *steps, last),) = values(chart)
    assert (chart.kind, *chart.categories[:2], *chart.categories[-2:]) == (
        "waterfall", "2026-01", "Shop 2", "(others)", "2026-03",
    )  # fmt: skip
    assert first + sum(steps) == pytest.approx(last) and steps[0] > 0 > steps[1]


def test_a_missing_period_is_a_gap_and_no_zero():
    chart = chart_for(result([PERIOD, COUNT], [["2025-11", 4], ["2025-12", 5], ["2026-02", 6]]))
    assert (chart.categories[2], values(chart)) == ("2026-01", [[4, 5, None, 6]])
    assert "gap" in chart.notes("en")[0]


def test_rows_are_left_out_only_from_a_ranking_and_that_is_said():
    ranked = [[f"shop {n}", 100 - n] for n in range(30)]
    assert chart_for(result([LABEL, COUNT], ranked, 500, sort=1)).notes("en") == [
        "The chart shows the first 20 of 500 rows."
    ]
    assert chart_for(result([LABEL, COUNT], ranked[:5], 500, sort=1, top=5)).cut is None
    assert chart_for(result([LABEL, COUNT], ranked[:5], 500)) is None
    assert chart_for(result([PERIOD, COUNT], [["2026-01", 1], ["2026-02", 2]], 3)) is None


def test_only_figures_in_one_unit_share_a_scale_and_the_one_drawn_is_named():
    rows = [["a", 1, 500, 400], ["b", 2, 700, 900]]
    assert values(chart_for(result([LABEL, COUNT, MONEY, MONEY], rows, sort=2))) == [[500, 700], [400, 900]]
    chart = chart_for(result([LABEL, COUNT, MONEY, replace(MONEY, prefix="€")], rows, sort=3))
    assert (values(chart), chart.notes("en")) == ([[400, 900]], ["The chart shows c3."])


@pytest.mark.parametrize(
    "shown",
    [
        result([LABEL, replace(COUNT, units=["%", "$"])], [["a", 0.5], ["b", 900]]),
        result([LABEL, COUNT], [["a", 1], ["a", 2]]),
        result([LABEL, Column(role="field", is_code=True)], [["a", 2025], ["b", 2026]]),
        result([LABEL, COUNT], [["a", 1]]),
        result([LABEL, COUNT], [["a", 1], ["b"]]),
        result([LABEL, COUNT], [["a", 1], ["b", 2]], contributors=[9]),
    ],
)
def test_some_results_stay_tables(shown):
    assert chart_for(shown) is None


@pytest.mark.parametrize(
    ("labels", "missing"),
    [
        (["2025-Q3", "2026-Q1"], ["2025-Q4"]),
        (["2026-01-05", "2026-01-19"], ["2026-01-12"]),
        (["2026-02-27", "2026-03-01"], ["2026-02-28"]),
        (["2026-01-01", "2026-03-01"], ["2026-02-01"]),
        (["2023", "2025"], ["2024"]),
    ],
)
def test_a_timeline_steps_as_its_labels_do(labels, missing):
    assert timeline(labels, are_periods=True) == sorted(labels + missing)


def test_grouped_periods_are_in_the_order_of_time():
    rows = [[shop, year, n] for n, shop in enumerate("ABCDEFG", 1) for year in ("2025", "2024")]
    chart = chart_for(result([LABEL, PERIOD, COUNT], rows))
    assert (chart.categories, [it.name for it in chart.series]) == (list("ABCDEFG"), ["2024", "2025"])
