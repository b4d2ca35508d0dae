"""A refusal reads as a refusal: in the list, on the run's page, under the filter and in the terminal."""

import pytest

from tests.asktrail.review.sites import ANN, ask, follow, get, rows, texts
from tests.fakes.model import call
from tests.workspaces import run

RULES = {
    "loans": {"source": "desk", "row_readers": {ANN: "branch = 'Millbrook'"}, "column_readers": {"fine": ["managers"]}}
}
PART = "No permission: part of desk could not be checked (loans)."
WHOLE = "No permission: payroll could not be checked."


def refused(url):
    return get(f"{url}/runs?outcome=permission_denied", ANN)


@pytest.mark.parametrize("question", ["borrowing for Eastgate", "borrowing in 2019", "total fine"])
def test_a_row_or_column_rule_is_no_permission_and_never_not_found(sites, question):
    workspace = sites.workspace(tables=RULES)
    ask(workspace, question)
    listed = refused(sites.serve(workspace))
    assert [it for it in texts(listed, ".sources .tag") if "desk" in it] == ["desk: no permission"]
    page = follow(listed, ".lead a", ANN)
    assert PART in texts(page, ".refusals p")
    assert texts(page, ".step .badge") in ([], ["Not found", "No permission for a part"])


def test_a_read_of_ones_own_rows_that_needed_others_is_both(sites, model):
    model.script = [call("query_tables", sql="select count(*) n from loans where branch = 'Eastgate'"), "No idea."] * 2
    workspace = sites.workspace(tables=RULES)
    ask(workspace, "How many loans has Eastgate?")
    listed = refused(sites.serve(workspace))
    assert texts(listed, ".sources .tag") == ["desk", "desk: no permission"]
    assert texts(follow(listed, ".lead a"), ".step .badge")[:2] == ["OK", "No permission for a part"]


@pytest.mark.parametrize("table", ["wages", "no_such_table"])
def test_sql_on_a_table_that_may_be_closed_is_refused_alike_whether_or_not_it_exists(sites, table):
    workspace = sites.workspace()
    said = run("sql", f"select * from {table}", "--as", ANN, "-w", sites.folder)
    assert "Ask #people for access" in said.stderr
    listed = refused(sites.serve(workspace))
    assert rows(listed) == [("Unanswered", "payroll: no permission")]
    page = follow(listed, ".lead a", ANN)
    assert texts(page, ".refusals p") == [WHOLE]
    assert WHOLE in run("audit", "show", *texts(page, ".crumbs .mono"), "-w", sites.folder).stdout


def test_a_wrong_guess_of_a_tables_name_that_is_then_mended_is_no_refusal(sites, model):
    guess, mended = (call("query_tables", sql=f"select count(*) n from {it}") for it in ("lendings", "loans"))
    model.script = [guess, mended, "There are 590 loans [2]."]
    workspace = sites.workspace()
    ask(workspace, "How many loans are there?")
    assert rows(get(f"{sites.serve(workspace)}/runs")) == [("Answered", "desk")]
