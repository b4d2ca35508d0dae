"""Replays against sources and access that have changed since."""

import json

import pytest
from typer.testing import CliRunner

from agent.direct import Lookups
from agent.results import Call
from asktrail.cli.app import app
from asktrail.request import Request
from asktrail.review.replay import NotReplayable, replay
from tests.asktrail.review.sites import ANN, BOSS, BY_BRANCH, CHAINED, ask, record, step, stop, story
from tests.fakes.model import call
from tests.workspaces import TODAY, write

SOURCES = {name: {"type": "files", "path": name} for name in ("desk", "notes", "plans", "payroll")}
WAGES = "What is the wage bill?"


def again(workspace, run_id):
    return replay(workspace, story(workspace, run_id))


def states(findings):
    return {it.label: (it.state, it.old, it.new) for it in findings}


def set_loans(sites, **counts):
    rows = "".join(f"2026-04-02,{name},Poetry,1\n" * count for name, count in counts.items())
    write(sites.folder, {"desk/loans.csv": f"day,branch,genre,fine\n{rows}"})


def command(workspace, work, asker=ANN):
    with workspace.run(Request("asktrail", "cli", asker, today=TODAY), "none", 60) as run:
        work(lookups := Lookups(run))
        lookups.finish()
    return run.id


def closed(name):
    return SOURCES | {name: SOURCES[name] | {"readers": ["managers"]}}


def test_facts_follow_their_labels_and_the_replay_is_a_run_of_its_own(sites):
    workspace = sites.workspace()
    run_id = ask(workspace, BY_BRANCH)
    set_loans(sites, Eastgate=90, Millbrook=200, Hilltop=300)
    result = again(workspace, run_id)
    assert states(result.facts) == {
        "Eastgate, borrowing": ("changed", 300, 90),
        "Millbrook, borrowing": ("same", 200, 200),
        "Old Quay, borrowing": ("gone", 90, None),
    }
    assert states(result.differences) == {"Hilltop, borrowing": ("new", None, 300)}
    own = story(workspace, result.run_id)
    assert (own.start.front_door, own.start.asker, own.start.today, own.stop.replay_of) == (
        "replay",
        ANN,
        TODAY,
        run_id,
    )
    assert own.steps[1].seen.result.rows[0] == ["Hilltop", 300]
    with pytest.raises(NotReplayable, match="itself a replay"):
        again(workspace, result.run_id)


def test_a_status_that_changed_shows_although_every_figure_is_the_same(sites):
    workspace = sites.workspace()
    run_id = ask(workspace, CHAINED)
    export = sites.folder / "plans/jira.csv"
    export.write_text(export.read_text().replace("Epic,In Progress", "Epic,Done"))
    result = again(workspace, run_id)
    assert {it.state for it in result.facts} == {"same"}
    assert states(result.differences) == {"Quiet Shelf Renewal, status": ("changed", "In Progress", "Done")}


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"sources": closed("desk")}, "desk: no permission"),
        ({"sources": SOURCES | {"desk": {"type": "files", "path": "moved"}}}, "desk: unavailable"),
        ({"tables": {"loans": {"source": "desk", "row_readers": {ANN: "branch = 'Eastgate'"}}}}, "now closed"),
    ],
)
def test_what_is_out_of_reach_is_neither_the_same_nor_gone(sites, settings, reason):
    run_id = ask(sites.workspace(), BY_BRANCH)
    result = again(sites.workspace(**settings), run_id)
    assert [(it.state, it.new, reason in it.reason) for it in result.facts] == [("could_not_check", None, True)] * 3


def test_a_passage_in_a_source_now_closed_is_not_gone_although_the_search_ran(sites):
    run_id = command(sites.workspace(sources=SOURCES), lambda it: it.search("project for Eastgate", 5))
    result = again(sites.workspace(sources=closed("notes")), run_id)
    assert [(it.state, it.reason) for it in result.facts] == [("could_not_check", "notes: no permission")]


def test_nobody_stays_nobody_and_a_narrowed_run_stays_narrowed(sites):
    before = sites.workspace(sources=SOURCES)
    of_nobody, narrowed = ask(before, WAGES, None), ask(before, WAGES, BOSS, only=frozenset({"desk"}))
    now = sites.workspace(default_asker=BOSS)
    assert [(it.old, it.new) for run_id in (of_nobody, narrowed) for it in again(now, run_id).steps] == [
        ("ok", "permission_denied"),
        ("permission_denied", "permission_denied"),
    ]


