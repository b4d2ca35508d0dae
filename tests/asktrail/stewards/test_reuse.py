"""Which questions reuse a verified query, and above all which do not."""

from datetime import date

import pytest

from asktrail.stewards.verifying import verify
from tests.agent.replies import metric, sql
from tests.asktrail.stewards.shop import ANN, CLERK, HEADER, SETTINGS, figures, is_verified, shop_in, total

# Only a model could have answered these: no word list or column says what "spoils" are.
SPOILS = "What were the spoils in Macau in March 2026?"
ITS_QUERY = metric("sum(orders.amount)", filters={"market": ["Macau"]}, where=["status = 'Paid'"], period="2026-03")
REVENUE = "What was the revenue in Macau in March 2026?"


@pytest.mark.parametrize("use_model", [False, True])
def test_the_same_question_reuses_the_query_with_either_planner(shop, use_model):
    shop.verified(SPOILS, ITS_QUERY)
    calls = len(shop.model.requests)
    for question, expected in {
        SPOILS: total(3, market="Macau", status="Paid"),
        "hi, can you show me our spoils in macau during March 2026 please": total(3, market="Macau", status="Paid"),
        "What were the spoils in Taiwan in March 2026?": total(3, market="Taiwan", status="Paid"),
        "spoils in 澳門 last month": total(4, market="Macau", status="Paid"),
        "Spoils in Japan in July 2025": total(7, 2025, market="Japan", status="Paid"),
    }.items():
        given = shop.ask(question, use_model=use_model)
        assert (is_verified(given), figures(given), given.status) == (True, [expected], "answered"), question
    assert len(shop.model.requests) == calls
    assert SPOILS in given.text and "another period or value" in given.text


def test_other_words_count_where_the_built_in_planner_reads_them_as_that_query(shop):
    shop.verified(REVENUE)
    for question, expected in {
        "March 2026 turnover for Macau": total(3, market="Macau"),
        "Total Taiwan revenue in February 2026": total(2, market="Taiwan"),
        "請問2026年1月台灣的營收是多少？": total(1, market="Taiwan"),
    }.items():
        given = shop.ask(question)
        assert (is_verified(given), figures(given)) == (True, [expected]), question


NEAR_MISSES = [
    "What were the {} outside Macau in March 2026?",
    "What were the {} not in Macau in March 2026?",
    "What were the {} excluding Macau in March 2026?",
    "What were the {} in Macau before March 2026?",
    "What were the {} in Macau after March 2026?",
    "What were the {} in Macau until March 2026?",
    "What were the {} in Macau by March 2026?",
    "What were the {} in Macau?",
    "What were the {} in March 2026?",
    "What were the average {} in Macau in March 2026?",
    "What were the highest {} in Macau in March 2026?",
    "What were the net {} in Macau in March 2026?",
    "What were the daily {} in Macau in March 2026?",
    "What were the expected {} in Macau in March 2026?",
    "What were my {} in Macau in March 2026?",
    "What were the Web {} in Macau in March 2026?",
    "What were the {} in Macau and Taiwan in March 2026?",
    "What were the {} in Macau in March 2026 and April 2026?",
    "What were the {} in Macau in March 2026 by channel?",
    "What were the {} in Macau in March 2026 over 100?",
    "What were the {} in Macau in March 2026 in USD?",
    "What were the {} in Macau in March 2026, and why?",
    "What were the {} in Macau in March 2026 (%)?",
    "What were the {} in Kiosk in March 2026?",
    "What were the {} in Atlantis in March 2026?",
    "What were the {} in Macau in March 2019?",
    "What will the {} be in Macau in March 2026?",
    "What share of {} in Macau in March 2026?",
    "Why were the {} in Macau in March 2026?",
    "Define {} in Macau in March 2026",
]


@pytest.mark.parametrize(("word", "question", "calls"), [("spoils", SPOILS, [ITS_QUERY]), ("revenue", REVENUE, [])])
def test_a_near_miss_is_never_called_verified(shop, word, question, calls):
    shop.verified(question, *calls)
    assert is_verified(shop.ask(question))
    assert [it for it in NEAR_MISSES if is_verified(shop.ask(it.format(word)))] == []


