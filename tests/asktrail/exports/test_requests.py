"""Asking for an export, in words and on the command line."""

import json

import pytest
from typer.testing import CliRunner

from asktrail.cli.app import app
from asktrail.exports.request import export_asked
from tests.asktrail.exports.files import book, cells, lines
from tests.asktrail.review.sites import BY_BRANCH
from tests.workspaces import _sandbox, library

FOR_EXCEL = [
    "export that", "Export", "Can you export this to Excel, please?", "download the full list", "now export it",
    "give me that as a spreadsheet", "I’d like it in Excel", "xlsx please",
    "匯出", "幫我把這個匯出成 Excel", "可以下載嗎？",
    "請給我Excel檔", "导出表格", "把剛才的結果存成試算表",
]  # fmt: skip
FOR_CSV = ["export as CSV", "csv", "send me the .csv", "匯出成ＣＳＶ", "給我 csv 檔"]
QUESTIONS = [
    "export sales by month", "exports", "and export?", "and Excel?", "what about export", "give me the export data",
    "how many downloads", "export 2025", "don't export that", "export the top 5", "please", "",
    "匯出金額是多少", "下載次數",
    "不要匯出", "那匯出呢？", "出口", "export that to bob@example.com",
]  # fmt: skip


@pytest.mark.parametrize(("texts", "format"), [(FOR_EXCEL, "xlsx"), (FOR_CSV, "csv"), (QUESTIONS, None)])
def test_only_a_message_that_asks_for_nothing_else_is_an_export(texts, format):
    assert [it for it in texts if export_asked(it) != format] == []


@pytest.fixture
def ask(tmp_path, monkeypatch):
    folder = library(tmp_path / "library")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("asktrail.workspace.Sandbox", _sandbox)
    monkeypatch.setattr("asktrail.workspace.Workspace.close", lambda self: self.database.dispose())
    monkeypatch.setattr("asktrail.logs.configure_logs", lambda: None)
    return lambda *words: CliRunner().invoke(app, ["ask", *words, "-w", str(folder)], catch_exceptions=False)


def test_the_flag_writes_the_file_and_leaves_the_json_alone(ask, tmp_path):
    done = ask(BY_BRANCH, "--export", "Loans.XLSX", "--json")
    assert (done.exit_code, json.loads(done.stdout)["status"]) == (0, "answered")
    assert cells(book((tmp_path / "Loans.XLSX").read_bytes()).active)[1] == ["Eastgate", 300]


@pytest.mark.parametrize("file", ["loans.pdf", "loans", "nowhere/loans.csv"])
def test_a_file_that_cant_be_written_is_refused_before_the_question_is_asked(ask, file):
    done = ask(BY_BRANCH, "--export", file)
    assert (done.exit_code, done.stdout) == (2, "")


def test_with_nothing_to_export_an_old_file_is_left_and_the_command_fails(ask, tmp_path):
    (tmp_path / "old.csv").write_text("kept")
    done = ask("How many unicorns are there?", "--export", "old.csv")
    assert (done.exit_code, (tmp_path / "old.csv").read_text()) == (1, "kept")
    assert "no result to export" in done.stderr


def test_export_that_writes_the_threads_last_result_and_replaces_no_file(ask, tmp_path):
    assert "no answer in this conversation" in ask("export that", "--thread", "t").stderr
    ask(BY_BRANCH, "--thread", "t")
    first, second = (json.loads(ask("export that as csv", "--thread", "t", "--json").stdout) for _ in range(2))
    assert first["file"].startswith("borrowing-by-branch-") and first["file"] != second["file"]
    assert lines((tmp_path / second["file"]).read_bytes())[1] == ["Eastgate", "300"]
