"""The briefing and the tour describe what the asker may read, and nothing else."""

from datetime import date

import pytest

from asktrail.cli.options import DEMO, DEMO_TODAY
from tests.agent.scan.bakery import LAST_WEEK, METRICS, bakery, lines, planted, sales, takings
from tests.workspaces import as_csv, ask, library, write

ISSUES = as_csv(
    [
        ("Issue key", "Summary", "Issue Type", "Status", "Assignee", "Due date"),
        ("OVN-1", "Replace the oven", "Task", "To Do", "Mei", "2026-04-01"),
        ("OVN-2", "Paint the door", "Task", "Done", "Ivo", "2026-03-01"),
        ("OVN-3", "Order flour", "Task", "Blocked", "Ivo", ""),
    ]
)
SOURCES = {name: {"type": "files", "path": name} for name in ("till", "plans")}
BOSS, CLERK = "boss@example.com", "clerk@example.com"


def offered(answer):
    return [it.removeprefix("• ") for it in lines(answer) if it.startswith("• ")]


def test_a_briefing_has_the_metrics_what_stands_out_and_the_work(tmp_path):
    rows = sales(planted(2, "Harbour"))
    answer = ask(bakery(tmp_path, rows, {"plans/jira.csv": ISSUES}, sources=SOURCES), "How are we doing?")
    now, before = takings(rows, LAST_WEEK), takings(rows, (date(2026, 5, 4), date(2026, 5, 10)))
    first, second = answer["results"][0]["cells"]
    assert first == ["takings", "2026-05-11 to 2026-05-17", f"£{now:,}", f"£{before:,}", f"{now / before - 1:.1%}"]
    assert second[2].endswith("minutes")
    assert "takings (shop Harbour)" in lines(answer)[-3]
    assert lines(answer)[-2:] == [
        "Tracked work as of today: 1 overdue and 1 blocked [3].",
        "Overdue the longest: Replace the oven (OVN-1, Mei, due 2026-04-01) [4].",
    ]
    assert answer["status"] == "answered"


def test_an_unfinished_month_is_compared_with_the_same_days_of_the_last(tmp_path):
    rows = sales()
    answer = ask(bakery(tmp_path, rows), "這個月營運狀況如何？")
    spans = [(date(2026, month, 1), date(2026, month, 19)) for month in (5, 4)]
    assert answer["results"][0]["rows"][0][2:4] == [takings(rows, it) for it in spans]
    assert "2026-04-01 至 2026-04-19" in answer["text"]


def test_a_young_table_is_briefed_without_a_comparison_that_it_cannot_give(tmp_path):
    answer = ask(bakery(tmp_path, sales(days=12)), "How's business?")
    assert answer["results"][0]["rows"][0][3:] == [None, None]
    assert "does not cover the period before" in answer["text"]
    assert "too little history" in answer["text"]
    assert "Nothing stands out" not in answer["text"]


def test_a_tracker_alone_is_briefed(tmp_path):
    answer = ask(write(tmp_path, {"jira.csv": ISSUES}), "How are we doing?")
    assert (answer["status"], lines(answer)[0]) == (
        "answered",
        "Tracked work as of today: 1 overdue and 1 blocked [1].",
    )


@pytest.mark.parametrize("question", ["Anything unusual?", "How are we doing?", "What can I ask?", "你有哪些資料？"])
def test_nothing_closed_shows(tmp_path, question):
    secret = as_csv(
        [("day", "vault", "bonus"), *((day, shop + " vault", n) for day, shop, _, n, _ in sales(planted(3)))]
    )
    files = {"safe/bonuses.csv": secret, "safe/jira.csv": ISSUES, "safe/sale.md": "# Selling up\n\nSoon.\n"}
    files["till/loans.csv"] = secret.replace("bonus", "debt")
    folder = bakery(
        tmp_path,
        sales(planted(3, "Harbour")),
        files,
        groups={"owners": [BOSS], "clerks": [CLERK]},
        sources={"till": SOURCES["till"], "safe": {"type": "files", "path": "safe", "readers": ["owners"]}},
        metrics=METRICS | {"payout": {"table": "bonuses", "sql": "sum(bonus)"}},
        tables={
            "loans": {"source": "till", "readers": ["owners"]},
            "sales": {"source": "till", "row_readers": {"clerks": "shop = 'Uphill'", "owners": "all"}}
            | {"column_readers": {"minutes": ["owners"]}},
        },
    )
    words = ["Harbour", "vault", "bonus", "payout", "loans", "debt", "oven", "Selling up", "minutes", "waiting"]
    clerk, boss = (ask(folder, question, asker=it) for it in (CLERK, BOSS))
    assert [it for it in words if it in str(clerk)] == []
    assert len([it for it in words if it in str(boss)]) > 3
    assert clerk["status"] == "answered"
    assert "safe" in clerk["text"]  # so that silence is not taken to cover it


@pytest.mark.parametrize("question", ["What can I ask you?", "我可以問什麼？"])
def test_every_sample_of_the_demo_is_answered(question):
    tour = ask(DEMO, question, today=DEMO_TODAY, thread=None)
    assert [it["tool"] for it in tour["steps"]] == ["list_sources"]
    assert "#finance" in tour["text"]
    assert len(offered(tour)) >= 5
    assert {ask(DEMO, it, today=DEMO_TODAY, thread=None)["status"] for it in offered(tour)} == {"answered"}


@pytest.mark.parametrize("question", ["What data do you have?", "你有什麼資料"])
def test_samples_are_answered_where_two_tables_share_their_columns(tmp_path, question):
    rows = [(day, shop, amount) for day, shop, _, amount, _ in sales(days=70)]
    files = {"sales.csv": as_csv([("day", "shop", "cost"), *rows])}
    files["waste.csv"] = as_csv([("day", "shop", "cost", "bin"), *((*it, "Green") for it in rows[::7])])
    samples = offered(ask(write(tmp_path, files), question))
    assert len(samples) >= 2
    assert {ask(tmp_path, it, thread=None)["status"] for it in samples} == {"answered"}


def test_a_tour_names_each_kind_of_source(tmp_path):
    said = lines(ask(library(tmp_path), "What data do you have?"))
    assert said[0] == "desk holds the table loans; the metric borrowing [1]."
    assert "“Review”, “Terms”" in said[1]
    assert "Quiet Shelf Renewal" in said[2]
    assert said[3] == "payroll is closed to you [1]. Ask #people for access."


@pytest.mark.parametrize(("question", "named"), [("What data do you have?", "cost"), ("你有什麼資料", "金額")])
def test_samples_begin_with_a_table_in_the_language_of_the_question(tmp_path, question, named):
    rows = [(day, shop, amount) for day, shop, _, amount, _ in sales(days=70)]
    files = {"sales.csv": [("day", "shop", "cost"), *rows], "進貨.csv": [("日期", "分店", "金額"), *rows[::2]]}
    write(tmp_path, {name: as_csv(it) for name, it in files.items()})
    assert named in offered(ask(tmp_path, question))[0]
