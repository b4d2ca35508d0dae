"""The table that format 8 added."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from audit.integrity.upkeep import prune
from audit.state.actions import Action, ActionStore, Content, Person
from audit.store.database import open_database
from audit.trail.records import ActionChanged
from audit.trail.writer import Trail
from tests.audit.upgrades import each_released_store, upgraded_from

ANN, NOW = "ann@example.com", datetime.now(UTC)


def action(title="借閱量"):
    content = Content("jira", "https://jira.example.com", "LIB", title, "text")
    return Action(content, "run", ANN, Person(ANN), "cli", "en", "marker", NOW, NOW + timedelta(1))


def moved_to(state):
    return lambda it: (replace(it, state=state), ActionChanged(change=state)) if it.state == "proposed" else None


def use_new_table(engine):
    before, store = Trail(engine).verify(), ActionStore(engine)
    added = store.add(action())
    assert store.get(added.id) == added == replace(action(), id=added.id)
    after = Trail(engine).verify()
    assert (before.ok, after.ok, after.events) == (True, True, before.events + 1)
    engine.dispose()


def test_a_store_of_format_7_gains_it_and_keeps_its_trail(tmp_path, url):
    use_new_table(upgraded_from(7, tmp_path, url))


@each_released_store
def test_a_store_that_a_release_wrote_gains_it(tmp_path, store):
    shutil.copy(store, tmp_path / "audit.db")
    use_new_table(open_database(tmp_path))


def test_of_many_who_change_one_at_once_only_one_does(engine):
    Trail(engine).record("run", "run_started", {})
    store = ActionStore(engine)
    id = store.add(action()).id
    assert store.add(action()).id == id
    with ThreadPoolExecutor(4) as pool:
        won = list(pool.map(lambda _: store.change(id, moved_to("approved")), range(8)))
    assert sum(map(bool, won)) == 1
    assert store.supersede(id, action("edited")) is None
    assert [it.data["change"] for it in Trail(engine).events("run")[1:]] == ["proposed", "approved"]


def test_pruning_removes_the_content_of_closed_ones_and_frees_no_number(engine):
    store = ActionStore(engine)
    waiting, closed = store.add(action("one")), store.add(action("two"))
    store.change(closed.id, moved_to("rejected"))
    prune(engine, None, datetime.now(UTC))
    assert (store.get(waiting.id), store.get(closed.id)) == (waiting, None)
    assert store.add(action("three")).id > closed.id
