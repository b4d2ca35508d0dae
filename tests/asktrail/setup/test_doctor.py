import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from tests.fakes.google import ACCOUNT, FakeGoogle
from tests.fakes.model import FakeModel, call, error
from tests.fakes.server import HANG
from tests.fakes.slack import FakeSlack
from tests.fakes.slack_api import BOT_TOKEN, USER_TOKEN
from tests.workspaces import ask, library, write

ROWS = [["name", "value"], ["a", 1], ["b", 2]]


@pytest.fixture
def doctor(tmp_path, command):
    def examine(status, *words, **settings):
        if settings:
            write(tmp_path, {"asktrail.yaml": yaml.safe_dump(settings)})
        report = command("doctor", "-w", tmp_path, "--json", *words, status=status)
        assert report["ok"] == (status == 0)
        return report["checks"]

    return examine


def said(checks, subject, status="failed"):
    return "\n".join(it["detail"] for it in checks if (it["subject"], it["status"]) == (subject, status))


def test_the_demo_is_well(command):
    report = command("doctor", "--demo")
    assert "Nothing failed" in report and "warning" not in report


def test_files_that_cannot_be_read_fail_and_doubts_warn(tmp_path, doctor):
    write(library(tmp_path), {"desk/due.csv": "due,count\n03/04/2026,1\n05/06/2026,2\n"})
    checks = doctor(0)
    assert "`dates`" in said(checks, "source desk", "warning") and said(checks, "metric wage_bill", "ok")
    write(tmp_path, {"payroll/bad.xlsx": b"PK", "notes/bad.pdf": b"%PDF", "plans/board.json": '{"idBoard": '})
    checks = doctor(1)
    for source, file in (("payroll", "bad.xlsx"), ("notes", "bad.pdf"), ("plans", "board.json")):
        assert file in said(checks, f"source {source}")


def test_a_missing_folder_fails_and_an_empty_one_warns(tmp_path, doctor):
    (tmp_path / "empty").mkdir()
    checks = doctor(1, sources={name: {"type": "files", "path": name} for name in ("empty", "gone")})
    assert "`path`" in said(checks, "source empty", "warning") and "can't be opened" in said(checks, "source gone")


def test_metrics_and_table_settings_that_match_nothing(tmp_path, doctor):
    sql = {"column": "sum(fines)", "plain": "fine", "two": "sum(fine), max(fine)", "good": "sum(fine)"}
    metrics = {name: {"table": "Loans", "sql": it} for name, it in sql.items()}
    metrics |= {"lost": {"table": "loan", "sql": "count(*)"}, "items": {"table": "work_items", "sql": "count(*)"}}
    tables = {
        "lones": {},
        "loans": {"time": "branch", "joins": {"branch": "wages.site"}},
        "wages": {"joins": {"branch": "loans.branch"}},
    }
    library(tmp_path, metrics=metrics, tables=tables)
    checks = doctor(1)
    failed = {it["subject"] for it in checks if it["status"] == "failed"}
    assert failed == {"metric column", "metric plain", "metric two", "metric lost", "table lones", "table loans"}
    assert "the closest: loans" in said(checks, "metric lost") and "fines" in said(checks, "metric column")
    assert "date columns: day" in said(checks, "table loans") and "'site'" in said(checks, "table loans")


def test_live_sources_are_tried_side_by_side_and_one_that_fails_hides_no_other(tmp_path, doctor):
    with FakeGoogle() as google:
        ids = {name: google.add_sheet(name, ROWS) for name in ("slow", "closed", "good")}
        sources = {name: google.source("google_sheets", tmp_path, spreadsheets=[id]) for name, id in ids.items()}
        doctor(0, sources=sources)
        google.files[ids["closed"]].readers.clear()
        google.fail(HANG, path=ids["slow"])
        checks = doctor(
            1, sources=sources, limits={"seconds": 2}, metrics={"m": {"table": "closed", "sql": "count(*)"}}
        )
    assert [it["outcome"] for it in checks[:3]] == ["permission_denied", None, "timeout"]
    assert f"share it with {ACCOUNT}" in said(checks, "source closed") and ACCOUNT in said(checks, "source good", "ok")
    assert "not checked" in said(checks, "metric m", "warning")