@pytest.mark.parametrize(
    ("question", "call", "others"),
    [
        (  # a number, its sign and its point
            "How many whoppers over 1.5?",
            metric("count(orders)", where=["amount > 1.5"]),
            [f"How many whoppers {it}?" for it in ("over 15", "over -1.5", "over 1,5", "over €1.5", "under 1.5")],
        ),
        (  # who did it, and to whom
            "How many shoppers phoned?",
            metric("count(orders)", filters={"channel": ["Kiosk"]}),
            ["How many shoppers were phoned?", "How many shoppers ever phoned?", "Which shoppers phoned?"],
        ),
        (  # the 12 came from the period
            "Monthly spoils in 2025",
            metric("sum(orders.amount)/12", period="2025"),
            ["Monthly spoils in Q1 2026"],
        ),
        (  # the depot came from the market
            "Local spoils in Macau",
            metric("sum(orders.amount)", filters={"market": ["Macau"], "depot": ["Taipa"]}),
            ["Local spoils in Taiwan"],
        ),
        (  # and so did this one
            "Home spoils in Macau",
            metric("sum(orders.amount)", filters={"market": ["Macau"]}, where=["depot = 'Taipa'"]),
            ["Home spoils in Taiwan"],
        ),
        (  # the value is in a formula too
            "Weight of Macau",
            metric("count(orders) filter (where market = 'Macau')/count(orders) as weight"),
            ["Weight of Taiwan"],
        ),
        (  # the second period is only implied by the query
            "Spoils in March 2026 vs February 2026",
            metric("sum(orders.amount)", period="2026-03", compare="previous"),
            ["Spoils in March 2026 vs January 2026", "Spoils in April 2026 vs February 2026"],
        ),
        (  # the later period is the one that is compared
            "Compare spoils in January 2026 and March 2026",
            metric("sum(orders.amount)", period="2026-03", compare="2026-01"),
            ["Compare spoils in March 2026 and January 2026"],
        ),
        (  # April is a seller too
            "Spoils for March",
            metric("sum(orders.amount)", period="2026-03"),
            ["Spoils for April"],
        ),
        (  # free SQL is never rewritten
            "Spoils in Macau in 2025",
            sql("select sum(amount) as total from orders where market = 'Macau' and year(placed) = 2025"),
            ["Spoils in Taiwan in 2025", "Spoils in Macau in 2026"],
        ),
        ("What are the spoils?", metric("sum(orders.amount)"), ["What are spoils?"]),
    ],
)
def test_what_a_query_may_depend_on_is_not_swapped(shop, question, call, others):
    shop.verified(question, call)
    assert is_verified(shop.ask(question))
    assert [it for it in others if is_verified(shop.ask(it))] == []


def test_a_relative_period_moves_with_the_day(shop):
    shop.verified("Spoils last month", metric("sum(orders.amount)", period="2026-04-01..2026-04-30"))
    given = shop.ask("Spoils last month", today=date(2026, 2, 10))
    assert (is_verified(given), figures(given)) == (True, [total(1)])


def test_two_values_can_change_places(shop):
    call = metric("sum(orders.amount)", filters={"market": ["Macau"], "channel": ["Web"]})
    shop.verified("Web spoils in Macau", call)
    assert figures(shop.ask("Kiosk spoils in Japan")) == [total(market="Japan", channel="Kiosk")]
    assert not is_verified(shop.ask("Japan spoils in Kiosk"))


def test_the_closest_wins_and_rivals_cancel_out(shop):
    shop.verified("Spoils in Macau", metric("sum(orders.amount)", filters={"market": ["Macau"]}))
    given = shop.ask_model("Gross in Taiwan", metric("max(orders.amount)", filters={"market": ["Taiwan"]}))
    verify(shop.steward(), given.run_id, "Spoils in Taiwan")
    assert figures(shop.ask("Spoils in Taiwan")) == figures(given)
    assert figures(shop.ask("Spoils in Macau")) == [total(market="Macau")]
    assert not is_verified(shop.ask("Spoils in Japan"))


def test_a_question_that_may_lean_on_its_thread_is_not_reused(shop):
    shop.verified("Which market is worst?", metric("count(orders)", group_by=["market"], order="lowest"))
    shop.verified(SPOILS, ITS_QUERY)
    alone = shop.ask("Which market is worst?")
    assert is_verified(alone) and "lowest" in alone.findings
    shop.ask("revenue by channel", thread="t")
    assert not is_verified(shop.ask("Which market is worst?", thread="t"))
    assert is_verified(shop.ask(SPOILS, thread="t"))


