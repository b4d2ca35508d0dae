"""The tables that format 6 added."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from audit.integrity.upkeep import prune
from audit.state.inbox import Inbox
from audit.state.subscriptions import SubscriptionStore
from audit.store.database import open_database
from audit.trail.writer import Trail
from tests.audit.upgrades import each_released_store, upgraded_from

ANN, BOB = "ann@example.com", "bob@example.com"


def use_new_tables(engine):
    before = Trail(engine).verify()
    id = SubscriptionStore(engine).add(ANN, {"question": "借閱量"}, {}, 1)
    assert SubscriptionStore(engine).live() == [(id, "active", '{"question":"借閱量"}')]
    assert Inbox(engine, ANN).put("job", {})
    after = Trail(engine).verify()
    assert (before.ok, after.ok, after.events) == (True, True, before.events + 1)
    engine.dispose()


def test_a_store_of_format_5_gains_them_and_keeps_its_trail(tmp_path, url):
    use_new_tables(upgraded_from(5, tmp_path, url))


@each_released_store
def test_a_store_that_a_release_wrote_gains_them(tmp_path, store):
    shutil.copy(store, tmp_path / "audit.db")
    use_new_tables(open_database(tmp_path))


def test_only_the_owner_changes_one_and_an_ended_one_stays_ended(engine):
    store = SubscriptionStore(engine)
    id = store.add(ANN, {}, {}, 5)
    assert not store.change(BOB, id, "ended")
    assert [store.change(ANN, id, it) for it in ("paused", "paused", "ended", "active")] == [True, True, True, False]
    assert (store.get(id), Trail(engine).verify().events) == (None, 3)
    assert store.add(ANN, {}, {}, 5) > id


def test_the_limit_holds_when_many_add_at_once(engine):
    store = SubscriptionStore(engine)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: store.add([ANN, BOB][n % 2], {}, {}, 3), range(12)))
    assert [len(store.live(it)) for it in (ANN, BOB)] == [3, 3]


def test_an_inbox_is_one_persons_takes_a_key_once_and_is_bounded(engine, monkeypatch):
    monkeypatch.setattr("audit.state.inbox.KEPT_ITEMS", 3)
    ann, bob = Inbox(engine, ANN), Inbox(engine, BOB)
    bob.put("his", {})
    assert [ann.put(key, {"key": key}) for key in "aabcd"] == [True, False, True, True, True]
    assert [it.data["key"] for it in ann.items()] == ["d", "c", "b"]
    ann.mark_read(ann.items()[1].id)
    assert (ann.unread(), bob.unread()) == (1, 1)


def test_pruning_takes_old_items_and_leaves_subscriptions(engine):
    Inbox(engine, ANN).put("old", {})
    SubscriptionStore(engine).add(ANN, {}, {}, 1)
    prune(engine, None, datetime.now(UTC))
    assert (Inbox(engine, ANN).items(), len(SubscriptionStore(engine).live())) == ([], 1)
    assert Trail(engine).verify().events == 1
