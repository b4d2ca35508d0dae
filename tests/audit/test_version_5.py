"""A store that release 0.1.0 (c3a12fc) wrote over the library, before answers had parts."""

import json
import os
import shutil
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from asktrail.cli.app import app
from asktrail.review.replay import replay
from asktrail.schedules.firing import Firer
from audit.queries.runs import RunFilter, Runs
from tests.asktrail.review.sites import ANN, CHAINED, Sites, get, links, story, texts
from tests.workspaces import TODAY, ask, loans, values

STORES = Path(__file__).parent / "stores"
SETTINGS = yaml.safe_load((STORES / "version-5.yaml").read_bytes())
BY_A_MODEL = "How much more borrowing did Eastgate have than Millbrook?"
FACTS = {
    CHAINED: [300, 200, 90, 1, 2],
    "各分館的借閱量": [300, 200, 90],
    "What is the wage bill?": [],
    "And Millbrook?": [16],
    BY_A_MODEL: [300, 200, 100],
    "Fines by genre": [17_929],
}


@pytest.fixture
def sites(tmp_path):
    shutil.copy(STORES / "version-5.db", Path(os.environ["ASKTRAIL_HOME"], "audit.db"))
    with Sites(tmp_path) as made:
        yield made


@pytest.fixture
def workspace(sites):
    return sites.workspace(**SETTINGS)


@pytest.fixture
def runs(workspace):
    return {it.summary.question: it.summary for it in Runs(workspace.database).each(RunFilter())}


def audit(workspace, *words):
    done = CliRunner().invoke(app, ["audit", *words, "-w", str(workspace.folder)], env={"COLUMNS": "400"})
    assert done.exit_code == 0, done.output
    return done.stdout


def edit(workspace, file, old, new):
    text = (workspace.folder / file).read_text()
    assert old in text
    (workspace.folder / file).write_text(text.replace(old, new, 1))


def test_it_is_whole_and_its_thread_goes_on(workspace):
    assert "The trail is whole: 115 events" in audit(workspace, "verify")
    in_april = sum((day.year, day.month, place) == (2026, 4, "three") for day, place, *_ in loans())
    assert values(ask(workspace.folder, "And Old Quay?", asker=ANN, thread="t")) == [in_april]
    assert "The trail is whole: 120 events" in audit(workspace, "verify")


def test_each_run_is_shown_as_its_text_and_each_fact_finds_its_cell(sites, workspace, runs):
    url = sites.serve(workspace)
    assert len(runs) == 18
    for run in runs.values():
        it, page = story(workspace, run.run_id), get(f"{url}/runs/{run.run_id}")
        text = " ".join(it.stop.text.split())
        assert (it.damage, texts(page, ".answer")) == ([], [text.replace("**", "")] if text else [])
        assert text in " ".join(audit(workspace, "show", run.run_id).split())
        if run.question in FACTS:
            assert [fact.cell.value for fact in it.facts] == FACTS[run.question]
            assert links(page, ".facts a") == [f"#{fact.cell.id}" for fact in it.facts]


def test_each_run_replays_as_the_same(workspace, runs):
    for run in (it for it in runs.values() if it.front_door != "replay"):
        again = replay(workspace, story(workspace, run.run_id))
        assert ({it.state for it in again.facts} - {"same"}, again.differences) == (set(), []), run.question
        assert [it.new for it in again.steps] == [it.old for it in again.steps]
        assert [it.new for it in again.facts] == FACTS.get(run.question, [it.old for it in again.facts])


def test_a_replay_finds_what_has_changed_since(workspace, runs):
    edit(workspace, "desk/loans.csv", "Eastgate", "Millbrook")
    facts = json.loads(audit(workspace, "replay", runs[BY_A_MODEL].run_id, "--json"))["facts"]
    assert [(it["old"], it["new"]) for it in facts] == [(300, 299), (200, 201), (100, 98)]


@pytest.mark.parametrize(
    ("name", "change", "said"),
    [
        ("by_branch", ("desk/loans.csv", "Eastgate", "Hilltop"), "Eastgate, borrowing: 300 → 299"),
        ("two_months", ("desk/loans.csv", "2026-02-", "2025-02-"), "borrowing, 2026-02-01 to 2026-02-28: "),
        ("busiest_day", ("desk/loans.csv", "fine\n", "fine\n" + "2024-01-01,Eastgate,Maps,1\n" * 9), "New: 2024-01-01"),
        ("project", ("plans/jira.csv", "In Progress", "Done"), "Quiet Shelf Renewal, status: In Progress → Done"),
        ("term", ("notes/terms.md", "Club", "Circle"), "notes/terms.md: "),
        ("fixed", ("desk/loans.csv", "Eastgate", "Hilltop"), "New: Hilltop, mean: "),
    ],
)
def test_an_upgrade_does_not_fire_a_schedule_and_a_change_does(workspace, name, change, said):
    def fire(job):
        return Firer(workspace, name, job, TODAY).fire().result

    assert fire("first") == "unchanged"
    edit(workspace, *change)
    assert [fire("second"), fire("third")] == ["delivered", "unchanged"]
    changes = json.loads((workspace.folder / f"out/{name}.json").read_bytes())["changes"]
    assert any(it.startswith(said) for it in changes), changes
    assert len(changes) <= 2
