"""An answer's parts on the page."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from asktrail.web.review import charts
from audit.records import Shown
from tests.fakes.model import call
from tests.review.sites import ANN, BY_BRANCH, ask, get, links, record, step, stop, texts
from tests.workspaces import as_csv, write

LABELS = ["Booking.com", "{x}", "a|b", "**b**", "<b>", "Hall 5 [1]", "東門 2"]


def page_of(sites, workspace, run_id):
    return get(f"{sites.serve(workspace)}/runs/{run_id}")


def test_a_models_parts_lead_to_their_cells_and_its_reading_is_marked(sites, model):
    parts = [
        {"cite": "1.2", "text": "{branch} had {borrowing}."},
        {"cite": "1", "text": "There are {row_count} branches."},
        {"cite": "2.1"},
        {"text": "It may be seasonal."},
    ]
    model.script = [
        call("query_metric", metric="borrowing", group_by=["branch"]),
        call("search_documents", query="project for Eastgate"),
        call("answer", parts=parts, assumed=["all dates"], unconfirmed=["the cause"]),
    ]
    workspace = sites.workspace()
    page = page_of(sites, workspace, ask(workspace, BY_BRANCH))
    assert (texts(page, ".figure"), links(page, ".figure")) == (["200", "3"], ["#cell-1-1-1", "#step-1"])
    assert set(links(page, ".marker")) == {"#step-1", "#cell-2-0-0"}
    assert texts(page, ".timeline .stated") == ["200", "EastgateThe project for Eastgate is Quiet Shelf Renewal."]
    assert texts(page, ".reading") == ["It may be seasonal.†"]
    assert texts(page, ".basis") == ["[1] Borrowing by branch (all dates, 2025-01-02 to 2026-05-09)"]
    assert texts(page, ".remark")[-1] == "Assumed: all dates."
    assert texts(page, ".answer .warn") == ["I could not confirm: the cause"]


def test_a_step_keeps_its_meaning_formula_and_sql_after_the_settings_change(sites):
    run_id = ask(sites.workspace(), BY_BRANCH)
    page = page_of(sites, sites.workspace(metrics={"borrowing": {"table": "loans", "sql": "sum(fine)"}}), run_id)
    assert texts(page, ".meaning") == ["Borrowing by branch (all dates, 2025-01-02 to 2026-05-09)"]
    assert texts(page, ".formula") == ["borrowing = count(*)"]
    assert 'FROM "loans"' in texts(page, ".sql pre")[0]


def test_any_label_is_text_and_equal_figures_lead_each_to_its_own_row(sites):
    workspace = sites.workspace()
    write(sites.folder, {"desk/loans.csv": as_csv([("day", "branch"), *(("2026-01-02", it) for it in LABELS)])})
    page = page_of(sites, workspace, ask(workspace, BY_BRANCH))
    shown, html = texts(page, ".shown td:first-child"), LexborHTMLParser(page.text)
    assert sorted(shown) == sorted(LABELS)
    assert [html.css_first(it).parent.css_first("td").text() for it in links(page, ".figure")] == shown


@pytest.mark.parametrize(("question", "drawn"), [(BY_BRANCH, (3, 0)), ("Borrowing by month", (0, 1))])
def test_groups_get_bars_and_time_gets_a_line(sites, question, drawn):
    workspace = sites.workspace()
    page = page_of(sites, workspace, ask(workspace, question))
    assert (len(texts(page, ".shown rect")), len(texts(page, ".shown polyline"))) == drawn
    assert "style=" not in page.text


def test_charts_start_from_zero():
    shown = Shown(rows=[["a", 10], ["b", 30], ["c", -10]])
    assert charts.bars(shown) == [(25, 25), (25, 75), (0, 25)]
    assert charts.trend(shown) == charts.Trend("0.00,50.00 50.00,0.00 100.00,100.00", 75, 1)
    assert charts.bars(Shown(rows=[["a", 0]])) == [(0, 0)]


def test_an_answer_that_is_only_a_gap_is_styled_as_one(sites):
    workspace = sites.workspace()
    [said] = texts(page_of(sites, workspace, ask(workspace, "What is the wage bill?")), ".answer .warn")
    assert "no permission" in said


@pytest.mark.parametrize("more", [{}, {"parts": [{"show": 1}], "results": [{"headers": ["b"], "cells": [[]]}]}])
def test_an_answer_with_no_parts_or_broken_ones_is_its_text_and_its_facts(sites, more):
    workspace = sites.workspace()
    looked = step(1, "query_tables", {"columns": ["b", "n"], "rows": [["A", 5]]})
    page = page_of(sites, workspace, record(workspace, ANN, "q", *looked, stop("**A**: 5 [1]", ("A, n", 5, 1), **more)))
    assert (texts(page, ".answer"), links(page, ".answer a")) == (["**A**: 5 [1]"], [])
    assert (links(page, ".facts a"), len(texts(page, "[role=alert]"))) == (["#cell-1-0-1"], int(bool(more)))


def test_an_explained_change_shows_fewer_columns_and_each_figure_leads_to_its_own_cell(sites):
    workspace = sites.workspace()
    page = page_of(sites, workspace, ask(workspace, "Why did borrowing rise in April?"))
    assert texts(page, ".shown th")[-1] == "share of change"
    assert links(page, ".shown .figure")[:4] == ["#cell-1-0-1", "#cell-1-0-2", "#cell-1-0-3", "#cell-1-0-6"]
