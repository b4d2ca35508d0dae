"""Scope, precedence and access."""

import pytest
import yaml
from typer.testing import CliRunner

from asktrail.cli.app import app
from asktrail.request import Request
from asktrail.review.withholding import why_withheld
from asktrail.workspace import Workspace
from audit.trail.changes import latest_changes
from config.access import identify
from tests.access.branches import BOSS, EAST, GROUPS, ROWS
from tests.asktrail.memory.conftest import ANN, BOB, fines, used
from tests.fakes.model import call
from tests.workspaces import TODAY, _sandbox, values

HUB = "Borrowing in the hub"


def follows_the_question(body):
    """A model that knows no taught word, and filters by whichever branch it is asked about."""
    asked = str(body.get("messages") or body["input"]).rpartition("Question: ")[2][:40]
    branches = [it for it in ("Eastgate", "Millbrook", "Old Quay") if it in asked]
    return call("query_metric", metric="borrowing", filters={"branch": branches or ["hub"]})


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
@pytest.mark.parametrize("planner", ["builtin", "model"])
def test_a_memory_from_teaching_to_forgetting(desk, request, monkeypatch, store, planner):
    if store == "postgres":
        monkeypatch.setenv("ASKTRAIL_DATABASE", request.getfixturevalue("postgres_url"))
    model = request.getfixturevalue("model") if planner == "model" else None
    worker = Workspace(desk.folder)  # stays open throughout
    worker.sandbox = _sandbox()

    def hub(who):
        if model:
            model.script = [follows_the_question, call("answer", parts=[{"show": 1}]), "I can not tell."]
        answer = worker.ask(Request(HUB, "test", who, today=TODAY)).as_json()
        assert answer["planner"] == planner
        return answer

    assert values(hub(ANN)) == []
    desk.say("Remember that the hub means Eastgate")
    assert [values(hub(it)) for it in (ANN, BOB)] == [[300], []]
    assert "error" in desk.run("memory", "approve", 1, who=BOSS)  # it has not been offered
    assert desk.run("memory", "share", 1)["scope"] == "proposed"
    assert (values(hub(BOB)), values(hub(BOSS)), desk.listed(BOB), len(desk.listed(BOSS))) == ([], [], [], 1)
    assert desk.run("memory", "approve", 1) == {"error": "Only a steward can do that."}
    desk.run("memory", "approve", 1, who=BOSS)
    assert values(answer := hub(BOB)) == [300] and "From shared memory 1" in answer["text"]

    assert "differs from shared memory 1" in desk.say("Remember that the hub means Millbrook", who=BOB)["text"]
    assert values(answer := hub(BOB)) == [200] and "differs from shared memory 1" in answer["text"]
    assert values(hub(ANN)) == [300]
    desk.run("memory", "share", 2, who=BOB)
    assert "already says" in desk.run("memory", "approve", 2, who=BOSS)["error"]

    assert "error" in desk.run("memory", "forget", 1, who=BOB) and "error" in desk.run("memory", "edit", 1, "Old Quay")
    desk.run("memory", "edit", 1, "Old Quay", who=BOSS)
    assert values(hub(ANN)) == [90]
    desk.run("memory", "forget", 1, who=BOSS)
    assert [values(hub(it)) for it in (ANN, BOB)] == [[], [200]]
    changes = [
        (it.kind.removeprefix("memory_"), it.owner) for it in latest_changes(worker.database, 20) if it.subject == "1"
    ]
    assert changes[::-1] == [
        ("kept", ANN),
        ("proposed", ANN),
        ("approved", BOSS),
        ("edited", BOSS),
        ("forgotten", BOSS),
    ]
    assert worker.trail.verify().ok
    worker.database.dispose()


def test_the_settings_win_over_a_shared_memory_and_a_personal_one_is_pointed_out(desk):
    desk.share("Remember that the hub means Eastgate")
    desk.set(glossary={"Millbrook": ["hub"]})
    assert (values(answer := desk.say(HUB, who=BOB)), used(answer)) == ([200], [])
    assert [it["state"] for it in desk.listed(BOB)] == ["overridden"]
    assert "glossary.Millbrook" in desk.say("Remember that the hub means Old Quay", who=BOB)["text"]
    answer = desk.say(HUB, who=BOB)
    assert values(answer) == [90] and "differs from the setting glossary.Millbrook" in answer["text"]
    assert "would come first" in desk.run("memory", "share", 2, who=BOB)["error"]


