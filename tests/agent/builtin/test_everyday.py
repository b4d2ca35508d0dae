"""A manager's everyday questions on a folder with no settings, against figures worked out here from the same rows."""

from collections import Counter
from statistics import mean

import pytest

from tests.agent.builtin.shop import lines, orders, revenue, shop
from tests.workspaces import ask, gaps, values, write


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return shop(tmp_path_factory.mktemp("shop"))


def asked(folder, question):
    return ask(folder, *question.split(" >> "), thread=question)


def in_2025(it):
    return it.day.year == 2025


def first_quarter(year):
    return revenue(lambda it: it.day.year == year and it.day.month < 4)


def totals(by):
    found = Counter()
    for it in lines():
        found[getattr(it, by)] += it.quantity * it.price
    return found


GEAR, HULL = revenue(lambda it: it.kind == "Gear"), revenue(lambda it: it.town == "Hull")
DAYS = mean({it.order: (it.shipped - it.day).days for it in lines() if it.shipped}.values())


@pytest.mark.parametrize(
    ("question", "figures"),
    [
        ("What were our takings in 2025?", [revenue(in_2025)]),
        ("2025年的營收是多少？", [revenue(in_2025)]),
        ("Sales by category", sorted(totals("kind").values(), reverse=True)),
        ("What share of revenue came from Gear?", [GEAR / revenue(), GEAR, revenue()]),
        ("Hull 佔營收的比例是多少？", [HULL / revenue(), revenue(), HULL]),
        ("Average order value", [revenue() / orders()]),
        ("How many helmets did we sell?", [sum(it.quantity for it in lines() if it.product == "Helmet")]),
        ("How many orders included a Tandem?", [orders(lambda it: it.product == "Tandem")]),
        ("How many orders haven't shipped yet?", [8]),
        ("How many orders mention scratches?", [10]),
        ("How many orders on weekends?", [orders(lambda it: it.day.weekday() > 4)]),
        ("How many orders before March 2025?", [orders(lambda it: in_2025(it) and it.day.month < 3)]),
        ("How long does it take to ship an order, on average?", [DAYS]),
        ("Year on year growth in revenue for Q1 2026", [first_quarter(2026) - first_quarter(2025)]),
        ("Ratio of Gear to Bikes revenue", [GEAR / (revenue() - GEAR), GEAR, revenue() - GEAR]),
        ("Headcount by department", [2, 2]),
        ("How many people have left?", [1]),
        ("How many people joined in 2025?", [2]),
        ("What percent of staff are women?", [0.5, 2, 4]),
        ("薪水超過四萬的員工有幾位？", [2]),
        ("薪水四萬五以上的員工有幾位？", [1]),
        ("Tools budget vs actual in March", [120, 420, 300]),
        ("Which account is most over budget?", [480]),
        ("How many points are left in Sprint 4?", [7]),
        ("Revenue in 2025 >> just Gear", [revenue(lambda it: in_2025(it) and it.kind == "Gear")]),
        ("Revenue >> break that down by town", sorted(totals("town").values(), reverse=True)),
        ("Revenue from Gear >> as a percentage", [GEAR / revenue(), GEAR, revenue()]),
        ("Revenue in Q1 2026 >> compared with last year?", [first_quarter(2026) - first_quarter(2025)]),
        ("Gear 的營收多少？ >> 那 Bikes 呢？", [revenue() - GEAR]),
    ],
)
def test_figures(folder, question, figures):
    answer = asked(folder, question)
    assert answer["status"] == "answered", answer["text"]
    assert values(answer)[: len(figures)] == pytest.approx(figures), answer["text"]


@pytest.mark.parametrize(
    ("question", "names"),
    [
        ("Top 2 customers", [it for it, _ in totals("customer").most_common(2)]),
        ("Which customers have never placed an order?", ["Elm Couriers"]),
        (
            "Customers who spent more than 150k",
            [it for it, total in totals("customer").most_common() if total > 150_000],
        ),
        ("Which products are out of stock?", ["Tandem"]),
        ("List the products priced under 100", ["Helmet", "Lock"]),
        ("Who are our customers in York?", ["Cedar Club", "Elm Couriers"]),
        ("Which accounts went over budget?", ["Tools"]),
        ("What's overdue and who owns it?", ["BK-2"]),
        ("What is at risk?", ["BK-2", "BK-3"]),
        ("Which tickets are unassigned?", ["BK-4"]),
        ("What is Ines working on?", ["BK-2"]),
        ("What changed this week?", ["BK-2"]),
        ("Status of BK-3?", ["BK-3"]),
        ("Who has what?", ["BK-2", "BK-3", "BK-4"]),
        ("有哪些工作卡住了？", ["BK-3"]),
        ("Which issues are still open? >> only the bugs", ["BK-2"]),
    ],
)
def test_lists(folder, question, names):
    answer = asked(folder, question)
    assert answer["status"] == "answered", answer["text"]
    assert names and [row[0] for row in answer["results"][0]["cells"]] == names, answer["text"]


