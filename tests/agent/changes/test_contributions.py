"""What explain_change makes of tables whose change is known."""

import pytest

from agent.results import Call, Rollup
from agent.tools.toolbox import execute, validate
from tests.agent.changes.planted import METRICS, named_first, planted
from tests.agent.query.desks import desk

HEADER = ("date", "pier", "boat", "status", "batch", "party", "fare", "cost")
DECLARED = {
    "margin": "round(100.0 * (sum(fare) - sum(cost)) / nullif(sum(fare), 0), 1)",
    "dear_rate": "avg(case when fare > 15 then 1 else 0 end)",
    "paid": "count(*) filter (where fare > 0)",
}


def month(number, year=2026, days=30, canoes=200, others=200, punt_fare=20):
    """Each boat is hired alike at two piers. A canoe costs 10, and the others 20."""
    boats = [("Canoe", 10)] * canoes + [("Punt", punt_fare), ("Dinghy", 20)] * others
    status = "Open" if number == 4 else "Closed"
    return [
        (
            f"{year}-{number:02}-{n % days + 1:02}",
            ("North", "South")[n // 2 % 2],
            boat,
            status,
            f"B{number}",
            f"p{n % 7}",
            fare,
            8,
        )
        for n, (boat, fare) in enumerate(boats)
    ]


@pytest.fixture
def explain(tmp_path):
    def explained(rows, header=HEADER, **arguments):
        metrics = {name: {"table": "hires", "sql": sql} for name, sql in DECLARED.items()} if header is HEADER else {}
        with desk(tmp_path, {"hires": [header, *rows]}, metrics=metrics) as here:
            result = execute(validate(Call("explain_change", {"metric": "count(hires)"} | arguments)), here.run)
        return result.data or result

    return explained


def cells(data):
    return [dict(zip(data.columns, row, strict=True)) for row in data.rows]


@pytest.mark.parametrize("seed", range(6, 6 + len(METRICS)))
def test_a_planted_cause_is_named_among_decoys_and_none_is_invented(tmp_path, seed):
    with_cause = planted(seed, has_cause=True, strength=1.5)
    assert named_first(with_cause, tmp_path / "with") == (with_cause.cause, True)
    assert not named_first(planted(seed, has_cause=False), tmp_path / "without")[1]


@pytest.mark.parametrize("metric", ["count(hires)", "sum(fare)", "sum(fare) - sum(cost)", "avg(fare)", *DECLARED])
def test_contributions_add_up_at_both_levels(explain, metric):
    april = [it for it in month(4, punt_fare=20.25) if it[1:3] != ("North", "Canoe")]
    data = explain(month(3) + april, metric=metric)
    whole, *rows = cells(data)
    outer = [it for it in rows if it[data.columns[1]] is Rollup.ALL]
    inner = [it for it in rows if it not in outer]
    assert {data.rows[2][0], data.rows[2][1]} == {"North", "Canoe"} and data.explanation.inside == 3
    for name in ("mix", "within", "share_of_change") if "mix" in whole else ("change", "share_of_change"):
        assert sum(it[name] for it in outer) == pytest.approx(whole[name], abs=1e-8)
        assert sum(it[name] for it in inner) == pytest.approx(outer[0][name], abs=1e-8)
    assert whole.get("mix", 0) + whole.get("within", whole["change"]) == pytest.approx(whole["change"])


@pytest.mark.parametrize(
    ("april", "boat", "mix", "within"), [({"canoes": 600}, "Canoe", 14 - 50 / 3, 0), ({"punt_fare": 14}, "Punt", 0, -2)]
)
def test_a_shift_of_mix_is_told_from_a_change_within(explain, april, boat, mix, within):
    whole, first, *_ = cells(explain(month(3) + month(4, **april), metric="avg(fare)"))
    assert (first["boat"], whole["mix"], whole["within"]) == (boat, pytest.approx(mix), pytest.approx(within))


def test_an_even_change_is_not_laid_on_the_largest_segment_a_status_or_a_batch(explain):
    data = explain(month(3, canoes=800) + month(4, canoes=1200, others=300))
    assert (data.explanation.verdict, data.explanation.leaders) == ("even", ())
    assert data.explanation.said.endswith("I searched by pier, boat, party.")


def test_a_few_rows_prove_nothing(explain):
    data = explain(month(3, canoes=10, others=10) + month(4, canoes=20, others=10))
    assert (data.explanation.verdict, data.rows[1][0]) == ("uncertain", "Canoe")


def test_with_no_period_it_takes_the_last_whole_month_and_says_so(explain):
    data = explain(month(3) + month(4, canoes=100) + month(5, days=10))
    assert str(data.query.period) == "2026-04-01..2026-04-30" and "no period was named" in " ".join(data.notes)


def test_an_unfinished_period_meets_the_same_days_of_the_one_before(explain):
    data = explain(month(4) + month(5, days=10, canoes=100, others=100), period="2026-05", expected="down")
    assert (data.explanation.verdict, data.rows[0][:2]) == ("denied", [300, 200])


def test_a_period_that_the_data_joins_late_cuts_the_later_one_too(explain):
    data = explain([it for it in month(3) if it[0] > "2026-03-15"] + month(4, canoes=400), period="2026-04")
    assert (str(data.query.compare.period), str(data.query.period)) == (
        "2026-03-16..2026-03-31",
        "2026-04-16..2026-04-30",
    )


def test_a_premise_that_only_holds_against_the_year_before_is_taken_so(explain):
    data = explain(month(4, 2025, canoes=600) + month(3, canoes=100) + month(4), period="2026-04", expected="down")
    assert (data.query.compare.period.start.year, data.rows[1][0]) == (2025, "Canoe")
    assert "it did not fall against 2026-03-01" in " ".join(data.notes)


def test_a_median_is_compared_and_not_split(explain):
    data = explain(month(3) + month(4, canoes=600), metric="median(fare)")
    assert (data.explanation.verdict, [row[:2] for row in data.rows]) == ("unsplit", [[10, 20]])


def test_an_orders_total_counts_once_and_is_not_split_by_its_lines(explain):
    orders = [(3, "North")] * 150 + [(3, "South")] * 150 + [(4, "North")] * 150 + [(4, "South")] * 300
    rows = [
        (f"A{n}", f"2026-0{number}-{n % 30 + 1:02}", pier, item, 30 + n % 2, price)
        for n, (number, pier) in enumerate(orders)
        for item, price in (("Oar", 10 + n % 2), ("Vest", 20))
    ]
    data = explain(rows, ("order_no", "date", "pier", "item", "order_total", "amount"), metric="sum(order_total)")
    assert [row[:3] for row in data.rows[:2]] == [[Rollup.ALL, 13_725, 9_150], ["South", 9_150, 4_575]]
    assert "item" not in data.notes[-1]


@pytest.mark.parametrize(
    ("arguments", "outcome"),
    [
        ({"period": "2026-04", "compare": "2026-03-20..2026-04-19"}, "invalid_request"),
        ({"period": "2026-04", "compare": "2026-03-01..2026-03-05"}, "invalid_request"),
        ({"period": "2026-03"}, "not_found"),
        ({"filters": {"boat": ["Yacht"]}}, "not_found"),
    ],
)
def test_a_comparison_that_would_mislead_is_refused(explain, arguments, outcome):
    assert explain(month(3) + month(4), **arguments).outcome == outcome
