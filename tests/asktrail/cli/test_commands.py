"""The command line, in processes of its own."""

import json
import os
import sqlite3
from pathlib import Path

import pytest

from tests.workspaces import library, run, write


@pytest.fixture
def folder(tmp_path):
    return library(tmp_path)


def as_json(*words, status=0, **options):
    done = run(*words, "--json", **options)
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)


def test_one_csv_and_no_settings(tmp_path, monkeypatch):
    monkeypatch.delenv("ASKTRAIL_HOME")
    write(
        tmp_path, {"Field Trips.csv": "Town,Pupils\nAlder,12\nBirch,30\nAlder,25\n", "config.py": "raise SystemExit(3)"}
    )
    done = run("ask", "Which town has the most pupils?", cwd=tmp_path, env=os.environ | {"PYTHONSAFEPATH": "1"})
    assert "Alder has the highest total pupils: 37 [1]" in done.stdout, done.stderr
    assert "█" in done.stdout and "Field Trips.csv, retrieved" in done.stdout
    assert (tmp_path / ".asktrail/audit.db").exists()


def test_a_thread_carries_across_processes_and_the_trail_tells_it(folder):
    asked = ("ask", "-w", folder, "--thread", "t", "--today", "2026-05-20", "--as", "a@example.com")
    as_json(*asked, "borrowing for Eastgate")
    answer = as_json(*asked, "and last quarter?")
    assert answer["steps"][0]["arguments"]["period"] == "2026-01-01..2026-03-31"
    assert answer["steps"][0]["arguments"]["filters"] == {"branch": ["Eastgate"]}

    latest = as_json("audit", "list", "-w", folder)[0]
    assert (latest["run_id"], latest["asker"], latest["status"]) == (answer["run_id"], "a@example.com", "answered")
    story = run("audit", "show", answer["run_id"][:8], "-w", folder).stdout
    assert all(part in story for part in ("and last quarter?", "query_metric", "Where each figure came from"))
    assert as_json("audit", "verify", "-w", folder)["ok"]

    with sqlite3.connect(Path(os.environ["ASKTRAIL_HOME"], "audit.db")) as database:
        database.execute("UPDATE events SET data = replace(data, 'Eastgate', 'Westgate') WHERE seq = 2")
    assert as_json("audit", "verify", "-w", folder, status=1)["first_bad_seq"] == 2


def test_the_direct_commands_keep_to_the_askers_access(folder):
    tables = {it["name"]: it for it in as_json("tables", "-w", folder)}
    assert set(tables) == {"loans", "work_items"}
    assert (tables["loans"]["rows"], tables["loans"]["columns"][0]) == (590, {"name": "day", "type": "DATE"})
    assert as_json("sql", "SELECT wage FROM wages", "-w", folder)["outcome"] == "invalid_request"
    assert as_json("sql", "SELECT wage FROM wages", "-w", folder, "--as", "boss@example.com")["rows"] == [[73519]]
    found, absent = as_json("search", "-", "-w", folder, input="Eastgate\nvolcano\n")
    assert (found["hits"][0]["document"], absent["outcome"]) == ("notes/review.md", "not_found")
    (project,) = as_json("project", "quiet shelf", "-w", folder)["projects"]
    assert (project["status"], project["done"], project["total"]) == ("In Progress", 1, 2)
    assert len(as_json("audit", "list", "-w", folder)) == 5


@pytest.mark.parametrize("words", [("ask", "which team has the most points"), ("tables",), ("sql", "FROM scores")])
def test_source_text_is_never_markup_or_control_codes(tmp_path, words):
    write(tmp_path, {"scores.csv": "team,points\n[bold]red[/],5\nblue\x1b]0;x\x07,3\n"})
    printed = run(*words, "-w", tmp_path).stdout
    assert "[bold]red[/]" in printed and "\x1b" not in printed and "\x07" not in printed


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (("ask", " "), 2, "between 1 and"),
        (("ask", "x" * 3000), 2, "between 1 and"),
        (("ask", "hello", "-w", "no/such/folder"), 2, "not a folder"),
        (("ask", "hello", "--demo", "--today", "soon"), 2, "2026-12-18"),
        (("audit", "show", "nope", "--demo"), 1, "no run"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_usage_gets_a_message_and_no_traceback(words, status, cause):
    done = run(*words, env=os.environ | {"TERM": "dumb"})
    assert (done.returncode, cause in done.stderr, "Traceback" in done.stderr) == (status, True, False)


def test_the_runs_that_try_a_taught_meaning_can_be_listed(folder):
    as_json("ask", "Remember that penalties means total fine", "-w", folder, "--as", "a@example.com")
    assert {it["front_door"] for it in as_json("audit", "list", "--front-door", "memory", "-w", folder)} == {"memory"}


def test_an_empty_folder_is_blamed_and_not_the_question(tmp_path):
    answer = as_json("ask", "total sales", "-w", tmp_path)
    assert answer["status"] == "unanswered" and "the right folder" in answer["text"]


def test_an_unwritable_trail_stops_the_run(folder, monkeypatch):
    monkeypatch.setenv("ASKTRAIL_HOME", str(folder / "asktrail.yaml" / "state"))
    assert "audit store" in as_json("ask", "how many loans", "-w", folder, status=1)["error"]


def test_a_key_alone_sends_nothing_and_logs_carry_the_run_id(folder, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    monkeypatch.setenv("ASKTRAIL_LOG", "info")
    done = run("ask", "how many loans", "-w", folder, "--json")
    answer, (hint, *logs) = json.loads(done.stdout), done.stderr.splitlines()
    assert answer["planner"] == "builtin" and "ASKTRAIL_MODEL__NAME" in hint
    assert {json.loads(line)["run_id"] for line in logs} == {answer["run_id"]}


def test_tables_says_in_sentences_what_a_row_is_and_what_it_joins(tmp_path):
    loans = "".join(f"{n},2025-01-{n:02},B{n % 3}\n" for n in range(1, 13))
    branches = "Branch ID,Name\nB0,The reading room behind the old mill\nB1,East\nB2,West\n"
    write(tmp_path, {"loans.csv": f"Loan ID,Date,Branch ID\n{loans}", "branches.csv": branches})
    shown = " ".join(run("tables", "-w", tmp_path).stdout.split())
    assert "There is one row for each Loan ID." in shown
    assert "Branch ID points to one row of branches." in shown
    assert "…" in shown and "old mill" not in shown
