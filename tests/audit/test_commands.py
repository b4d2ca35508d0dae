"""The audit commands, over runs that really happened."""

import csv
import io
import json
import os
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from agent.tools.metric import QueryMetric
from asktrail.cli.app import app
from asktrail.cli.options import DEMO, DEMO_TODAY
from audit.store.database import StoreError, open_database
from audit.trail.writer import Trail
from tests.audit.trails import KEY, add_run, alter, cut_back_to, day, step, stop
from tests.workspaces import ask


def audit(*words, status=0):
    done = CliRunner().invoke(app, ["audit", *map(str, words), "--demo"])
    assert done.exit_code == status, done.output
    return done


def as_json(*words, status=0):
    return json.loads(audit(*words, "--json", status=status).stdout)


@pytest.fixture
def home():
    return Path(os.environ["ASKTRAIL_HOME"])


@pytest.fixture
def version_1(home):
    """Written by the first release: three questions in one thread, and a query."""
    shutil.copy(Path(__file__).parent / "stores" / "version-1.db", home / "audit.db")


def test_a_version_1_store_opens_whole_and_its_thread_goes_on(version_1):
    assert as_json("verify")["events"] == 25
    assert [run["status"] for run in as_json("list")] == ["answered", "answered", "unanswered", "answered"]
    (run,) = as_json("list", "--source", "Finance", "--outcome", "ok", "--during", "2026-12")
    assert (run["asker"], run["looks"]) == ("cfo@example.com", [{"source": "finance", "outcome": "ok"}])
    follow_up = ask(DEMO, "And Macau?", thread="t", today=DEMO_TODAY)
    assert follow_up["steps"][0]["arguments"]["period"] == "2026-11-01..2026-11-30"
    assert as_json("verify")["events"] > 25


def test_unknown_and_unfound_terms_reach_the_totals(url, monkeypatch):
    monkeypatch.setenv("ASKTRAIL_DATABASE", url or "")
    for question in ("What is the zorkiness by market?", "How is the Moon Base project going?"):
        ask(DEMO, question, thread=None, today=DEMO_TODAY)
    totals = as_json("stats", "--since", "today")
    assert (totals["not_understood"], totals["not_found"]) == ({"zorkiness": 1}, {"moon base": 1})
    assert "zorkiness" in audit("stats").stdout


def test_a_step_that_cannot_be_recorded_does_not_run(home, url, monkeypatch):
    monkeypatch.setenv("ASKTRAIL_DATABASE", url or "")
    engine, ran = open_database(home, url), []
    monkeypatch.setattr(QueryMetric, "run", lambda *_: ran.append(True))
    alter(engine, "CREATE UNIQUE INDEX room_for_one_event ON events (run_id)")
    engine.dispose()
    with pytest.raises(StoreError, match="can't be written"):
        ask(DEMO, "How many requests by market?", today=DEMO_TODAY)
    assert (ran, [run["status"] for run in as_json("list")]) == ([], ["interrupted"])


def test_a_cut_list_says_so_and_still_names_everyone_who_saw(version_1):
    done = audit("list", "--source", "support", "--limit", "1")
    assert "--before 4d0e76cc9f2e4be9" in done.stderr
    assert ["support", "analyst@example.com", "2"] in map(str.split, done.stdout.splitlines())
    assert [it["run_id"][:4] for it in as_json("list", "--source", "support", "--before", "4d0e")] == ["0840"]


def test_export_gives_each_event_once_in_either_form(version_1):
    events = [json.loads(line) for line in audit("export", "--json").stdout.splitlines()]
    assert ([it["seq"] for it in events], list(events[0])) == (
        [*range(1, 26)],
        "seq run_id time type data hash".split(),
    )
    rows = list(csv.DictReader(io.StringIO(audit("export", "--format", "csv").stdout_bytes.decode("utf-8-sig"))))
    assert [json.loads(row["data"]) for row in rows] == [it["data"] for it in events]
    assert [json.loads(it) for it in audit("export", "--source", "finance").stdout.splitlines()] == events[
        11:16
    ] + events[21:]


def test_peoples_text_stays_text(home):
    add_run(Trail(open_database(home)), "a", stop(), question="=1+1 [red]\x1b[2J\nffffffff  2020")
    assert "=1+1 [red]\ufffd[2J ffffffff 2020" in audit("list").stdout
    assert ",\"'=1+1" in audit("export", "--format", "csv").stdout