@pytest.mark.parametrize("odd", [{"asker": ["x"]}, {"only": "desk"}, {"today": "soon"}])
def test_a_run_whose_start_is_damaged_is_refused(sites, odd):
    workspace = sites.workspace()
    workspace.trail.record("r", "run_started", {"asker": ANN, "today": str(TODAY)} | odd)
    with pytest.raises(NotReplayable, match="whose access"):
        again(workspace, "r")


def test_a_calculation_is_redone_from_its_cells_with_no_model(sites, model):
    model.script = [
        call("query_metric", metric="borrowing", group_by=["branch"], period="last month"),
        call("calculate", expression="50 - 20"),
        "Last month Eastgate had 30 more than Millbrook [2].",
    ]
    workspace = sites.workspace()
    set_loans(sites, Eastgate=50, Millbrook=20)
    run_id = ask(workspace, "How much more borrowing did Eastgate have than Millbrook last month?")
    assert states(again(workspace, run_id).facts) == {"50 - 20": ("same", 30, 30)}
    set_loans(sites, Eastgate=50, Millbrook=45)
    assert states(again(workspace, run_id).facts) == {"50 - 20": ("changed", 30, 5)}
    assert states(again(sites.workspace(sources=closed("desk")), run_id).facts)["50 - 20"][0] == "could_not_check"
    assert len(model.requests) == 3


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Renew within 21 days. Bring 2 cards.", ("same", 21, 21)),
        ("Renew within 14 days. Bring 21 cards.", ("changed", 21, 14)),
        ("Renew when you like. Bring 21 cards.", ("could_not_check", 21, None)),
        (None, ("gone", 21, None)),
    ],
)
def test_a_figure_in_a_document_follows_its_sentence(sites, text, found):
    workspace = sites.workspace()
    then = {"document": "notes/renew.md", "passages": [{"text": "Renew within 21 days. Bring 1 card."}]}
    looked = step(1, "search_documents", {"documents": [then]}, {"query": "renew"}, reached=["notes"])
    run_id = record(workspace, ANN, "q", *looked, stop("21 days [1]", ("notes/renew.md", 21, 1)))
    write(sites.folder, {"notes/renew.md": text} if text else {})
    assert states(again(workspace, run_id).facts) == {"notes/renew.md": found}


def test_direct_commands_replay_all_that_they_showed(sites):
    workspace = sites.workspace()
    set_loans(sites, Eastgate=2, Millbrook=3)
    by_length = "select length(branch) as letters, count(*) as n from loans group by 1 order by 2"
    work = [
        lambda it: it.sql(by_length),
        Lookups.tables,
        lambda it: it.call(Call("get_project_status", {"name": "LIB-1"})),
    ]
    sql, tables, project = (command(workspace, it) for it in work)
    set_loans(sites, Eastgate=4, Millbrook=3)
    assert states(again(workspace, sql).facts) == {"8, n": ("changed", 2, 4), "9, n": ("same", 3, 3)}
    assert states(again(workspace, tables).facts)["loans, rows"] == ("changed", 5, 7)
    assert states(again(workspace, project).facts)["Quiet Shelf Renewal, done"] == ("same", 1, 1)


def test_a_row_beyond_the_cut_is_not_gone(sites):
    workspace = sites.workspace()
    set_loans(sites, Zed=1)
    run_id = command(workspace, lambda it: it.sql("select branch, fine from loans order by 1"))
    set_loans(sites, Zed=1, **{f"Branch {n}": 1 for n in range(1_500)})
    assert [(it.state, it.reason) for it in again(workspace, run_id).facts] == [
        ("could_not_check", "the result is cut short")
    ]
    run_id = command(workspace, lambda it: it.sql("select branch, fine from loans order by 1"))
    set_loans(sites, Zed=2, **{f"Branch {n}": 1 for n in range(1_500)})
    result = again(workspace, run_id)
    assert states(result.differences) == {"rows in the result": ("changed", 1_501, 1_502)}
    assert result.summary.endswith("1 step could not be checked in full.")


def test_a_fact_with_no_cell_is_the_same_only_if_the_whole_result_is(sites):
    workspace = sites.workspace()
    set_loans(sites, Eastgate=2)
    then = step(1, "query_tables", {"columns": ["fine"], "rows": [[1], [1]]}, {"sql": "select fine from loans"})
    run_id = record(workspace, ANN, "q", *then, stop("text", ("fine", 1, 1), ("rows in the result", 2, 1)))
    assert [it.state for it in again(workspace, run_id).facts] == ["same", "same"]
    set_loans(sites, Eastgate=3)
    assert [(it.state, it.new) for it in again(workspace, run_id).facts] == [("could_not_check", None), ("changed", 3)]


