"""The built-in planner's measures, against figures worked out here from the same rows."""

import random
import string
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.workspaces import WORDS, ask, gaps, library, loans, outcomes, values, write

Q1, Q4 = (date(2026, 1, 1), date(2026, 3, 31)), (date(2025, 10, 1), date(2025, 12, 31))
APRIL, LAST_YEAR = (date(2026, 4, 1), date(2026, 4, 30)), (date(2025, 1, 1), date(2025, 12, 31))


def amounts(places=("one", "two", "three"), kinds=("popular", "other"), period=(date.min, date.max)):
    return [row[3] for row in loans() if row[1] in places and row[2] in kinds and period[0] <= row[0] <= period[1]]


def count(*args, **conditions):
    return len(amounts(*args, **conditions))


MEASURES = [
    ("how many {table} did we have?", [590]),
    ("{metric} last month", [count(period=APRIL)]),
    ("what was {metric} for {one} in Q1 2026?", [count(["one"], period=Q1)]),
    ("{popular} {table} at the {two} {place} last year", [count(["two"], ["popular"], LAST_YEAR)]),
    ("{metric} by {place}", [300, 200, 90]),
    ("which {place} has the fewest {table}?", [90, 200, 300]),
    ("top 2 {place} by {metric}", [300, 200]),
    ("total {amount} for {three}", [sum(amounts(["three"]))]),
    ("average {amount} in 2025", [pytest.approx(sum(amounts(period=LAST_YEAR)) / count(period=LAST_YEAR))]),
    ("what is the highest {amount}?", [max(amounts())]),
    ("{metric} excluding {one}", [290]),
    ("{metric} for {two} and {three} combined", [290]),
    ("compare {metric} for {one} and {three}", [300, 90]),
    ("how many more {table} did {one} have than {two}?", [100, 300, 200]),
    ("{metric} in Q4 2025 and Q1 2026", [count(period=Q4), count(period=Q1)]),
    ("how many different {kind} are there?", [2]),
    ("東門上一季的借閱量是多少？", [count(["one"], period=Q1)]),
    ("各分館的借閱量", [300, 200, 90]),
    ("除了東門以外的借閱量", [290]),
    ("借閱量最低的分館是哪一個？", [90, 200, 300]),
    ("{metric} for {one} >> and last month?", [count(["one"], period=APRIL)]),
    ("{metric} for {one} in Q1 >> what about {two}?", [count(["two"], period=Q1)]),
    ("{metric} in Q3 2025 >> and Q4?", [count(period=Q4)]),
    ("{metric} for {one} in Q1 >> and {amount}?", [sum(amounts(["one"], period=Q1))]),
    ("東門去年的借閱量 >> 那磨坊呢？", [count(["two"], period=LAST_YEAR)]),
    ("which {place} has the most {table}, and what is its total {amount}?", [300, 200, 90, sum(amounts(["one"]))]),
    ("which {place} has the worst {metric}, and is anyone fixing it?", [300, 200, 90, 1, 2]),
    ("how is the {acronym} project going?", []),
]
CONDITIONS = [
    "excluding Millbrook", "except Poetry", "on Saturdays", "on weekends", "over 40", "with a fine above 10", "> 5",
    "before March", "after 2025", "until June", "that were renewed", "not in Eastgate", "per reader", "for children",
    "in the morning", "as a share of the total", "without Travel", "if it rained", "from new members", "so far today",
    "but only the first week", "ignoring duplicates", "year on year", "or Poetry", "unless overdue", "in dollars",
    "週六", "不含磨坊", "超過 40 的", "扣掉詩集", "只算會員", "的一半", "以前",
]  # fmt: skip


def renamed(seed):
    chance = random.Random(seed)

    def word():
        return "".join(chance.choice("bdgkmpvz") + chance.choice("aou") for _ in range(3)) + "n"

    words = {name: " ".join(word() for _ in old.split()) for name, old in WORDS.items()}
    words = {name: new.title() if WORDS[name][0].isupper() else new for name, new in words.items()}
    return words | {"acronym": "".join(part[0] for part in words["expansion"].split())}


@pytest.mark.parametrize("words", [WORDS, renamed(1), renamed(2)], ids=["as written", "renamed", "renamed again"])
def test_renaming_every_business_term_keeps_the_answers(tmp_path, words):
    folder = library(tmp_path, words)
    for n, (question, figures) in enumerate(MEASURES):
        answer = ask(folder, *question.format(**words).split(" >> "), thread=str(n))
        assert (answer["status"], values(answer)) == ("answered", figures), (question, answer["text"])


@pytest.mark.parametrize(
    "question",
    [
        "how many loans",
        "borrowing by genre in 2025",
        "which branch has the most loans",
        "total fine for Old Quay",
        "借閱量",
    ],
)
def test_an_added_condition_changes_the_query_or_is_declined(folder, question):
    def calls(answer):
        return [(step["tool"], step["arguments"]) for step in answer["steps"]]

    plain = ask(folder, question, thread=None)
    assert plain["status"] == "answered"
    for condition in CONDITIONS:
        for asked in (f"{question} {condition}?", f"{condition}, {question}", f"{question}? {condition}"):
            answer = ask(folder, asked, thread=None)
            assert answer["status"] != "answered" or not set(map(str, calls(answer))) & set(map(str, calls(plain))), (
                asked
            )


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.sampled_from(
            [*WORDS.values(), *"how many by top 3 not and than 2025 Q1 its project ? , 的 最高 那 vs".split()]
        )
        | st.text(string.printable + "東門最", max_size=4),
        min_size=1,
        max_size=9,
    )
)
def test_any_jumble_of_words_ends_in_an_honest_stop(folder, words):
    assert ask(folder, " ".join(words))["stop_reason"] in ("final_answer", "asked_user", "not_understood")


