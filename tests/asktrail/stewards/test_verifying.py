"""Which answers a steward can mark as right, and what a proposed definition would do to them."""

import pytest

from asktrail.memory.managing import Refused
from asktrail.stewards.effects import effects_of
from asktrail.stewards.verifying import verify
from tests.agent.replies import metric, sql
from tests.asktrail.stewards.shop import ANN, BOSS, ORDERS, figures, is_verified, total
from tests.workspaces import write


def test_only_a_steward_may(shop):
    with pytest.raises(Refused, match="Only a steward"):
        shop.steward(ANN)


@pytest.mark.parametrize(
    ("question", "calls", "asker", "why"),
    [
        ("total wage", [], BOSS, "no such answer"),
        ("revenue under a full moon", [], ANN, "complete answer"),
        ("What does RCS stand for?", [], ANN, "queries on tables"),
        ("How were my spoils?", [metric("sum(orders.amount)")], ANN, "each person"),
        ("Spoils lately", [metric("sum(orders.amount)", period="2026-04-01..2026-05-20")], ANN, "out of date"),
        ("Old spoils of 2026", [metric("count(orders)", where=["placed < '2026-04-20'"])], ANN, "out of date"),
        (
            "Spoils last year",
            [sql("select sum(amount) as a from orders where year(placed) = 2025")],
            ANN,
            "out of date",
        ),
        (
            "Spoils of the busiest place",
            [metric("count(orders)", group_by=["market"]), metric("sum(orders.amount)", filters={"market": ["Japan"]})],
            ANN,
            "another step",
        ),
    ],
)
def test_an_answer_that_would_not_hold_for_everyone_on_any_day_is_refused(shop, question, calls, asker, why):
    given = shop.ask_model(question, *calls) if calls else shop.ask(question, asker)
    with pytest.raises(Refused, match=why):
        verify(shop.steward(), given.run_id)
    assert not shop.workspace.memories.live()


def test_an_answer_whose_figures_have_changed_is_refused(shop):
    given = shop.ask("total revenue")
    shop.restock(orders=ORDERS[1:])
    with pytest.raises(Refused, match="same figures"):
        verify(shop.steward(), given.run_id)


def test_an_answer_that_used_a_personal_memory_is_refused(shop):
    shop.memories(ANN).teach("spoils", "revenue")
    with pytest.raises(Refused, match="personal memory"):
        verify(shop.steward(), shop.ask("total spoils").run_id)


def test_a_follow_up_must_be_written_out(shop):
    shop.ask("revenue in Macau", thread="t")
    run_id = shop.ask("and in Taiwan?", thread="t").run_id
    for wording in ("", "and in Taiwan?", "in Taiwan"):
        with pytest.raises(Refused, match="stands alone"):
            verify(shop.steward(), run_id, wording)
    for wording in ("revenue in Japan", "revenue in Taiwan in March 2026"):
        with pytest.raises(Refused, match="no part in"):
            verify(shop.steward(), run_id, wording)
    verify(shop.steward(), run_id, "How is Taiwan trading?")
    assert figures(shop.ask("How is Japan trading?")) == [total(market="Japan")]


def test_a_corrected_answer_can_be_marked_under_the_first_wording(shop):
    shop.ask("revenue in Macau", thread="t")
    corrected = shop.ask("only paid", thread="t")
    verify(shop.steward(), corrected.run_id, "revenue in Macau")
    given = shop.ask("revenue in Taiwan", BOSS)
    assert (is_verified(given), figures(given)) == (True, [total(market="Taiwan", status="Paid")])


def test_a_shared_name_and_metric_can_be_part_of_a_verified_question(shop):
    memories = shop.steward().memories
    for words, meaning in (("spoils", "revenue"), ("basket size", "sum(orders.amount) / count(orders)")):
        memories.approve(memories.share(memories.teach(words, meaning).id).id)
        shop.verified(f"{words} in Macau")
        assert is_verified(shop.ask(f"{words} in Japan"))
    assert is_verified(shop.ask("revenue in Japan"))
    shop.memories(ANN).teach("basket size", "max(orders.amount)")
    assert not is_verified(shop.ask("basket size in Japan"))


def test_a_subject_that_another_table_holds_as_a_value_is_still_a_subject(shop):
    write(shop.workspace.folder, {"till/ledger.csv": "account,balance\nSpoils,1\nRent,2\n"})
    shop.verified("spoils in 2025", metric("sum(orders.amount)", period="2025"))
    assert is_verified(shop.ask("spoils in March 2026")) and not is_verified(shop.ask("rent in 2025"))


def test_marking_a_question_again_replaces_it(shop):
    shop.verified("Spoils?", metric("max(orders.amount)"))
    kept = verify(shop.steward(), shop.ask("total revenue").run_id, "spoils")
    assert list(shop.workspace.memories.live()) == [kept.id]
    assert figures(shop.ask("spoils")) == [total()]


def test_a_proposal_shows_the_verified_answers_that_it_would_change(shop):
    changed = shop.verified("revenue in Macau")
    worded = shop.verified("Spoils of returned orders", metric("count(orders)", filters={"status": ["Returned"]}))
    ann, steward = shop.memories(ANN), shop.steward()

    def effects(memory):
        found = effects_of(memory, steward)
        assert found.checked == 2
        return {it.verified.id: it.said for it in found.changed}

    assert effects(ann.teach("plunder", "revenue")) == {}
    assert effects(ann.teach("spoils", "revenue")) == {worded.id: "One of its words would mean something else."}
    default = ann.teach_sentence("only count paid orders")
    before, after = total(market="Macau"), total(market="Macau", status="Paid")
    assert effects(default) == {changed.id: f"It would change from {before:,} to {after:,}."}

    assert is_verified(shop.ask("revenue in Macau", BOSS))
    ann.share(default.id)
    steward.memories.approve(default.id)
    given = shop.ask("revenue in Macau", BOSS)
    assert (is_verified(given), figures(given)) == (False, [after])
