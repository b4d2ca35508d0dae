"""A scan tells what stands out, keeps quiet about what doesn't, and says what it could not look at."""

from datetime import date, timedelta

import pytest

from tests.agent.replies import answer as final
from tests.agent.scan.bakery import APRIL, LAST_WEEK, METRICS, bakery, lines, planted, sales, takings
from tests.fakes.model import call
from tests.workspaces import TODAY, as_csv, ask, gaps, values, write

QUIET = ["Nothing stands out against its own history [1]."]


def test_steady_sales_raise_no_alarm_and_it_says_what_it_looked_at(tmp_path):
    answer = ask(bakery(tmp_path, sales()), "Anything unusual?")
    assert (answer["status"], lines(answer)) == ("answered", QUIET)
    assert "2026-05-11 to 2026-05-17, I looked at takings, waiting, overall and by shop, product" in answer["text"]
    assert "could not allow for the season" in answer["text"]


@pytest.mark.parametrize(("factor", "way"), [(2, "high"), (0.4, "low"), (0, "low")])
def test_one_shops_odd_week_is_told_once_with_its_true_figure(tmp_path, factor, way):
    rows = sales(planted(factor, "Harbour"))
    answer = ask(bakery(tmp_path, rows), "Did anything stand out?")
    (line,) = lines(answer)
    assert line.startswith(f"Unusually {way}, 2026-05-11 to 2026-05-17: takings (shop Harbour) was £")
    value, expected = values(answer)
    assert value == takings(rows, LAST_WEEK, "Harbour")
    assert expected == pytest.approx(takings(sales(), LAST_WEEK, "Harbour"), rel=0.15)


def test_a_change_in_every_shop_is_told_as_the_total(tmp_path):
    rows = sales(planted(1.6))
    answer = ask(bakery(tmp_path, rows), "最近有什麼異常嗎？")
    (line,) = lines(answer)
    assert line.startswith("異常偏高：2026-05-11 至 2026-05-17 的營業額為 £")
    assert values(answer)[0] == takings(rows, LAST_WEEK)


def test_a_day_is_judged_against_its_own_weekday(tmp_path):
    def busy_sundays(day, shop):
        return 3 if day.weekday() == 6 or day == date(2026, 5, 19) else 1

    folder = bakery(tmp_path, sales(busy_sundays))
    assert lines(ask(folder, "Anything unusual on 2026-05-17?")) == QUIET
    assert lines(ask(folder, "Anything unusual yesterday?"))[0].startswith("Unusually high, 2026-05-19")


@pytest.mark.parametrize(("years", "is_quiet"), [((2025, 2026), True), ((2026,), False)])
def test_a_peak_that_came_last_year_too_is_the_season(tmp_path, years, is_quiet):
    rows = sales(lambda day, _: 1.8 if day.month == 4 and day.year in years else 1, days=640)
    assert (lines(ask(bakery(tmp_path, rows), "Anything unusual last month?")) == QUIET) is is_quiet


def test_steady_growth_is_not_unusual(tmp_path):
    rows = sales(lambda day, _: 3 - (TODAY - day).days / 100)
    assert lines(ask(bakery(tmp_path, rows), "Anything unusual?")) == QUIET


def test_a_day_that_was_exported_at_noon_is_no_fall(tmp_path):
    sunday = LAST_WEEK[1]
    folder = bakery(tmp_path, sales(planted(0.1, dates=(sunday, sunday)), end=sunday))
    answer = ask(folder, "Anything unusual last week?")
    assert lines(answer) == QUIET
    assert "for 2026-05-11 to 2026-05-16" in answer["text"]
    assert "only part of the period" in answer["text"]


@pytest.mark.parametrize(
    ("days", "question", "said"),
    [
        (30, "Anything unusual?", "too little history"),
        (80, "Anything unusual in April?", "too little history"),
        (200, "Anything unusual in 2019?", "There is no data for 2019-01-01 to 2019-12-31"),
        (200, "Anything unusual today?", "no data for 2026-05-20"),
    ],
)
def test_what_cannot_be_judged_is_not_called_usual(tmp_path, days, question, said):
    answer = ask(bakery(tmp_path, sales(days=days)), question)
    assert answer["status"] == "unanswered"
    assert said in answer["text"]


def test_data_that_stopped_coming_is_said_to_have(tmp_path):
    answer = ask(bakery(tmp_path, sales(end=date(2026, 3, 15))), "Anything unusual?")
    assert "the data in sales ends on 2026-03-15" in answer["text"]


def test_a_broken_metric_leaves_a_gap_and_the_others_are_scanned(tmp_path):
    metrics = METRICS | {"tips": {"table": "sales", "sql": "sum(tip)"}}
    answer = ask(bakery(tmp_path, sales(planted(2, "Uphill")), metrics=metrics), "Anything unusual?")
    assert (answer["status"], gaps(answer)) == ("partial", [("till", "invalid_request")])
    assert "Uphill" in lines(answer)[0]
    assert "“tips” could not be checked" in answer["text"]


def test_with_no_settings_it_infers_metrics_and_adds_up_no_codes(tmp_path):
    rows = [(day, shop, amount, minutes) for day, shop, _, amount, minutes in sales(planted(2, "Uphill"))]
    answer = ask(write(tmp_path, {"till.csv": as_csv([("day", "shop", "sales", "via"), *rows])}), "Anything odd?")
    assert "(shop Uphill)" in lines(answer)[0]
    assert "I looked at total sales, number of rows in till, overall" in answer["text"]


