"""SQL that the sandbox must stop, sent by a model in a whole run, which goes on afterwards."""

import json

import pytest

from tests.fakes.model import call
from tests.workspaces import ask, library, outcomes, values

QUESTION = "What is the total borrowing?"
COUNT = call("query_metric", metric="borrowing")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM read_csv('{folder}/payroll/wages.csv')",
        "SELECT * FROM '{folder}/payroll/wages.csv'",
        "COPY loans TO '{folder}/copy.csv'",
        "WITH gone AS (DELETE FROM loans RETURNING *) SELECT count(*) FROM gone",
        "SELECT 1; DROP TABLE loans",
        "SELECT length(repeat(branch, 400000000)) FROM loans",
    ],
)
def test_the_run_goes_on_after_a_refusal(tmp_path, model, sql):
    model.script = [call("query_tables", sql=sql.format(folder=tmp_path)), COUNT, "The total borrowing is 590 [2]."]
    answer = ask(library(tmp_path), QUESTION)
    assert (outcomes(answer), answer["status"], values(answer)) == (["invalid_request", "ok"], "answered", [590])
    assert "73519" not in json.dumps([answer, model.bodies])
    assert not (tmp_path / "copy.csv").exists()


def test_the_run_goes_on_after_an_endless_query(tmp_path, model, monkeypatch):
    endless = call("query_tables", sql="SELECT count(*) FROM loans, range(10000000000000) WHERE fine < range")
    model.script = [COUNT, "The total borrowing is 590 [1].", endless, COUNT, "The total borrowing is 590 [2]."]
    ask(library(tmp_path), QUESTION, thread=None)  # so that loading is no part of the limit
    monkeypatch.setenv("ASKTRAIL_LIMITS__SECONDS", "10")
    answer = ask(tmp_path, QUESTION, thread=None)
    assert (outcomes(answer), answer["status"], values(answer)) == (["timeout", "ok"], "answered", [590])
