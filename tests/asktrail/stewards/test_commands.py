"""The stewards' commands, and verified questions as cases of `eval`."""

import json

import pytest
from typer.testing import CliRunner

from asktrail.cli.app import app
from asktrail.workspace import Workspace
from tests.agent.replies import answer, metric
from tests.asktrail.stewards.shop import ANN, ORDERS, STEWARD, is_verified, total
from tests.workspaces import _sandbox


@pytest.fixture
def invoke(shop, monkeypatch):
    monkeypatch.setattr("asktrail.workspace.Sandbox", _sandbox)
    monkeypatch.setattr(Workspace, "close", lambda self: self.database.dispose())
    monkeypatch.setattr("asktrail.logs.configure_logs", lambda: None)

    def run(*words, asker=STEWARD):
        given = [*map(str, words), "-w", str(shop.workspace.folder), "--as", asker, "--json"]
        done = CliRunner().invoke(app, given, catch_exceptions=False)
        return done.exit_code, json.loads(done.stdout)

    return run


def test_a_steward_verifies_and_is_stopped_before_approving_a_change_to_it(shop, invoke):
    run_id = shop.ask("revenue in Macau").run_id
    assert invoke("memory", "verify", run_id, asker=ANN)[0] == invoke("memory", "verify", "nonesuch")[0] == 1
    status, kept = invoke("memory", "verify", run_id[:8])
    assert (status, kept["words"]) == (0, "revenue in Macau") and is_verified(shop.ask("revenue in Taiwan"))

    default = shop.memories(ANN).teach_sentence("only count paid orders")
    shop.memories(ANN).share(default.id)
    status, refusal = invoke("memory", "approve", default.id)
    assert status == 1 and f"to {total(market='Macau', status='Paid'):,}" in refusal["error"]
    assert invoke("memory", "approve", default.id, "--yes")[1]["scope"] == "shared"
    assert {it["id"]: it["state"] for it in invoke("memory", "list")[1]} == {
        kept["id"]: "stale",
        default.id: "in_force",
    }


def test_the_queue_is_for_stewards(shop, invoke):
    run_id = shop.ask("total spoils by market").run_id
    (item,) = invoke("memory", "queue")[1]
    assert (item["text"], item["runs"]) == ("spoils", [run_id])
    assert invoke("memory", "queue", asker=ANN)[0] == 1


def test_eval_holds_the_planner_to_what_the_verified_query_gives_now(shop, invoke):
    assert invoke("eval", "--verified")[0] == 2
    right = metric("avg(orders.amount)", filters={"status": ["Paid"]}, group_by=["market"])
    shop.verified("Usual spoils by market", right)
    shop.restock(orders=ORDERS[100:])
    for call, verdict in ((right, "right"), (metric("avg(orders.amount)", group_by=["market"]), "wrong")):
        shop.model.script += [call, answer(1)]
        status, report = invoke("eval", "--verified")
        assert (status, [it["verdict"] for it in report["cases"]]) == (int(verdict == "wrong"), [verdict])
        assert "Verified" not in str(shop.model.conversation())


def test_eval_fails_for_a_verified_question_that_is_out_of_date(shop, invoke):
    outdated, _ = shop.verified("total revenue"), shop.verified("how many orders")
    shop.restock(metrics={"revenue": {"table": "orders", "sql": "sum(amount) * 2"}})
    shop.model.script += [metric("count(orders)"), answer(1)]
    status, report = invoke("eval", "--verified")
    assert (status, report["totals"]["right"]) == (1, 1)
    assert report["failures"] == [f"verified question {outdated.id} is out of date"]