def test_a_monthly_table_goes_by_its_last_whole_month(tmp_path):
    months = [f"{year}-{month:02}" for year in (2025, 2026) for month in range(1, 13)][:17]
    rows = [(it, shop, 900 + n * 7 % 30) for n, it in enumerate(months) for shop in ("Harbour", "Uphill")]
    rows = [(*it[:2], {("2026-04", "Uphill"): 400, ("2026-05", "Harbour"): 10}.get(it[:2], it[2])) for it in rows]
    answer = ask(write(tmp_path, {"results.csv": as_csv([("month", "shop", "income"), *rows])}), "Anything unusual?")
    (line,) = lines(answer)
    assert line.startswith("Unusually low, 2026-04: total income in results (shop Uphill) was 400")


@pytest.mark.parametrize(
    ("questions", "arguments"),
    [
        (["Hi, anything weird with takings last month?"], {"period": "{}..{}".format(*APRIL), "only": ["takings"]}),
        (["港口有沒有異常"], {"only": ["Harbour"]}),
        (["Anything unusual in Uphill?", "and last month?"], {"period": "{}..{}".format(*APRIL), "only": ["Uphill"]}),
        (["Anything unusual in Uphill?", "what about Harbour?"], {"only": ["Harbour"]}),
    ],
)
def test_a_question_narrows_the_scan(tmp_path, questions, arguments):
    answer = ask(bakery(tmp_path, sales(planted(2, "Market Hall"), days=320)), *questions)
    assert [(it["tool"], it["arguments"]) for it in answer["steps"]] == [("scan_metrics", arguments)]
    assert answer["status"] == "answered"


def test_a_scan_of_one_shop_leaves_the_others_out(tmp_path):
    folder = bakery(tmp_path, sales(planted(2, "Market Hall")))
    assert lines(ask(folder, "Anything unusual in Uphill?")) == [QUIET[0].replace(" [1]", " (shop Uphill) [1]")]


@pytest.mark.parametrize(
    "questions",
    [
        ["What is the rule on unusual payments?"],
        ["Anything unusual outside Harbour?"],
        ["Anything unusual in Atlantis?"],
        ["How many unusual sales were there?"],
        ["異常是什麼"],
        ["Anything unusual?", "and what were the takings last month?"],
    ],
)
def test_a_word_that_a_scan_cannot_use_is_never_dropped(tmp_path, questions):
    answer = ask(bakery(tmp_path, sales(days=90)), *questions)
    assert "scan_metrics" not in [it["tool"] for it in answer["steps"]]


def test_a_value_that_is_spelled_like_a_small_word_is_kept(tmp_path):
    rows = [(day, "US" if shop == "Uphill" else shop, *rest) for day, shop, *rest in sales()]
    assert ask(bakery(tmp_path, rows), "Anything unusual in the US?")["steps"][0]["arguments"] == {"only": ["US"]}


def test_a_model_cites_a_finding_and_gets_its_own_unit(tmp_path, model):
    rows = sales(planted(2, "Harbour"))
    model.script = [
        call("scan_metrics", period="last week"),
        final(("1.1", "At Harbour, takings were {value} last week, against about {expected}: {vs_expected}.")),
    ]
    answer = ask(bakery(tmp_path, rows), "Anything unusual last week?")
    assert answer["status"] == "answered"
    assert f"takings were £{takings(rows, LAST_WEEK, 'Harbour'):,} last week" in answer["text"]
    assert ": up " in answer["text"]
    assert "†" not in answer["text"]
    assert list(model.observations()[0]["rows"]) == ["1.1"]


def test_a_model_briefs_from_rows_that_each_have_their_own_unit(tmp_path, model):
    parts = [("1.1", "Takings were {value}, {change_pct}."), ("1.2", "Waiting was {value}, against {previous}."), 1]
    model.script = [call("scan_metrics", overview=True), final(*parts)]
    answer = ask(bakery(tmp_path, sales()), "How are we doing?")
    first, second, *_ = lines(answer)
    assert first.startswith(f"Takings were £{takings(sales(), LAST_WEEK):,}, ")
    assert second.count("minutes") == 2
    assert "†" not in answer["text"]


def test_a_model_may_say_that_nothing_stands_out(tmp_path, model):
    model.script = [call("scan_metrics"), final(("1", "Nothing stands out."))]
    answer = ask(bakery(tmp_path, sales()), "Anything unusual?")
    assert answer["status"] == "answered"
    assert "I looked at takings, waiting" in answer["text"]


@pytest.mark.parametrize("text", ["Takings rose by {vs_expected}.", "Uphill had {value}.", "Waiting was {value}."])
def test_a_model_cannot_change_a_findings_direction_segment_or_metric(tmp_path, model, text):
    wrong = final(("1.1", text))
    model.script = [call("scan_metrics"), wrong, wrong]
    answer = ask(bakery(tmp_path, sales(planted(0.3, "Harbour"))), "Anything unusual?")
    assert answer["stop_reason"] == "check_failed"
    assert lines(answer)[0].startswith("Unusually low")


@pytest.mark.parametrize(
    ("arguments", "outcome"),
    [({"only": ["Atlantis"]}, "not_found"), ({"period": "whenever"}, "invalid_request")],
)
def test_a_bad_argument_is_no_quiet_scan(tmp_path, model, arguments, outcome):
    model.script = [call("scan_metrics", **arguments), "I could not tell."]
    answer = ask(bakery(tmp_path, sales(days=90, end=TODAY - timedelta(1))), "Anything unusual?")
    assert answer["steps"][0]["outcome"] == outcome
