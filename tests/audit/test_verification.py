import json
from dataclasses import asdict

import pytest

from audit.integrity import upkeep
from audit.integrity.checkpoints import CheckpointError, read_checkpoints
from audit.queries.runs import RunFilter, Runs
from audit.store.database import StoreError
from audit.trail.chain import Key
from audit.trail.writer import Trail, Verdict
from tests.audit.trails import KEY, OTHER_KEY, add_run, alter, cut_back_to, fault, only_sqlite, rechain, step, stop

COPY = "INSERT INTO events SELECT {}, run_id, time, type, data, hash FROM events WHERE seq = 2"
EDIT = "UPDATE events SET data = '{\"n\":9}' WHERE seq = 3"
STRIP = "DELETE FROM signatures; UPDATE trail_head SET signature = NULL"
CUT = "DELETE FROM events WHERE seq > 3; DELETE FROM signatures WHERE seq > 3"


def five_events(trail, id="run"):
    add_run(trail, id, ("tool_called", {}), step(reached=["vault"]), ("answer_checked", {}), stop())
    verdict = trail.verify()
    assert verdict.ok
    return verdict.checkpoint


@pytest.mark.parametrize(
    ("change", "first_bad", "reason"),
    [
        *((f"UPDATE events SET {it} = {it} || ' ' WHERE seq = 3", 3, "edited") for it in ("run_id", "time", "type")),
        (EDIT, 3, "edited"),
        ("UPDATE events SET hash = upper(hash) WHERE seq = 5", 5, "edited"),
        ("DELETE FROM events WHERE seq = 1", 1, "event 1 is missing"),
        ("DELETE FROM events WHERE seq IN (2, 3)", 2, "events 2 to 3 are missing"),
        ("DELETE FROM events WHERE seq = 5", 5, "missing"),
        ("DELETE FROM events", 1, "missing"),
        ("DELETE FROM events WHERE seq = 5; DELETE FROM trail_head", 5, "missing"),
        ("DELETE FROM events WHERE seq = 5; UPDATE trail_head SET seq = 4", 4, "not the last"),
        ("DELETE FROM events WHERE seq = 4; UPDATE events SET seq = 4 WHERE seq = 5", 4, "moved"),
        (COPY.format(0), 0, "inserted"),
        (COPY.format(9), 9, "inserted"),
        ("UPDATE events SET seq = 6 WHERE seq = 5;" + COPY.format(5), 5, "inserted"),
        ("UPDATE events SET seq = -seq WHERE seq IN (2, 3); UPDATE events SET seq = 5 + seq WHERE seq < 0", 2, "moved"),
    ],
)
def test_verify_names_the_first_altered_event(engine, trail, change, first_bad, reason):
    five_events(trail)
    alter(engine, change)
    verdict = trail.verify()
    assert fault(verdict) == first_bad
    assert reason in verdict.reason


@only_sqlite
@pytest.mark.parametrize("change", ["data = CAST(x'ff' AS TEXT)", "run_id = CAST(run_id AS BLOB)"])
def test_values_that_are_no_text_are_edits(engine, trail, change):
    five_events(trail)
    alter(engine, f"UPDATE events SET {change} WHERE seq = 3")
    assert fault(trail.verify()) == 3


def test_later_events_do_not_hide_a_cut_end(engine, trail):
    five_events(trail)
    alter(engine, "DELETE FROM events WHERE seq = 5")
    trail.record("c", "run_started", {})
    assert trail.verify() == Verdict(False, 4, 5, "event 5 is missing")


def test_a_run_hidden_in_the_index_is_found_out_and_brought_back(engine, trail):
    five_events(trail)
    for change, first_bad in [
        ("DELETE FROM run_tags WHERE tag = 'look:ok:vault'", 3),
        ("DELETE FROM run_tags WHERE seq = 5", 5),
        ("UPDATE run_tags SET started = '2001'", 1),
        ("INSERT INTO run_tags VALUES ('door:slack', '2001', 'run', 2)", 2),
    ]:
        alter(engine, change)
        assert fault(verdict := trail.verify()) == first_bad
        assert "--reindex" in verdict.reason
        upkeep.reindex(engine, None)
        assert trail.verify().ok
    assert len(Runs(engine).find(RunFilter(source="vault", outcome="ok"), 5)) == 1


@pytest.mark.parametrize("later_runs", ["", "c", "cd"])
def test_the_index_bears_witness_to_a_cut_end_and_is_kept(engine, trail, later_runs):
    five_events(trail, "a")
    five_events(trail, "b")
    cut_back_to(engine, 5)
    for id in later_runs:  # they take the numbers of the events that were cut
        add_run(trail, id, *[step()] * 3, stop())
    verdict = trail.verify()
    assert (fault(verdict), verdict.can_reindex) == (6, False)
    assert ("written over" if later_runs else "events 6 to 10 are missing") in verdict.reason
    assert "reindex" not in verdict.reason and "whole" not in verdict.reason
    with pytest.raises(StoreError, match="evidence"):
        upkeep.reindex(engine, None)
    assert trail.verify() == verdict


