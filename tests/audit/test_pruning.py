import random
from datetime import date

import pytest
from sqlalchemy import func, select

from audit.integrity import upkeep
from audit.integrity.upkeep import Pruned, prunable, prune
from audit.queries.export import selected
from audit.queries.runs import RunFilter, Runs
from audit.state.threads import Threads, Turn
from audit.store.database import StoreError, transaction
from audit.store.schema import signatures
from audit.store.values import to_json
from audit.trail.chain import NO_RUN, hash_of
from tests.audit.trails import add_run, alter, at, day, fault, only_sqlite, step, stop


def three_runs(trail):
    return [add_run(trail, id, step(reached=["vault"]), stop(), time=day(n)) for n, id in enumerate("abc", 1)]


def left(engine):
    return [run.run_id for run in Runs(engine).find(RunFilter(), 1_000)]


def test_interleaved_runs_go_whole_and_the_rest_verifies(engine, signed, monkeypatch):
    monkeypatch.setattr(upkeep, "BATCH", 7)
    rng, runs = random.Random(1), {}
    for n in range(90):
        id = f"{max(0, n // 4 - rng.choice([0, 0, 1, 2, 9])):02}"
        with at(day(1 + n // 6 - rng.choice([0] * 9 + [n > 6]))):  # now and then the clock goes back
            event = signed.record(id, *(step() if id in runs else ("run_started", {})))
        runs.setdefault(id, []).append(event)
    for cutoff in (day(4), day(4), day(9), day(13), day(20)):
        old = [id for id, its in runs.items() if all(it.time < cutoff for it in its)]
        expected = Pruned(len(old), sum(len(runs.pop(id)) for id in old))
        assert prunable(engine, cutoff) == expected == prune(engine, signed.key, cutoff)
        assert {id: signed.events(id) for id in left(engine)} == runs
        assert (verdict := signed.verify()).ok
        assert verdict.pruned == 90 - sum(map(len, runs.values()))
    with transaction(engine) as connection:
        assert connection.scalar(select(func.count()).select_from(signatures)) == verdict.events


def test_old_turns_go_and_a_run_that_is_going_on_stays(engine, trail, monkeypatch):
    threads, turn = Threads(engine), Turn("a", "?", date(2020, 1, 1), "", "answered", (), ())
    threads.append("ann", "new", turn)
    monkeypatch.setattr("audit.state.threads.timestamp", lambda: day(1).isoformat())
    threads.append("ann", "old", turn)
    add_run(trail, "dead", time=day(1))
    with trail.running("live"):
        add_run(trail, "live", time=day(1))
        assert prunable(engine, day(2)) == prune(engine, None, day(2)) == Pruned(1, 1, 1)
    assert (left(engine), threads.history("ann", "old"), threads.history("ann", "new")) == (["live"], [], [turn])


def test_feedback_on_a_pruned_run_breaks_nothing_and_goes_in_its_turn(engine, trail):
    three_runs(trail)
    prune(engine, None, day(2))
    with at(day(4)):
        trail.record("a", "feedback", {"verdict": "up"})
    assert (trail.verify().ok, left(engine)) == (True, ["c", "b"])
    prune(engine, None, day(5))
    assert [it.type for it in selected(engine, RunFilter())] == ["trail_pruned"] * 2


@only_sqlite
def test_what_is_pruned_is_gone_from_the_disk(engine, trail, tmp_path):
    add_run(trail, "a", stop(text="a private matter " * 900), time=day(1))
    prune(engine, None, day(2))
    engine.dispose()
    assert b"private" not in b"".join(file.read_bytes() for file in tmp_path.glob("audit.db*"))


def test_a_broken_trail_is_not_pruned_even_if_it_breaks_at_the_last_moment(engine, trail, monkeypatch):
    three_runs(trail)
    alter(engine, "UPDATE events SET data = '{}' WHERE seq = 2")
    with pytest.raises(StoreError, match=r"does not verify.*event 2"):
        prune(engine, None, day(3))
    monkeypatch.setattr(upkeep, "_require_whole", lambda *_: None)
    with pytest.raises(StoreError, match="event 2"):
        prune(engine, None, day(3))
    assert (left(engine), fault(trail.verify())) == (["c", "b", "a"], 2)


def test_a_signed_trail_is_not_pruned_without_its_key(engine, signed):
    three_runs(signed)
    with pytest.raises(StoreError, match="signing_key"):
        prune(engine, None, day(3))
    assert len(left(engine)) == 3


def test_changes_beside_a_cut_are_still_found(engine, trail):
    (_, _, last), (first, *_), _ = three_runs(trail)
    trail.record("a", "feedback", {"verdict": "up"})
    assert prune(engine, None, day(3)) == Pruned(1, 3)
    alter(engine, f"INSERT INTO events VALUES (5, 'b', '', '', '', '{first.hash}')")
    assert fault(trail.verify()) == 5
    alter(engine, "DELETE FROM events WHERE seq IN (5, 7)")
    assert trail.verify().reason == "event 7 is missing"
    hash = hash_of(trail.events("a")[1].hash, 3, "a", last.as_json()["time"], "run_stopped", "{}")
    alter(engine, f"UPDATE events SET data = '{{}}', hash = '{hash}' WHERE seq = 3")
    assert fault(trail.verify()) == 3


def fake_prune(engine, runs):
    """Removes the middle run, and records that as a prune, as well as can be done without a key."""
    data = to_json({"removed": [[4, 6, runs[0][-1].hash, runs[1][-1].hash]]})
    hash = hash_of(runs[2][-1].hash, 10, NO_RUN, "2020-02-01", "trail_pruned", data)
    alter(
        engine,
        f"""DELETE FROM events WHERE run_id = 'b'; DELETE FROM run_tags WHERE run_id = 'b';
        INSERT INTO events VALUES (10, '', '2020-02-01', 'trail_pruned', '{data}', '{hash}');
        UPDATE trail_head SET seq = 10, hash = '{hash}'""",
    )


def test_with_a_key_a_prune_cannot_be_faked(engine, signed):
    fake_prune(engine, three_runs(signed))
    assert fault(signed.verify()) == 10


def test_without_a_key_a_faked_prune_shows_as_one_and_fails_an_earlier_checkpoint(engine, trail):
    runs = three_runs(trail)
    checkpoint = trail.verify().checkpoint
    fake_prune(engine, runs)
    assert (trail.verify().ok, trail.verify().pruned) == (True, 3)
    assert "later prune" in trail.verify([checkpoint]).reason


def test_a_checkpoint_outlives_a_prune_of_the_oldest_runs_but_not_of_its_own_event(engine, trail):
    three_runs(trail)
    checkpoint = trail.verify().checkpoint
    for cutoff in (day(2), day(3)):
        prune(engine, None, cutoff)
        assert (verdict := trail.verify([checkpoint])).ok
        assert "nothing shows who pruned" in verdict.notes[0]
    prune(engine, None, day(4))
    assert not trail.verify([checkpoint]).ok
    assert trail.verify([checkpoint, trail.verify().checkpoint]).notes == ()