def test_the_command_prints_a_table_or_json(sites):
    run_id = ask(sites.workspace(), BY_BRANCH)
    set_loans(sites, Eastgate=7, Millbrook=200)
    words = ["audit", "replay", run_id[:8], "-w", str(sites.folder)]
    text = " ".join(CliRunner().invoke(app, words).stdout.split())
    assert "Eastgate, borrowing 300 7 changed" in text
    assert "The answer then Borrowing by branch (all dates, 2025-01-02 to 2026-05-09) [1]: Eastgate 300 ██" in text
    assert "3 facts: 1 same, 1 changed, 1 gone." in text
    printed = json.loads(CliRunner().invoke(app, [*words, "--json"]).stdout)
    assert (printed["replay_of"], printed["facts"][0]["new"]) == (run_id, 7)


@pytest.mark.parametrize(
    ("now", "facts", "added"),
    [
        ([5, 5], ["same", "same"], []),
        ([5, 900], ["same", "could_not_check"], [900]),
        ([5], ["same", "could_not_check"], []),
        ([5, 5, 5], ["same", "same"], [5]),
    ],
)
def test_one_row_does_not_vouch_for_two_that_were_equal(sites, now, facts, added):
    def set_fees(fees):
        write(sites.folder, {"desk/fees.csv": "branch,fee\n" + "".join(f"Eastgate,{fee}\n" for fee in fees)})

    workspace = sites.workspace()
    set_fees([5, 5])
    run_id = command(workspace, lambda it: it.sql("select * from fees"))
    set_fees(now)
    result = again(workspace, run_id)
    assert ([it.state for it in result.facts], [it.new for it in result.differences]) == (facts, added)


def test_a_calculation_on_a_count_of_rows_that_changed_is_not_the_same(sites):
    workspace = sites.workspace()
    rows = {"columns": ["branch", "n"], "rows": [["Eastgate", 3], ["Millbrook", 2], ["Old Quay", 1]]}
    sql = {"sql": "select branch, count(*) n from loans group by 1"}
    mean = step(2, "calculate", {"expression": "2 / 3", "value": 2 / 3}, {"expression": "2 / 3"}, reached=())
    run_id = record(workspace, ANN, "q", *step(1, "query_tables", rows, sql), *mean, stop("", ("2 / 3", 2 / 3, 2)))
    set_loans(sites, Eastgate=3, Millbrook=2)
    assert [it.state for it in again(workspace, run_id).facts] == ["could_not_check"]


def test_each_measure_of_a_row_is_followed_and_a_new_formula_is_named(sites, model):
    measured = call(
        "query_metric", metric=["borrowing", "sum(loans.fine) as fines"], group_by=["branch"], add=["share"]
    )
    model.script = [measured, call("answer", parts=[{"cite": "1.2", "text": "{branch} had {borrowing}, or {share}."}])]
    workspace = sites.workspace()
    set_loans(sites, Eastgate=3, Millbrook=1)
    run_id = ask(workspace, BY_BRANCH)
    now = sites.workspace(metrics={"borrowing": {"table": "loans", "sql": "count(fine)"}})
    set_loans(sites, Eastgate=3, Millbrook=9)
    result = again(now, run_id)
    assert states(result.facts) == {
        "Millbrook, borrowing": ("changed", 1, 9),
        "Millbrook, share": ("changed", 0.25, 0.75),
    }
    assert states(result.differences) == {
        "Eastgate, share": ("changed", 0.75, 0.25),
        "Millbrook, fines": ("changed", 1, 9),
        "the formula of borrowing": ("changed", "count(*)", "count(fine)"),
    }


def test_a_value_follows_its_column_when_columns_come_and_go(sites):
    workspace = sites.workspace()
    write(sites.folder, {"desk/fees.csv": "branch,fee,tax\nEastgate,5,1\n"})
    run_id = command(workspace, lambda it: it.sql("select * from fees"))
    write(sites.folder, {"desk/fees.csv": "branch,rent,fee\nEastgate,7,5\n"})
    result = again(workspace, run_id)
    assert states(result.facts) == {"Eastgate, fee": ("same", 5, 5), "Eastgate, tax": ("gone", 1, None)}
    assert states(result.differences) == {"Eastgate, rent": ("new", None, 7)}


def test_another_years_figure_does_not_stand_for_the_one_that_was_stated(sites, model):
    model.script = [call("query_tables", sql="select * from fees"), call("answer", parts=[{"show": 1}])]
    workspace = sites.workspace()
    write(sites.folder, {"desk/fees.csv": "branch,year,fee\nEastgate,2024,5\n"})
    run_id = ask(workspace, "List the fees")
    write(sites.folder, {"desk/fees.csv": "branch,year,fee\nEastgate,2025,5\n"})
    assert states(again(workspace, run_id).facts) == {"Eastgate, 2024, fee": ("gone", 5, None)}
