import hashlib
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from audit.database import StoreError
from audit.runs import RunFilter, Runs
from audit.trail import AmbiguousRunError, Verdict

DOCS = Path(__file__).parents[2] / "docs" / "audit.md"
text = st.text(st.sampled_from('a中"\\\0\n\ud800😀 '), max_size=6)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(text, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.dictionaries(text, values, max_size=3))
def test_any_json_is_kept_as_it_was(trail, data):
    recorded = trail.record("run", "tool_observed", data)
    assert recorded.data == data
    assert trail.events("run")[-1] == recorded
    assert trail.verify() == Verdict(True, recorded.seq)


def test_the_documented_check_agrees_with_the_trail(trail, raw, tmp_path, monkeypatch):
    trail.record("a", "run_started", {"question": "幾隻？"})
    last = trail.record("a", "run_stopped", {})
    assert [row[1] for row in raw.execute("PRAGMA table_info(events)")] == [*vars(last)]
    assert raw.execute("SELECT data FROM events").fetchone() == ('{"question":"幾隻？"}',)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"```python\n(.*?)```", DOCS.read_text("utf-8"), re.S)[1], names)
    names["store"].close()
    assert names["previous"] == last.hash


def test_the_hash_format_never_changes(trail, monkeypatch):
    monkeypatch.setattr("audit.chain.timestamp", lambda: "2030-01-02T03:04:05.000000+00:00")
    hashed = f'10:asktrail-1,64:{"0" * 64},1:1,1:r,32:2030-01-02T03:04:05.000000+00:00,9:delivered,11:{{"a":"中"}},'
    assert trail.record("r", "delivered", {"a": "中"}).hash == hashlib.sha256(hashed.encode()).hexdigest()


COPY = "INSERT INTO events SELECT {}, run_id, time, type, data, hash FROM events WHERE seq = 2"


@pytest.mark.parametrize(
    ("change", "first_bad", "reason"),
    [
        *((f"UPDATE events SET {it} = {it} || ' ' WHERE seq = 3", 3, "edited") for it in ("run_id", "time", "type")),
        ("UPDATE events SET data = '{\"n\":9}' WHERE seq = 3", 3, "edited"),
        ("UPDATE events SET data = CAST(x'ff' AS TEXT) WHERE seq = 3", 3, "edited"),
        ("UPDATE events SET run_id = CAST(run_id AS BLOB) WHERE seq = 3", 3, "edited"),
        ("UPDATE events SET hash = upper(hash) WHERE seq = 5", 5, "edited"),
        ("DELETE FROM events WHERE seq = 1", 1, "event 1 is missing"),
        ("DELETE FROM events WHERE seq IN (2, 3)", 2, "events 2 to 3 are missing"),
        ("DELETE FROM events WHERE seq = 5", 5, "missing"),
        ("DELETE FROM events", 1, "missing"),
        ("DELETE FROM events WHERE seq = 5; DELETE FROM trail_head", 5, "missing"),
        ("DELETE FROM events WHERE seq = 5; UPDATE trail_head SET seq = 4", 4, "not the last"),
        ("DELETE FROM events WHERE seq = 4; UPDATE events SET seq = 4 WHERE seq = 5", 4, "moved"),
        (COPY.format(0), 0, "inserted"),
        (COPY.format(6), 6, "inserted"),
        ("UPDATE events SET seq = 6 WHERE seq = 5;" + COPY.format(5), 5, "inserted"),
        ("UPDATE events SET seq = -seq WHERE seq IN (2, 3); UPDATE events SET seq = 5 + seq WHERE seq < 0", 2, "moved"),
    ],
)
def test_verify_names_the_first_altered_event(trail, raw, change, first_bad, reason):
    for n in range(5):
        trail.record("run", "tool_called", {"n": n})
    assert trail.verify() == Verdict(True, 5)
    raw.executescript(change)
    verdict = trail.verify()
    assert (verdict.ok, verdict.first_bad_seq) == (False, first_bad)
    assert reason in verdict.reason


def test_later_events_do_not_hide_a_cut_end(trail, raw):
    trail.record("a", "run_started", {})
    trail.record("b", "run_started", {})
    raw.execute("DELETE FROM events WHERE seq = 2")
    trail.record("c", "run_started", {})
    assert trail.verify() == Verdict(False, 1, 2, "event 2 is missing")


def test_an_empty_trail_is_whole(trail):
    assert (trail.verify(), trail.events("a")) == (Verdict(True, 0), [])


def test_a_run_is_found_by_a_unique_prefix(trail):
    for run in ("abc", "abcd", "abxy", "abc"):
        trail.record(run, "tool_called", {})
    assert [it.seq for it in trail.events("abc")] == [1, 4]
    assert [it.run_id for it in trail.events("abx")] == ["abxy"]
    assert [trail.events(nothing) for nothing in ("", "%", "a_c", "b", "aa", "\ud800")] == [[]] * 6
    with pytest.raises(AmbiguousRunError):
        trail.events("ab")


def test_a_damaged_event_gives_a_clear_error(engine, trail, raw):
    trail.record("a", "run_started", {})
    raw.execute("UPDATE events SET data = '[1'")
    for read in (lambda: trail.events("a"), lambda: Runs(engine).find(RunFilter(), 1)):
        with pytest.raises(StoreError, match=r"Event 1 .* damaged"):
            read()
