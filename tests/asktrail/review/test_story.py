"""What a run's events are told as, and where each figure leads."""

import os
import shutil
from datetime import UTC, datetime
from io import StringIO
from pathlib import Path
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from agent.language.wording.voice import Voice
from asktrail.charts.choice import chart_for
from asktrail.cli.app import app
from asktrail.cli.audit.story_view import show_story
from asktrail.review.story import story_of
from asktrail.review.words import english
from asktrail.web.rendering import Renderer
from asktrail.web.review import charts
from asktrail.web.review.markdown import drawn
from audit.trail.writer import Event
from tests.asktrail.review.sites import ANN, BY_BRANCH, CHAINED, ask, record, step, stop, story
from tests.fakes.model import call

NOW = datetime(2026, 5, 20, tzinfo=UTC)
RENDER = Renderer(SimpleNamespace(settings=SimpleNamespace(timezone="UTC")))
START = ("run_started", {"asker": ANN, "question": "q", "today": "2026-05-20"})


def told(*events):
    return story_of([Event(n, "run", NOW, type, data, "") for n, (type, data) in enumerate(events, 1)])


def table(*rows, tool="query_tables"):
    return step(1, tool, {"columns": list(rows[0]), "rows": [list(row) for row in rows[1:]]})


def passages(*texts):
    return step(
        1, "search_documents", {"documents": [{"document": "d.md", "passages": [{"text": it} for it in texts]}]}
    )


def show(sites, run_id):
    return CliRunner().invoke(app, ["audit", "show", run_id, "-w", str(sites.folder)], env={"COLUMNS": "200"}).stdout


def test_a_real_run_names_each_input_and_each_cell(sites):
    workspace = sites.workspace()
    run_id = ask(workspace, CHAINED)
    it = story(workspace, run_id)
    origins = [(origin.step, *origin.values) for each in it.steps.values() for origin in each.origins]
    assert origins == [(1, "Eastgate"), (1, "Eastgate"), (3, "Quiet Shelf Renewal")]
    assert [(fact.value, fact.cell.value, english.cell(fact.cell)) for fact in it.facts][1::2] == [
        (200, 200, "row 2, column borrowing"),
        (1, 1, "field done"),
    ]
    text = show(sites, run_id[:6])
    assert "“Eastgate” from [1], row 1, column branch" in text
    assert "“The project for Eastgate is Quiet Shelf Renewal.”" in text
    assert "step 1, row 3, column borrowing" in text
    assert "{" not in text
    said = ["Borrowing by branch (all", "borrowing = count(*)", "SELECT ", "Answer", "Millbrook 200 ██", "Assumed: "]
    places = [" ".join(text.split()).index(it) for it in said]
    assert places == sorted(places)


def test_a_version_1_run_is_told_and_replayed():
    shutil.copy(Path(__file__).parents[2] / "audit/stores/version-1.db", Path(os.environ["ASKTRAIL_HOME"], "audit.db"))
    text, again = (CliRunner().invoke(app, ["audit", it, "4d0e", "--demo"]).stdout for it in ("show", "replay"))
    assert ("step 1, row 1, column request_count" in text, "can't be read" in text) == (True, False)
    assert "1 fact: 1 same." in again


def test_a_refused_draft_the_model_and_what_came_after_are_told(sites, model):
    model.script = [
        call("query_metric", metric="borrowing", group_by=["branch"]),
        "It is 7 [1].",
        "Eastgate has 300 [1].",
    ]
    workspace = sites.workspace()
    run_id = ask(workspace, BY_BRANCH, only=frozenset({"desk"}))
    workspace.trail.record(run_id, "delivered", {"via": "slack", "to": "C1", "public": True, "state": "unknown"})
    for verdict in ("up", "down"):
        workspace.trail.record(run_id, "feedback", {"asker": ANN, "verdict": verdict})
    assert story(workspace, run_id).feedback.verdict == "down"
    text = show(sites, run_id)
    said = [
        "could read only: desk",
        "100 tokens in",
        "“It is 7. [1]”",
        "figures: In “It is 7.”: 7 is not in",
        "checks passed",
    ]
    places = [text.index(it) for it in [*said, "May have been sent: to C1 in Slack", "thumbs down"]]
    assert places == sorted(places)


def test_a_run_that_died_is_interrupted_and_control_codes_stay_text(sites):
    run_id = record(sites.workspace(), ANN, "[red]x\x1b[2J", step(1, "query_tables", {})[0])
    text = show(sites, run_id)
    assert all(it in text for it in ("[red]x\ufffd[2J", "no result recorded", "interrupted"))