def test_a_follow_up_with_another_value_or_period_keeps_to_the_query(shop):
    shop.verified(SPOILS, ITS_QUERY)
    shop.ask(SPOILS, thread="t")
    for question, month, market in (
        ("and in Taiwan?", 3, "Taiwan"),
        ("What about February?", 2, "Taiwan"),
        ("那澳門呢？", 2, "Macau"),
    ):
        given = shop.ask(question, thread="t")
        assert (is_verified(given), figures(given)) == (True, [total(month, market=market, status="Paid")]), question
    for n, question in enumerate(
        ("and not Taiwan?", "and Kiosk?", "and the previous month?", "and by channel?", "Taiwan too")
    ):
        shop.ask(SPOILS, thread=f"t{n}")
        assert not is_verified(shop.ask(question, thread=f"t{n}")), question
    shop.ask("What were the spoils in Macau in March 2025?", thread="y")
    assert not is_verified(shop.ask("and February?", thread="y"))


def test_a_changed_definition_or_a_lost_column_is_reported_and_not_applied(shop):
    kept = shop.verified(REVENUE)
    shop.verified(SPOILS, ITS_QUERY)
    shop.restock(metrics={"revenue": {"table": "orders", "sql": "sum(amount) * 2"}})
    given = shop.ask(REVENUE)
    assert not is_verified(given) and f"Verified question {kept.id} was not used" in given.text
    shop.restock(header=[it.replace("status", "stage") for it in HEADER])
    given = shop.ask(SPOILS)
    assert not is_verified(given) and "was not used" in given.text and not given.facts
    assert is_verified(shop.ask(REVENUE))


def test_ones_own_definition_comes_before_a_verified_query(shop):
    shop.verified(SPOILS, ITS_QUERY)
    shop.memories(ANN).teach("spoils", "revenue")
    given = shop.ask(SPOILS)
    assert (is_verified(given), figures(given)) == (False, [total(3, market="Macau")])
    assert is_verified(shop.ask(SPOILS, CLERK))


def test_near_questions_are_shown_to_the_model_and_earn_no_badge(shop):
    shop.verified(SPOILS, ITS_QUERY)
    given = shop.ask_model("What were the spoils by channel in Macau in March 2026?", ITS_QUERY)
    prompt = shop.model.conversation(-2)[-1]["content"]
    assert SPOILS in prompt and "status = 'Paid'" in prompt and not is_verified(given)
    shop.ask_model("Who is the busiest seller?", metric("count(orders)", group_by=["seller"]))
    assert "Verified" not in shop.model.conversation(-2)[-1]["content"]


@pytest.mark.parametrize(
    "closing",
    [
        {"tables": {"orders": {"source": "till", "row_readers": {CLERK: "market = 'Taiwan'"}}}},
        {"tables": {"orders": {"source": "till", "column_readers": {"status": [ANN]}}}},
        {"sources": SETTINGS["sources"] | {"till": {"type": "files", "path": "till", "readers": [ANN]}}},
    ],
)
def test_it_shows_nothing_to_someone_who_may_not_read_all_that_it_mentions(shop, closing):
    shop.verified(SPOILS, ITS_QUERY)
    shop.restock(**closing)
    question = "What were the spoils in Taiwan in April 2026?"
    said = shop.ask(question, CLERK).text
    shop.model.script.append("I could not confirm that.")
    said += shop.ask(question, CLERK, use_model=True).text + shop.model.conversation()[-1]["content"]
    assert [it for it in ("Verified", "March", "status = ") if it in said] == []


def test_examples_from_a_source_that_is_kept_from_the_model_are_not_sent(shop):
    shop.verified(SPOILS, ITS_QUERY)
    shop.restock(sources=SETTINGS["sources"] | {"till": {"type": "files", "path": "till", "send_to_model": False}})
    assert is_verified(shop.ask(SPOILS, use_model=True))
    shop.model.script.append("I could not confirm that.")
    shop.ask("What were the usual spoils in March 2026?", use_model=True)
    assert "Macau" not in str(shop.model.conversation())


def test_it_reaches_another_process_on_postgresql(tmp_path, postgres_url, monkeypatch):
    monkeypatch.setenv("ASKTRAIL_DATABASE", postgres_url)
    with shop_in(tmp_path) as first, shop_in(tmp_path) as second:
        assert not is_verified(second.ask(SPOILS))
        kept = first.verified(SPOILS, ITS_QUERY)
        assert is_verified(second.ask(SPOILS))
        first.steward().memories.forget(kept.id)
        assert not is_verified(second.ask(SPOILS))
