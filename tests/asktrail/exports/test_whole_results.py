"""An export holds the whole result of each kind of answer."""

from datetime import datetime

import pytest

from asktrail.clearance import Withheld
from asktrail.exports.export import CantExport, Changed
from config.loading import settings_digest
from tests.asktrail.exports.files import ALL_LOANS, book, cells, exported, exports_on_trail, lines, shown_by_model
from tests.asktrail.review.sites import ANN, BOSS, BY_BRANCH, CHAINED, ask, step, stop, story
from tests.fakes.model import call, together
from tests.workspaces import WORDS, as_csv, loans, write

EXPECTED = sorted([str(day), WORDS[place], str(fine)] for day, place, _, fine in loans())


def add_a_loan(sites):
    file = sites.folder / "desk/loans.csv"
    file.write_bytes(file.read_bytes() + b"2026-05-01,Eastgate,Poetry,5\r\n")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("query_metric", ALL_LOANS), ("query_tables", {"sql": "SELECT day, branch, fine FROM loans"})],
)
def test_rows_past_what_a_model_is_shown_are_fetched_by_a_run_of_their_own(sites, model, tool, arguments):
    workspace = sites.workspace()
    run_id = shown_by_model(workspace, model, tool, **arguments)
    assert len(story(workspace, run_id).stop.results[0].rows) < len(EXPECTED)
    heading, *rows = lines(exported(workspace, run_id).content)
    assert (heading, sorted(rows)) == (["day", "branch", "fine"], EXPECTED)
    (sent,) = exports_on_trail(workspace, run_id)
    assert (sent.to, sent.detail, sent.state, sent.rows, sent.differs) == (ANN, "csv", "sent", 590, False)
    again = story(workspace, sent.rerun)
    assert (again.asked.front_door, again.asked.asker, again.stop.status) == ("export", ANN, "answered")


def test_a_result_that_the_trail_holds_is_the_answers_own_whatever_happened_since(sites):
    workspace = sites.workspace()
    run_id = ask(workspace, BY_BRANCH)
    add_a_loan(sites)
    made = exported(workspace, run_id)
    assert lines(made.content) == [
        ["branch", "borrowing"],
        ["Eastgate", "300"],
        ["Millbrook", "200"],
        ["Old Quay", "90"],
    ]
    assert (made.notes, exports_on_trail(workspace, run_id)[0].rerun) == ((), "")


def test_a_change_since_the_answer_is_told(sites, model):
    workspace = sites.workspace()
    run_id = shown_by_model(workspace, model, "query_metric", **ALL_LOANS)
    add_a_loan(sites)
    with pytest.raises(Changed):
        exported(workspace, run_id, even_changed=False)
    made = exported(workspace, run_id, "xlsx")
    opened = book(made.content)
    assert made.rows == 591 and made.notes[0].startswith("The data has changed")
    assert opened.active.title == "Sources" and ["Warning", made.notes[0]] in cells(opened.active)
    assert [it.differs for it in exports_on_trail(workspace, run_id)] == [True]


def test_a_top_two_stays_two_and_the_one_that_leads_comes_with_all_the_others(sites):
    workspace = sites.workspace()
    top, leader = (ask(workspace, it) for it in ("top 2 branches by borrowing", "Which branch has the most borrowing?"))
    assert [exported(workspace, it).rows for it in (top, leader)] == [2, 3]


def test_too_many_rows_are_refused_without_running_anything(sites, model, monkeypatch):
    monkeypatch.setattr("asktrail.exports.rerun.MAX_ROWS", 589)
    workspace = sites.workspace()
    run_id = shown_by_model(workspace, model, "query_metric", **ALL_LOANS)
    with pytest.raises(CantExport, match="has 590 rows, and an export holds at most 589"):
        exported(workspace, run_id)
    assert [(it.state, it.rerun) for it in exports_on_trail(workspace, run_id)] == [("failed", "")]


def test_a_table_that_is_gone_gives_no_file(sites, model):
    workspace = sites.workspace()
    run_id = shown_by_model(workspace, model, "query_metric", **ALL_LOANS)
    (sites.folder / "desk/loans.csv").unlink()
    with pytest.raises(CantExport, match="had to be run again"):
        exported(workspace, run_id)


def test_figures_passages_and_projects_each_get_a_sheet(sites):
    workspace = sites.workspace()
    run_id = ask(workspace, CHAINED)
    opened = book(exported(workspace, run_id, "xlsx").content)
    assert opened.sheetnames == ["Result", "Passages", "Projects", "Open items", "Sources"]
    assert cells(opened["Passages"])[1][-1] == "The project for Eastgate is Quiet Shelf Renewal."
    item = ["Quiet Shelf Renewal", "LIB-3", "Order the lamps", "To Do", None, datetime(2026, 4, 1), "yes", "no"]
    assert cells(opened["Open items"])[1:] == [item]
    about = cells(opened["Sources"])
    assert about[0] == ["Question", CHAINED] and ["Run", run_id] in about
    assert any(name == "SQL" and "loans" in value for name, value in about)
    assert any(name == "Source" and value.startswith("desk: desk/loans.csv, retrieved") for name, value in about)
    stacked = exported(workspace, run_id)
    assert lines(stacked.content).count([]) == 3 and "4 tables" in stacked.notes[0]


def test_a_project_comes_with_every_open_item(sites):
    workspace = sites.workspace()
    tasks = [(f"LIB-{n}", f"Task {n} " + "long " * 40, "Task", "To Do", "LIB-1") for n in range(2, 42)]
    heading = ("Issue key", "Summary", "Issue Type", "Status", "Parent key")
    write(sites.folder, {"plans/jira.csv": as_csv([heading, ("LIB-1", "New Roof", "Epic", "In Progress", ""), *tasks])})
    made = exported(workspace, ask(workspace, "How is the New Roof project going?"), "xlsx")
    assert sorted(row[2] for row in cells(book(made.content)["Open items"])[1:]) == sorted(
        it[1].strip() for it in tasks
    )
    assert "unchanged" in made.notes[0]


def test_only_the_results_that_the_answer_rests_on_are_exported(sites, model):
    workspace = sites.workspace()
    by = [call("query_metric", metric=["borrowing"], group_by=[it]) for it in ("branch", "year", "genre")]
    model.script = [together(*by), call("answer", parts=[{"show": 3}, {"show": 1}])]
    opened = book(exported(workspace, ask(workspace, "borrowing by genre and by branch"), "xlsx").content)
    assert [(it.title, it["A1"].value) for it in opened][:-1] == [("Result 1", "genre"), ("Result 2", "branch")]


def test_an_answer_that_found_nothing_has_no_export(sites):
    workspace = sites.workspace()
    with pytest.raises(CantExport, match="沒有可以匯出的結果"):
        exported(workspace, ask(workspace, "獨角獸有幾隻？"))


def test_a_run_of_an_earlier_release_is_exported_with_the_names_of_its_columns(sites):
    workspace = sites.workspace()
    result = step(1, "query_tables", {"columns": ["branch", "n"], "rows": [["Eastgate", 300]]})
    start = {"asker": ANN, "question": "How many?", "settings": settings_digest(workspace.settings)}
    end = stop("300 [1]", sources=[{"step": 1, "source": "desk"}])
    workspace.trail.record_together("earlier", [("run_started", start), *result, end])
    assert lines(exported(workspace, "earlier").content) == [["branch", "n"], ["Eastgate", "300"]]
    with pytest.raises(Withheld):  # which rules bound its asker is unknown
        exported(workspace, "earlier", person=BOSS)
