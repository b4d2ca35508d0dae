import hashlib
import hmac
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from audit.integrity.upkeep import prune
from audit.store.database import StoreError, transaction
from audit.trail.writer import AmbiguousRunError, Verdict
from tests.audit.trails import add_run, alter, day, only_sqlite

DOCS = Path(__file__).parents[2] / "docs/operating/audit-format.md"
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


@only_sqlite
def test_the_documented_check_agrees_with_the_trail(engine, trail, raw, tmp_path, monkeypatch):
    trail.record("a", "run_started", {"question": "幾隻？"})
    add_run(trail, "old", time=day(1))
    assert prune(engine, None, day(2)).runs == 1
    last = trail.record("a", "run_stopped", {})
    assert [row[1] for row in raw.execute("PRAGMA table_info(events)")] == [*last.as_json()]
    assert raw.execute("SELECT data FROM events").fetchone() == ('{"question":"幾隻？"}',)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"```python\n(.*?)```", DOCS.read_text("utf-8"), re.S)[1], names)
    names["store"].close()
    assert names["previous"] == last.hash


def test_the_hash_format_never_changes(trail, monkeypatch):
    monkeypatch.setattr("audit.trail.chain.timestamp", lambda: "2030-01-02T03:04:05.000000+00:00")
    hashed = f'10:asktrail-1,64:{"0" * 64},1:1,1:r,32:2030-01-02T03:04:05.000000+00:00,9:delivered,11:{{"a":"中"}},'
    assert trail.record("r", "delivered", {"a": "中"}).hash == hashlib.sha256(hashed.encode()).hexdigest()


def test_the_signature_format_never_changes(engine, signed):
    hash = signed.record("r", "delivered", {}).hash
    id, of_event, of_head = (
        hmac.new(b"k" * 32, f"asktrail-1 {it}".encode(), "sha256").hexdigest()
        for it in ("key", f"event {hash}", f"head 1 {hash}")
    )
    with transaction(engine) as connection:
        stored = connection.exec_driver_sql("SELECT s.signature, h.signature FROM signatures s, trail_head h").one()
    assert stored == (of_event, f"{id[:8]}:{of_head}")


def test_events_recorded_together_are_kept_all_or_none(engine, trail):
    news = [("run_started", {}), ("tool_called", {})]
    alter(engine, "INSERT INTO events VALUES (2, 'x', '', '', '', '')")
    with pytest.raises(StoreError):
        trail.record_together("a", news)
    alter(engine, "DELETE FROM events WHERE seq = 2")
    assert trail.record_together("a", news) == trail.events("a")
    assert trail.verify() == Verdict(True, 2)


def test_an_empty_trail_is_whole(trail):
    assert (trail.verify(), trail.events("a")) == (Verdict(True, 0), [])


def test_a_run_is_found_by_a_unique_prefix(trail):
    for run in ("abc", "abcd", "abxy", "abc", "ABXA", "ab-xb"):
        trail.record(run, "tool_called", {})
    assert [it.seq for it in trail.events("abc")] == [1, 4]
    assert [it.run_id for it in trail.events("abx")] == ["abxy"]
    assert [trail.events(nothing) for nothing in ("", "%", "a_c", "b", "aa", "\ud800")] == [[]] * 6
    with pytest.raises(AmbiguousRunError):
        trail.events("ab")


def test_nothing_acts_on_a_damaged_event(engine, trail):
    trail.record("a", "run_started", {})
    alter(engine, "UPDATE events SET data = '[1'")
    with pytest.raises(StoreError, match=r"Event 1 .* damaged"):
        trail.events("a")