def test_a_personal_metric_comes_before_a_declared_one_for_its_owner_alone(desk):
    desk.say("Remember that borrowing means total fines")
    answer = desk.say("What is the borrowing?")
    assert values(answer) == [sum(fines())] and "differs from the setting metrics.borrowing" in answer["text"]
    assert values(desk.say("What is the borrowing?", who=BOB)) == [590]


def test_askers_who_share_a_kept_catalog_do_not_share_their_metrics(desk):
    desk.say("Remember that yield means sum(loans.fine * 2)")
    desk.say("Remember that yield means sum(loans.fine * 3)", who=BOB)
    worker = Workspace(desk.folder)
    worker.sandbox = _sandbox()
    answers = [worker.ask(Request("Total yield", "test", it, today=TODAY)) for it in (ANN, BOB, EAST, ANN)]
    assert [[it.value / sum(fines()) for it in each.facts] for each in answers] == [[2], [3], [], [2]]
    worker.database.dispose()


def test_without_stewards_nothing_can_be_shared(desk):
    desk.set(stewards=[])
    desk.say("Remember that the hub means Eastgate")
    assert "`stewards`" in desk.run("memory", "share", 1)["error"]


def test_a_memory_is_seen_only_by_those_who_may_read_what_it_mentions(desk):
    rule = {"source": "desk", "row_readers": ROWS, "column_readers": {"fine": [BOSS]}}
    desk.set(tables={"loans": rule})
    for meaning in ("alpha means Eastgate", "beta means Millbrook", "gamma means total fines", "delta means wage bill"):
        desk.share(f"Remember that {meaning}", who=BOSS)
    assert [it["words"] for it in desk.listed(EAST)] == ["alpha"]
    assert values(desk.say("Borrowing in alpha", who=EAST)) == [300]
    missing = desk.run("memory", "forget", 9, who=EAST)["error"]
    assert [desk.run("memory", "forget", id, who=EAST)["error"].replace(str(id), "9") for id in (2, 3, 4)] == [
        missing
    ] * 3


def test_exported_settings_give_the_same_answers(desk, tmp_path_factory, monkeypatch):
    desk.share("Remember that the hub means Eastgate")
    desk.share("Remember that verse share means count(loans) filter (where genre = 'Poetry') / count(loans)")
    desk.share("Remember that spread means sum(loans.fine) / count_distinct(loans.branch)")
    desk.share("Remember that uptown means Eastgate and Old Quay")
    desk.say("Remember that secret means Poetry")
    questions = (HUB, "What is the verse share?", "Spread in Millbrook")
    taught = [values(desk.say(it, who=BOB)) for it in questions]
    text = CliRunner().invoke(app, ["memory", "export", "-w", str(desk.folder), "--as", ANN]).stdout
    assert "# Memory 4 is left out" in text and "secret" not in text
    exported = yaml.safe_load(text)
    desk.set(
        glossary=exported["glossary"],
        metrics=exported["metrics"] | {"borrowing": {"table": "loans", "sql": "count(*)"}},
    )
    monkeypatch.setenv("ASKTRAIL_HOME", str(tmp_path_factory.mktemp("empty")))
    assert all(taught) and [values(desk.say(it, who=BOB)) for it in questions] == taught


def test_a_name_for_values_that_an_open_table_holds_too_is_shared_with_its_readers(desk):
    sources = yaml.safe_load((desk.folder / "asktrail.yaml").read_bytes())["sources"]
    desk.set(sources={"payroll": sources["payroll"]} | sources)
    desk.share("Remember that uptown means Eastgate", who=BOSS)
    assert values(desk.say("Borrowing in uptown", who=BOB)) == [300]


def test_an_old_answer_is_withheld_once_a_memory_that_it_speaks_of_is_closed_to_its_asker(desk):
    desk.share("Remember that burn means sum(wages.wage) - 61234", who=BOSS)
    answer = desk.say("Remember that burn means total fines", "Burn in Millbrook", who=BOSS)
    assert "61,234" in answer["text"]
    desk.set(groups=GROUPS | {"managers": [ANN]})
    workspace = Workspace(desk.folder)
    events = workspace.trail.events(answer["run_id"])
    assert "payroll" in why_withheld(events, identify(workspace.settings, BOSS), workspace.settings)
    workspace.close()
