import pytest

from asktrail.memory.managing import Memories
from asktrail.schedules.firing import Firer
from config.access import identify
from tests.asktrail.subscriptions.conftest import BOSS
from tests.asktrail.subscriptions.test_subscribing import figures, shows
from tests.workspaces import TODAY


@pytest.fixture
def memories(office):
    return lambda: Memories(office.workspace, identify(office.workspace.settings, BOSS), today=TODAY)


def test_a_new_meaning_is_no_change_in_the_figures_and_a_forgotten_one_is_reported(office, memories):
    memories().teach("the hub", "Eastgate")
    office.ask("Borrowing in the hub")
    office.say("tell me when this changes")
    assert office.fire().result == "unchanged"
    memories().edit(1, "Millbrook")
    fired = office.fire()
    assert (fired.result, figures(fired), fired.changes) == ("delivered", [200], [])
    memories().forget(1)
    assert office.fire().result == "could_not_check"


def test_a_query_that_a_model_chose_is_not_kept_past_the_meaning_that_it_was_given(office, memories, model):
    memories().teach("the hub", "Eastgate")
    model.script = shows(metric="borrowing", filters={"branch": ["Eastgate"]})
    office.ask("Borrowing in the hub")
    office.say("send me this daily")
    assert figures(office.fire()) == [300]
    memories().edit(1, "Millbrook")
    model.script = shows(metric="borrowing", filters={"branch": ["Millbrook"]})
    assert figures(office.fire()) == [200]


def test_a_schedule_of_the_settings_takes_only_shared_memories(office, memories):
    schedule = {"cron": "0 9 * * *", "question": "Total borrowing", "as": BOSS, "to": {"inbox": True}}
    office.set(stewards=[BOSS], schedules={"daily": schedule})
    memories().teach_sentence("Always exclude Millbrook")
    assert figures(Firer(office.workspace, "daily", "one", TODAY).fire()) == [590]
    memories().approve(memories().share(1).id)
    assert figures(Firer(office.workspace, "daily", "two", TODAY).fire()) == [390]