@pytest.mark.parametrize(
    "question",
    [
        "is Millbrook the branch with the most loans?",
        "loans from Eastgate to Millbrook",
        "how many loans had a fine",
        "what is its total fine?",
        "borrowing in Q1 2026 vs 2024",
        "why is borrowing higher at Eastgate than at Millbrook?",
        "borrowing excluding Eastgate >> and Eastgate?",
        "borrowing for Eastgate >> on rainy days >> and last month?",
    ],
)
def test_what_could_be_read_wrongly_is_declined(folder, question):
    answer = ask(folder, *question.split(" >> "))
    assert (answer["status"], answer["facts"]) == ("unanswered", []), answer["text"]


def test_a_value_that_is_not_there_is_not_a_zero(folder):
    answer = ask(folder, "borrowing for the Westgate branch")
    assert (outcomes(answer), gaps(answer)) == (
        ["not_found"],
        [("desk", "not_found"), ("payroll", "permission_denied")],
    )
    assert "Eastgate" in answer["text"]


def test_a_period_beyond_the_data_is_not_a_zero_and_a_cut_one_says_so(folder):
    assert outcomes(ask(folder, "borrowing in 2019")) == ["not_found"]
    assert f"ends on {max(loans())[0]}" in ask(folder, "borrowing this year")["text"]


def test_a_closed_metric_is_a_denial_that_names_who_to_ask(folder):
    answer = ask(folder, "wage bill for Eastgate", "and Millbrook?")
    assert (answer["status"], gaps(answer)) == ("unanswered", [("payroll", "permission_denied")])
    assert "#people" in answer["text"]
    assert values(ask(folder, "wage bill for Eastgate", asker="BOSS@example.com")) == [73519]


def test_a_thread_belongs_to_its_asker(folder):
    ask(folder, "wage bill for Eastgate", asker="boss@example.com")
    assert ask(folder, "and Millbrook?", asker="other@example.com")["stop_reason"] == "not_understood"


class TestOneFileAndNoSettings:
    @pytest.fixture
    def folder(self, tmp_path):
        rows = [
            "Month,Site,Team,Visits,Pass Rate,Backup Site",
            "2026-01,North,Red,10,50%,South",
            "2026-01,South,Blue,30,70%,North",
            "2026-02,North,Blue,20,90%,South",
            "2026-03,West,Green,30,80%,South",
        ]
        return write(tmp_path, {"data.csv": "\n".join(rows)})

    def test_ties_are_named(self, folder):
        assert "North, South, West are tied" in ask(folder, "which site has the most visits?")["text"]

    def test_a_true_zero_is_an_answer(self, folder):
        answer = ask(folder, "how many rows for Green in January 2026?")
        assert (answer["status"], values(answer)) == ("answered", [0])

    def test_a_share_is_read_off_one_row_and_never_added_up(self, folder):
        assert "50%" in ask(folder, "pass rate for Red")["text"]
        assert ask(folder, "pass rate for Blue")["stop_reason"] == "not_understood"

    def test_monthly_rows_are_not_cut_into_days(self, folder):
        assert ask(folder, "visits on 1 January 2026")["status"] == "unanswered"

    def test_a_value_in_two_columns_is_asked_about_and_the_reply_settles_it(self, folder):
        assert ask(folder, "visits for South")["options"] == ["backup site South", "site South"]
        assert values(ask(folder, "1")) == [60]

    def test_a_vague_worst_is_asked_about(self, folder):
        assert ask(folder, "which team has the worst visits?")["options"] == ["highest", "lowest"]
        assert ask(folder, "lowest")["text"].startswith("Red has the lowest")


ORDERS = """order_id,order_date,region,store,status,amount
1,2026-01-05,North,7,Paid,10
2,2026-01-05,North,7,Paid,20
3,2026-01-05,South,12,Void,400
4,2026-03-07,East,2025,Paid,80
5,2026-04-07,North,7,Paid,1
"""


@pytest.mark.parametrize(
    ("file", "question", "figures"),
    [
        ("orders", "How many orders?", [5]),
        ("data", "How many orders in January?", [3]),
        ("orders", "Which region had the most orders last quarter?", [2, 1, 1]),
        ("orders", "Total order amount", [511]),
        ("sales", "Which region has the highest sales?", [400, 80, 31]),
        ("sales", "Total amount of sales", [511]),
        ("orders", "How many stores?", [3]),
        ("orders", "Total amount by store", [400, 80, 31]),
        ("orders", "Which month had the fewest orders?", [0, 1, 1, 3]),
        ("orders", "今年前三個月的 amount", [510]),
        ("orders", "Total amount with and without Void", None),
        ("orders", "Total amount in April >> and the previous month?", [80]),
        ("orders", "Total amount in North >> and overall?", [511]),
        ("orders", "Total amount excluding North >> also excluding South", [80]),
        ("orders", "Total amount in North >> of those, how many were Paid?", [3]),
    ],
)
def test_names_that_could_mean_two_things(tmp_path, file, question, figures):
    answer = ask(write(tmp_path, {f"{file}.csv": ORDERS}), *question.split(" >> "))
    assert (values(answer) if answer["status"] == "answered" else None) == figures, answer["text"]


def test_a_fiscal_follow_up_stays_fiscal(tmp_path):
    answer = ask(library(tmp_path, fiscal_year_starts=4), "borrowing in Q1 FY2025", "and Q4?")
    assert values(answer) == [count(period=Q1)]


def test_an_open_measure_is_answered_beside_a_closed_one(folder):
    answer = ask(folder, "what are the borrowing and the wage bill?")
    assert (answer["status"], values(answer), gaps(answer)) == ("partial", [590], [("payroll", "permission_denied")])