def test_a_cut_end_is_never_met_with_the_advice_to_sign(engine, signed):
    five_events(signed, "a")
    five_events(signed, "b")
    cut_back_to(engine, 5)
    alter(engine, STRIP)
    assert signed.verify().reason.startswith("events 6 to 10 are missing")


def test_a_reindex_is_recorded_with_what_the_index_said_of_a_rewritten_event(engine, trail):
    five_events(trail)
    alter(engine, "CREATE TABLE kept AS SELECT * FROM run_tags; UPDATE events SET data = replace(data, 'ann@', 'bob@')")
    rechain(engine)
    alter(engine, "DELETE FROM run_tags; INSERT INTO run_tags SELECT * FROM kept")
    assert "or else that event was rewritten" in trail.verify().reason
    upkeep.reindex(engine, None)
    with engine.connect() as connection:
        record = json.loads(connection.exec_driver_sql("SELECT data FROM events WHERE seq = 6").scalar())
    assert (record["added"], [row[:2] for row in record["discarded"]]) == (1, [[1, "asker:ann@example.com"]])
    assert "rebuilt in event 6" in trail.verify().notes[0]


def test_a_signed_trail_is_reindexed_only_with_its_key(engine, signed):
    five_events(signed)
    alter(engine, "DELETE FROM run_tags")
    with pytest.raises(StoreError, match="signing_key"):
        upkeep.reindex(engine, None)
    upkeep.reindex(engine, signed.key)
    assert (signed.verify().events, signed.verify().signatures) == (6, "checked")


@pytest.mark.parametrize("earlier_key", [None, OTHER_KEY])
@pytest.mark.parametrize(
    ("is_head_reset", "change", "said"),
    [
        (False, "DELETE FROM events WHERE seq > 7", "events 8 to 16 are missing"),
        (False, "DELETE FROM events WHERE seq BETWEEN 8 AND 11", "events 8 to 11 are missing"),
        (True, "DELETE FROM run_tags WHERE seq > 7", "events 8 to 16 are missing"),
        (True, "DELETE FROM signatures WHERE seq > 7", "events 8 to 16 are missing"),
    ],
)
def test_a_cut_through_the_signing_names_the_missing_events(engine, signed, earlier_key, is_head_reset, change, said):
    earlier = Trail(engine, earlier_key)
    five_events(earlier, "a")
    five_events(earlier, "b")
    upkeep.sign(engine, signed.key, earlier.key)
    five_events(signed, "c")
    if is_head_reset:
        cut_back_to(engine, 7)
    alter(engine, change)
    verdict = signed.verify()
    assert (fault(verdict), verdict.events, verdict.reason[: len(said)]) == (8, 7, said)


def test_a_cut_through_the_signing_that_leaves_no_witness_still_blames_no_earlier_event(engine, trail, signed):
    five_events(trail)
    upkeep.sign(engine, signed.key, None)
    alter(engine, CUT)
    rechain(engine)
    assert fault(signed.verify()) == 4


def test_signatures_that_were_removed_from_a_whole_chain_are_named_from_the_first(engine, signed):
    five_events(signed)
    alter(engine, "DELETE FROM signatures")
    assert (fault(signed.verify()), signed.verify().events) == (1, 0)


@only_sqlite
def test_an_event_dropped_from_the_databases_own_index_is_found_out(engine, trail, raw):
    five_events(trail)
    whole = "CREATE INDEX events_by_run ON events (run_id, type, seq)"
    raw.executescript(f"""DROP INDEX events_by_run; {whole} WHERE seq != 3; PRAGMA writable_schema = ON;
        UPDATE sqlite_master SET sql = '{whole}' WHERE name = 'events_by_run'""")
    engine.dispose()
    assert len(trail.events("run")) == 4
    assert "index of events" in trail.verify().reason
    upkeep.reindex(engine, None)
    assert (trail.verify().ok, len(trail.events("run"))) == (True, 5)


@pytest.mark.parametrize(("change", "first_bad"), [(EDIT, 1), (CUT, 4), ("DELETE FROM events", 1)])
def test_a_chain_computed_anew_passes_alone_but_not_against_a_checkpoint(engine, trail, change, first_bad):
    checkpoint = five_events(trail)
    alter(engine, change)
    rechain(engine)
    assert trail.verify().ok
    assert fault(trail.verify([checkpoint])) == first_bad