def test_sign_checkpoint_and_prune_in_turn(home, url, tmp_path, monkeypatch):
    monkeypatch.setenv("ASKTRAIL_DATABASE", url or "")
    engine, kept = open_database(home, url), tmp_path / "checkpoints"
    add_run(Trail(engine), "old", stop(), time=day(1))
    add_run(Trail(engine), "new", stop())
    monkeypatch.setenv("ASKTRAIL_AUDIT__SIGNING_KEY", KEY.get_secret_value())
    assert "audit sign" in as_json("checkpoint", status=1)["error"]
    assert as_json("sign")["changed"]
    kept.write_text(audit("checkpoint").stdout)
    monkeypatch.setenv("ASKTRAIL_AUDIT__KEEP_DAYS", "30")
    assert as_json("prune", "--dry-run")["runs"] == 1
    assert "1 run (2 events)" in audit("prune", status=2).stderr
    assert len(as_json("list")) == 2
    assert as_json("prune", "--yes")["events"] == 2
    assert "signatures match" in audit("verify", "--checkpoint", kept).stdout
    alter(engine, "DELETE FROM events WHERE seq = 3")
    engine.dispose()
    assert "broken: event 3 is missing" in audit("verify", status=1).stdout


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["list", "--status", "done"], "interrupted"),
        (["stats", "--source", "fin"], "finance, support"),
        (["export", "--since", "3/4/2026"], "2026-11-03"),
        (["list", "--source", ""], "one value"),
        (["list", "--source", "wiki", "--source", "finance"], "one value"),
        (["list", "--before", "nope"], "no run"),
        (["export", "--format", "csv"], "not both"),
        (["verify", "--checkpoint", "nowhere"], "can't be read"),
        (["prune", "--yes"], "keep_days"),
        (["prune", "--yes", "--before", "2999-01"], "future"),
        (["sign"], "No key"),
    ],
)
def test_bad_usage_says_what_to_do(words, said):
    assert said in as_json(*words, status=2)["error"]


@pytest.mark.parametrize(
    "change",
    ["data = '{'", "data = '[]'", """data = '{"a":NaN}'""", "data = x'ff'", "time = '0001-01-01T00:00:00+09:00'"],
)
def test_a_damaged_event_stops_only_a_replay(home, change):
    engine = open_database(home)
    for id in ("bad", "good"):
        add_run(Trail(engine), id, step(reached=["finance"]), stop())
    alter(engine, f"UPDATE events SET {change} WHERE seq = 2")
    engine.dispose()
    assert {it["run_id"]: it["status"] for it in as_json("list")} == {"bad": "damaged", "good": "answered"}
    assert all("1 damaged run" in audit(name, "--source", "finance").stdout for name in ("list", "stats"))
    assert "Event 2 ('tool_observed') is damaged" in audit("show", "bad").stdout
    exported = [json.loads(line) for line in audit("export").stdout.splitlines()]
    assert [type(it["data"]) for it in exported] == [dict, str, dict, dict, dict, dict]
    assert exported[:3] == as_json("show", "bad")
    assert len(audit("export", "--format", "csv").stdout.splitlines()) == 7
    assert "Event 2 " in audit("replay", "bad", status=1).stderr


def test_a_period_that_was_pruned_is_not_taken_for_a_quiet_one(home):
    engine = open_database(home)
    add_run(Trail(engine), "old", step(reached=["finance"]), stop(), time=day(2))
    engine.dispose()
    audit("prune", "--before", "2020-02", "--yes")
    assert "before 2020-02-01 00:00 were pruned" in audit("list", "--source", "finance", "--during", "2020-01").stderr
    assert [audit("stats", *period).stderr for period in ([], ["--during", "2020-02"])] == ["", ""]


def test_an_empty_trail_is_not_called_whole():
    said = audit("verify").stdout
    assert (said.startswith("The trail is empty"), "an emptied store would pass" in said) == (True, True)


def test_a_closed_source_that_a_search_passed_over_counts_as_denied():
    ask(DEMO, "What does ZQX stand for?", today=DEMO_TODAY)
    for words in ("zorkiness", "returns policy"):
        assert CliRunner().invoke(app, ["search", "--demo", words]).exit_code == 0
    denied = as_json("list", "--source", "finance", "--outcome", "permission_denied")
    assert [run["question"] for run in denied] == ["asktrail search zorkiness", "What does ZQX stand for?"]
    assert as_json("stats")["denials"] == {"analyst@example.com": {"finance": 2}}


def test_reindexing_leaves_the_evidence_of_a_cut_end(home):
    engine = open_database(home)
    for id in ("kept", "cut"):
        add_run(Trail(engine), id, stop())
    cut_back_to(engine, 2)
    for words in ([], ["--reindex"], []):
        assert "events 3 to 4 are missing" in audit("verify", *words, status=1).stdout


def test_reindexing_mends_the_index_but_keeps_it_beside_altered_events(home):
    ask(DEMO, "How many requests by market?", today=DEMO_TODAY)
    engine = open_database(home)
    alter(engine, "DELETE FROM run_tags")
    assert as_json("verify", "--reindex")["ok"]
    alter(engine, "UPDATE events SET data = replace(data, 'analyst@', 'other@')")
    assert not as_json("verify", "--reindex", status=1)["ok"]
    with engine.connect() as connection:
        assert "asker:analyst@example.com" in connection.exec_driver_sql("SELECT tag FROM run_tags").scalars().all()