def test_a_source_that_is_read_as_the_asker_is_tried_as_one(tmp_path, doctor):
    with FakeGoogle() as google:
        google.users, google.delegated = {"ann@example.com"}, {"spreadsheets.readonly", "drive.metadata.readonly"}
        id = google.add_sheet("Log", ROWS, readers=google.users)
        source = google.source("google_sheets", tmp_path, spreadsheets=[id], asker_permissions=True)
        assert "--as" in said(doctor(1, sources={"own": source}), "source own")
        assert "ann@example.com" in said(doctor(0, "--as", "ann@example.com"), "source own", "ok")


def test_a_trail_that_is_broken_or_cannot_be_made(tmp_path, doctor, monkeypatch):
    ask(write(tmp_path, {"log.csv": "name,value\na,1\n"}), "total value")
    with closing(sqlite3.connect(Path(os.environ["ASKTRAIL_HOME"], "audit.db"))) as db, db:
        for (trigger,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            db.execute(f"DROP TRIGGER {trigger}")
        db.execute("UPDATE events SET data = '{}' WHERE seq = 1")
    assert "broken" in said(doctor(1), "trail")
    monkeypatch.setenv("ASKTRAIL_HOME", str(tmp_path / "log.csv/home"))
    assert "ASKTRAIL_HOME" in said(doctor(1), "trail")


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_the_model_calls_a_tool_and_is_sent_nothing_of_the_workspace(tmp_path, doctor, api):
    with FakeModel() as model:
        library(tmp_path, model={"name": "m", "base_url": model.url, "api": api}, metrics={})
        model.script = [call("calculate", expression="1234 * 5678"), "7006652"]
        assert said(doctor(0), "model", "ok")
    assert model.observations() == [{"value": 7006652}] and "loans" not in str(model.bodies)


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        ("It is 7006652.", "called no tool"),
        (call("multiply", a=1), "not valid"),
        (error(401, "invalid_api_key", "Incorrect API key provided: sk-SECRET"), "refused the key; check OPENAI"),
        (error(404, "model_not_found"), "model.name"),
        (error(429, "insufficient_quota"), "billing"),
        ("drip", "limits.seconds"),
    ],
)
def test_a_model_that_fails(doctor, reply, advice):
    with FakeModel() as model:
        model.script = [reply]
        settings = {"name": "m", "base_url": model.url}
        checks = doctor(1, model=settings, limits={"seconds": 0.5 if reply == "drip" else 30})
    assert advice in said(checks, "model") and "SECRET" not in str(checks)


@pytest.mark.parametrize(
    ("tokens", "fault"),
    [
        ({"app_token": "xapp-wrong"}, "slack.app_token (invalid_auth)"),
        ({"app_token": BOT_TOKEN}, "slack.app_token (not_allowed_token_type)"),
        ({"bot_token": "xoxb-wrong"}, "slack.bot_token (invalid_auth)"),
        ({"bot_token": USER_TOKEN}, "not a bot's token"),
    ],
)
def test_slack_tokens_that_would_stop_serve(doctor, tokens, fault):
    with FakeSlack() as slack:
        assert said(doctor(0, slack=slack.settings()), "slack", "ok")
        checks = doctor(1, slack=slack.settings(**tokens))
    assert fault in said(checks, "slack") and not any(token in str(checks) for token in tokens.values())


def test_a_scope_that_the_slack_app_lacks(doctor):
    with FakeSlack() as slack:
        slack.scopes.remove("users:read.email")
        assert "lacks users:read.email;" in said(doctor(0, slack=slack.settings()), "slack", "warning")


def test_an_embeddings_endpoint_that_fails(doctor):
    with FakeModel() as model:
        model.fail(error(404, "model_not_found"))
        assert "embeddings.name" in said(doctor(1, embeddings={"name": "e", "base_url": model.url}), "embeddings")