def test_the_top_within_each_group(folder):
    rows = asked(folder, "Best selling product in each category")["results"][0]["cells"]
    assert {row[0]: row[1] for row in rows} == {"Bikes": "Tandem", "Gear": "Helmet"}


def test_a_sprints_progress_gives_what_is_done_and_what_is_at_risk(folder):
    answer = asked(folder, "How is Sprint 4 going?")
    assert values(answer)[:6] == pytest.approx([1 / 3, 1, 3, 0.3, 3, 10])
    assert [row[0] for row in answer["results"][-1]["cells"]] == ["BK-2", "BK-3"]


def test_a_word_that_the_data_does_not_use_is_said_as_it_was_read(folder):
    assert "'Takings' means unit price × qty" in asked(folder, "Takings in 2025")["text"]
    assert "Assumed" not in asked(folder, "Total qty in 2025")["text"]


@pytest.mark.parametrize(
    "question",
    [
        "What was our profit in 2025?",
        "What's our market share in Hull?",
        "How many staff in 2024?",
        "What was blocked in March?",
        "How much did we spend on Helmet?",
        "Which town is the oldest?",
        "Revenue from the top 2 customers as a percentage",
        "Which is the longest product?",
        "各分店的營收",
    ],
)
def test_what_the_data_cannot_tell_is_declined(folder, question):
    answer = asked(folder, question)
    assert (answer["status"], answer["facts"]) == ("unanswered", []), answer["text"]


def test_a_decline_names_whole_words_and_offers_the_nearest_reading(folder):
    answer = ask(folder, "2025年批發通路的營收超過 1,000 嗎", thread=None)
    assert "「批發」" in answer["text"] and "「000」" not in answer["text"]
    answer = ask(folder, "Revenue in 2025 from tourists", thread="nearest")
    assert (answer["status"], answer["facts"]) == ("unanswered", [])
    assert "“tourists”" in answer["text"] and "2025-01-01 to 2025-12-31" in answer["options"][0]
    assert values(ask(folder, "1", thread="nearest")) == [revenue(in_2025)]


def test_a_new_question_after_an_offer_is_not_taken_for_a_pick(folder):
    assert values(asked(folder, "Revenue in 2025 from tourists >> total qty")) == [sum(it.quantity for it in lines())]


def test_why_asks_about_the_change_that_was_just_shown(folder):
    step = asked(folder, "Revenue in March vs February >> why?")["steps"][0]
    assert (step["tool"], step["arguments"]["compare"]) == ("explain_change", "2026-02-01..2026-02-28")


def test_a_choice_made_once_holds_for_the_thread(tmp_path):
    write(
        tmp_path, {"loans.csv": "Tool,Lent,Collected,Fee\nSaw,2026-03-30,2026-04-02,5\nAxe,2026-05-09,2026-05-04,7\n"}
    )
    assert ask(tmp_path, "Total fee in April")["options"] == ["lent", "collected"]
    assert values(ask(tmp_path, "collected")) == [5]
    assert values(ask(tmp_path, "What was the total fee in May?")) == [7]


def test_a_date_that_always_comes_first_dates_the_rows_and_is_named(tmp_path):
    write(
        tmp_path, {"loans.csv": "Tool,Lent,Collected,Fee\nSaw,2026-03-30,2026-04-02,5\nAxe,2026-04-09,2026-05-04,7\n"}
    )
    answer = ask(tmp_path, "Total fee in April")
    assert values(answer) == [7] and "dated by lent" in answer["text"]


def test_a_budgets_rows_are_never_added_to_its_actuals(tmp_path):
    write(
        tmp_path, {"costs.csv": "Team,Scenario,Amount\nYard,Budget,50\nYard,Actual,70\nDesk,Budget,9\nDesk,Actual,4\n"}
    )
    assert values(ask(tmp_path, "How much did Yard spend?", thread=None)) == [70]
    assert values(ask(tmp_path, "Total budget", thread=None)) == [59]
    assert values(ask(tmp_path, "Amount by scenario", thread=None)) == [74, 59]


def test_a_look_alike_never_stands_in_for_a_closed_column(tmp_path):
    settings = "groups: {hr: [boss@example.com]}\ntables: {staff: {source: files, column_readers: {salary: [hr]}}}"
    settings += "\nsources: {files: {type: files, path: data}}"
    write(tmp_path, {"data/staff.csv": "Name,Salary,Travel Pay\nAda,900,7\nBen,800,5\n", "asktrail.yaml": settings})
    answer = ask(tmp_path, "Total salary", asker="clerk@example.com")
    assert (answer["facts"], gaps(answer)) == ([], [("files", "permission_denied")])


def test_counting_things_never_adds_up_a_column_that_their_name_leads(tmp_path):
    write(tmp_path, {"coast.csv": "Name,Resort Cabins,Pools\nDune,40,2\nCove,25,0\nReef,70,3\n"})
    assert values(ask(tmp_path, "How many cabins are there?")) == [135]
    assert values(ask(tmp_path, "How many resorts have at least 2 pools?")) in ([], [2])
