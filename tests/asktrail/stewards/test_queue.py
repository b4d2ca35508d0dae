"""What the steward's queue holds, in what order, and how an item leaves it."""

from asktrail.answering.feedback import record_feedback
from asktrail.request import Request
from asktrail.stewards.queue import queue, set_aside
from asktrail.stewards.verifying import verify
from tests.agent.replies import metric
from tests.asktrail.stewards.shop import ANN, BOSS, STEWARD, TODAY


def listed(shop):
    return [(it.kind, it.text, len(it.stories)) for it in queue(shop.steward())]


def test_the_most_frequent_come_first_with_either_planner(shop):
    for question in ("total spoils by market", "Spoils by channel", "total shrinkage by market", "spoils in Japan"):
        shop.ask(question)
    shop.model.script += [metric("spoils"), "I could not confirm that."]
    shop.ask("spoils?", use_model=True)
    for question in ("Revenue by market?", "revenue by market"):
        record_feedback(shop.workspace, shop.ask(question).run_id, ANN, "down", "It counts returns")
    record_feedback(shop.workspace, shop.ask("revenue by channel").run_id, ANN, "up")
    shop.workspace.ask(Request("total wastage by market", "eval", ANN, today=TODAY, use_model=False))
    assert listed(shop) == [
        ("word", "spoils", 3),
        ("answer", "revenue by market", 2),
        ("question", "spoils?", 1),
        ("word", "shrinkage", 1),
    ]
    assert queue(shop.steward())[1].comments == ["It counts returns"]


def test_it_holds_nothing_that_the_steward_may_not_read(shop):
    shop.ask("total severance by team", BOSS)
    record_feedback(shop.workspace, shop.ask("total wage", BOSS).run_id, BOSS, "down", "73519 is too high")
    assert listed(shop) == []
    shop.restock(stewards=[BOSS])
    assert len(queue(shop.steward(BOSS))) == 2


def test_an_item_leaves_once_it_is_mended_and_returns_if_it_happens_again(shop):
    shop.ask("total spoils by market")
    shop.ask("total shrinkage by market")
    record_feedback(shop.workspace, shop.ask("revenue by market").run_id, ANN, "down")
    steward = shop.steward()

    taught = shop.memories(STEWARD).teach("spoils", "revenue")
    assert len(listed(shop)) == 3  # it is only the steward's own as yet
    steward.memories.share(taught.id)
    steward.memories.approve(taught.id)
    verify(steward, shop.ask("revenue of paid orders by market").run_id, "Revenue by market")
    set_aside(steward, next(it.id for it in queue(steward) if it.text == "shrinkage"))
    assert listed(shop) == []

    shop.ask("total shrinkage by channel")
    record_feedback(shop.workspace, shop.ask("revenue by market").run_id, ANN, "down")
    assert listed(shop) == [("answer", "revenue by market", 1), ("word", "shrinkage", 1)]
