import shutil
from dataclasses import replace

from audit.state.memories import Memory, MemoryStore, Mention
from audit.store.database import open_database
from audit.trail.changes import latest_changes
from audit.trail.writer import Trail
from tests.audit.upgrades import each_released_store, upgraded_from

ANN, BOB = "ann@example.com", "bob@example.com"
TAKINGS = Memory("name", "進帳", "net sales", (Mention("files", "sales", "net"),), {"of": ["a"]}, ANN)


def use_new_table(engine):
    before = Trail(engine).verify()
    kept = MemoryStore(engine).add(TAKINGS)
    assert MemoryStore(engine).live() == {kept.id: replace(TAKINGS, id=kept.id)}
    after = Trail(engine).verify()
    assert (before.ok, after.ok, after.events) == (True, True, before.events + 1)
    engine.dispose()


def test_a_store_of_format_6_gains_them_and_keeps_its_trail(tmp_path, url):
    use_new_table(upgraded_from(6, tmp_path, url))


@each_released_store
def test_a_store_that_a_release_wrote_gains_them(tmp_path, store):
    shutil.copy(store, tmp_path / "audit.db")
    use_new_table(open_database(tmp_path))


def test_another_worker_sees_each_change_and_a_number_is_never_reused(engine):
    here, there = MemoryStore(engine), MemoryStore(engine)
    assert there.live() == {}
    kept = here.add(TAKINGS)
    assert there.live() == {kept.id: kept}
    assert there.live() is there.live()
    shared = replace(kept, scope="shared")
    assert here.change(kept, shared, "approved", BOB)
    assert there.live() == {kept.id: shared}
    assert here.change(shared, shared, "forgotten", BOB)
    assert there.live() == {}
    assert here.add(TAKINGS).id > kept.id
    assert [it[1:] for it in there.history(kept.id)] == [("kept", ANN), ("approved", BOB), ("forgotten", BOB)]
    assert [it.kind for it in latest_changes(engine, 2)] == ["memory_kept", "memory_forgotten"]


def test_a_change_to_one_that_has_changed_meanwhile_is_refused(engine):
    store = MemoryStore(engine)
    kept = store.add(TAKINGS)
    assert store.change(kept, replace(kept, meaning="gross sales"), "edited", ANN)
    assert not store.change(kept, replace(kept, scope="shared"), "approved", BOB)
    assert store.live()[kept.id].scope == "personal"