def test_checkpoints_hold_as_the_trail_grows_and_narrow_down_a_rewrite(engine, trail):
    checkpoints = [trail.verify().checkpoint, *(five_events(trail, id) for id in "abc")]
    assert trail.verify(checkpoints).ok
    alter(engine, EDIT.replace("3", "8"))
    rechain(engine)
    assert "between events 6 and 10" in trail.verify(checkpoints).reason


@pytest.mark.parametrize(
    ("change", "first_bad"),
    [
        (EDIT, 3),
        (CUT, 4),
        (f"{EDIT}; DELETE FROM signatures WHERE seq >= 3", 3),
        (f"{CUT}; UPDATE trail_head SET signature = NULL", 4),
        (f"{EDIT}; {STRIP}", None),
    ],
)
def test_with_a_key_a_chain_computed_anew_fails_and_is_not_extended(engine, signed, change, first_bad):
    five_events(signed)
    assert signed.verify().signatures == "checked"
    alter(engine, change)
    rechain(engine)
    assert fault(signed.verify()) == first_bad
    with pytest.raises(StoreError):
        signed.record("later", "run_started", {})


def test_a_chain_signed_anew_with_another_key_fails(engine, signed):
    five_events(signed)
    alter(engine, EDIT)
    rechain(engine, Key(OTHER_KEY))
    assert not signed.verify().ok


def test_the_wrong_key_or_none_can_read_but_not_write(engine, trail, signed):
    five_events(signed)
    wrong = Trail(engine, OTHER_KEY)
    for writer, why in ((trail, "signing_key is not set"), (wrong, signed.key.id)):
        with pytest.raises(StoreError, match=why):
            writer.record("later", "run_started", {})
    assert fault(wrong.verify()) is None
    assert "this key is wrong" in wrong.verify().reason
    assert (trail.verify().ok, trail.verify().signatures) == (True, "unchecked")
    alter(engine, EDIT)
    assert fault(wrong.verify()) == 3


def test_signing_an_existing_trail_is_a_deliberate_step_and_covers_its_past(engine, trail, signed):
    five_events(trail)
    with pytest.raises(StoreError, match="audit sign"):
        signed.record("later", "run_started", {})
    assert [upkeep.sign(engine, signed.key, None) for _ in range(2)] == [True, False]
    five_events(signed, "later")
    assert "since event 6" in signed.verify().notes[0]
    alter(engine, EDIT)
    rechain(engine)
    assert fault(signed.verify()) == 6
    assert "earlier event" in signed.verify().reason


def test_keys_are_changed_with_the_old_one_which_is_then_worth_nothing(engine, trail, signed):
    five_events(signed)
    new = Trail(engine, OTHER_KEY)
    for previous in (None, new.key):
        with pytest.raises(StoreError, match=signed.key.id):
            upkeep.sign(engine, new.key, previous)
    upkeep.sign(engine, new.key, signed.key)
    five_events(new, "later")
    with pytest.raises(StoreError):
        signed.record("stale", "run_started", {})
    upkeep.sign(engine, None, new.key)
    five_events(trail, "unsigned")
    upkeep.sign(engine, new.key, None)
    alter(engine, EDIT)
    rechain(engine, Key(KEY))
    assert not new.verify().ok


def test_a_lost_key_is_replaced_on_the_record(engine, signed):
    five_events(signed)
    new = Trail(engine, OTHER_KEY)
    upkeep.sign(engine, new.key, None, lost_key=True)
    assert new.verify().ok
    assert "not checked" in new.verify().notes[0]


@pytest.mark.parametrize(
    ("change", "previous"), [(EDIT, KEY), (STRIP, KEY), ("UPDATE trail_head SET signature = NULL", None)]
)
def test_signing_does_not_launder_a_rewrite(engine, signed, change, previous):
    five_events(signed)
    alter(engine, change)
    rechain(engine)
    with pytest.raises(StoreError, match="does not verify"):
        upkeep.sign(engine, Key(OTHER_KEY), previous and Key(previous))


@only_sqlite
def test_a_file_of_checkpoints_is_read_as_saved_or_refused(trail, tmp_path):
    checkpoint, file = five_events(trail), tmp_path / "kept"
    line = json.dumps(asdict(checkpoint))
    file.write_bytes(f"\ufeff{line}\r\n\r\n {line}".encode())
    assert read_checkpoints(file) == [checkpoint] * 2
    for text, why in [("", "no checkpoint"), (f"{line}\n{line[:40]}", "Line 2"), ('{"error": "x"}', "Line 1")]:
        file.write_text(text)
        with pytest.raises(CheckpointError, match=why):
            read_checkpoints(file)