@pytest.mark.parametrize(
    ("events", "fact", "place"),
    [
        (table(("b", "n"), ("A", 5), ("B", 5)), ("B, n", 5), "row 2, column n"),
        (table(("b", "n", "m"), ("A", 5, 5)), ("A, m", 5), "row 1, column m"),
        (table(("b", "n"), ("A", 5), ("A, B", 5)), ("A, B, n", 5), "row 2, column n"),
        (table(("year", "n"), (2024, 5), (2025, 5)), ("2025, n", 5), "row 2, column n"),
        (table(("size", "n"), (1, 5), (2, 5), tool="query_metric"), ("2, n", 5), "row 2, column n"),
        (table(("size", "n"), (1, 5), (2, 5)), ("n", 5), None),
        (table(("b", "n"), ("A", 1)), ("rows in the result", 1), None),
        (table(("b", "n"), ("A", 5)), ("B, n", 5), None),
        (table(("b", "n"), ("A", True)), ("A, n", 1), None),
        (passages("From 2026-01-30, see AB-30.", "期限為30天"), ("d.md", 30), "passage 2"),
        (passages("Up to 1,250.", "A 12.5% fee."), ("d.md", 0.125), "passage 2"),
        (passages("30 days.", "30 items."), ("d.md", 30), None),
        (step(1, "calculate", {"expression": "2 + 3", "value": 5}), ("2 + 3", 5), "the calculation"),
    ],
)
def test_a_cell_is_named_only_when_its_value_and_label_single_it_out(events, fact, place):
    [found] = told(START, *events, stop("", (*fact, 1))).facts
    assert (found.cell and english.cell(found.cell)) == place


@pytest.mark.parametrize(
    ("events", "address", "cell"),
    [
        (table(("b", "n"), ("A", 5), ("A", 5)), (2, "n"), "cell-1-1-1"),
        (table(("n", "n"), (4, 5)), (1, "n"), "cell-1-0-1"),
        (table(("b", "n"), ("A", 5)), (2, "n"), None),
        (table(("b", "row_count"), ("A", 5)), (0, "row_count"), None),
        (step(1, "search_documents", {"documents": [{"passages": [{}, {}]}] * 2}), (3, "text"), "cell-1-1-0"),
        (step(1, "get_project_status", {"projects": [{"name": "P", "done": 5}] * 2}), (2, "done"), "cell-1-1-1"),
        (step(1, "describe_table", {"table": "t", "rows": 5}), (1, "rows"), "cell-1-0-0"),
        (step(1, "calculate", {"expression": "2 + 3", "value": 5}), (1, "value"), "cell-1-0-0"),
    ],
)
def test_a_fact_with_an_address_is_placed_by_it_alone(events, address, cell):
    fact = {"label": "A, n", "value": 5, "step": 1, "row": address[0], "column": address[1]}
    [found] = told(START, *events, ("run_stopped", {"facts": [fact]})).facts
    assert (found.cell and found.cell.id) == cell


def test_odd_events_are_named_and_the_rest_is_still_told():
    it = told(
        ("run_started", {"asker": 5, "question": "q"}),
        step(2, "calculate", {})[1],
        *step(1, "query_tables", {"columns": ["n"], "rows": "many"}),
        ("from_the_future", {}),
        stop("text", ("n", 5, 9)),
    )
    assert [line.split(" (")[0] for line in map(english.damage, it.damage)] == [
        "In event 1",
        "Event 2",
        "In event 4",
        "Event 5",
    ]
    assert (it.start, it.asked.question, it.stop.text, it.facts[0].cell) == (None, "q", "text", None)


CHARTS = ["", "bar", "line"]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5) | st.just(10**400),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["name", "text", "key"]), inner),
    max_leaves=6,
)


@settings(max_examples=200)
@given(st.data())
def test_any_value_in_any_place_is_survived(data):
    parts = [{"pieces": [{"text": "5", "step": 1, "row": 1, "column": "n", "value": 5}]}, {"show": 1}]
    shown = {"step": 1, "columns": ["b", "n"], "headers": ["b", "n"], "chart": data.draw(st.sampled_from(CHARTS))}
    shown |= {"rows": [["A", 5], ["B", 6]], "cells": [["A", "5"], ["B", "6"]]}
    events = [
        ["run_started", {"asker": ANN, "question": "q", "today": "2026-05-20", "only": ["desk"]}],
        *map(list, table(("b", "n"), ("A", 5), ("B", 6))),
        *map(list, step(2, "get_project_status", {"projects": [{"name": "P", "done": 1}]}, {"about": "A"}, [1])),
        list(stop("A 5 [1]; 1 done [2].", ("A, n", 5, 1), ("P, done", 1, 2), parts=parts, results=[shown])),
    ]
    for _ in range(4):
        holder, key = data.draw(st.sampled_from([it for event in events for it in _places(event[1])]))
        holder[key] = data.draw(JSON)
    it = told(*events)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys.stdout", out := StringIO())
        show_story(it, None, [], [], ZoneInfo("UTC"))
    assert "run run" in out.getvalue().encode().decode().replace("\n", "")
    context = {"words": english, "say": Voice("en", "asktrail.web.review"), "root": "./", "theme": "light"}
    context |= {"story": it, "stated": it.stated, "charts": charts, "chart_for": chart_for, "markdown": drawn}
    assert 'class="answer"' in RENDER._templates.get_template("review/answer.html").render(context)


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])
