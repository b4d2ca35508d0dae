"""An answer's parts on the page."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.asktrail.review.sites import ANN, BOB, BOSS, BY_BRANCH, ask, get, links, record, step, stop, texts
from tests.fakes.model import call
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
    assert texts(page, ".formula") == ["Formula borrowing = count(*)"]
    assert 'FROM "loans"' in texts(page, ".sql pre")[0]


def test_any_label_is_text_and_equal_figures_lead_each_to_its_own_row(sites):
    workspace = sites.workspace()
    write(sites.folder, {"desk/loans.csv": as_csv([("day", "branch"), *(("2026-01-02", it) for it in LABELS)])})
    page = page_of(sites, workspace, ask(workspace, BY_BRANCH))
    shown, html = texts(page, ".shown td:first-child"), LexborHTMLParser(page.text)
    assert sorted(shown) == sorted(LABELS)
    assert [html.css_first(it).parent.css_first("td").text() for it in links(page, ".figure")] == shown


def test_a_chart_goes_to_those_who_may_see_the_run_even_an_auditor_without_its_source(sites):
    run_id = ask(sites.workspace(), BY_BRANCH)
    then, now = (
        sites.serve(sites.workspace(**it)) for it in ({}, {"sources": {"notes": {"type": "files", "path": "notes"}}})
    )
    assert f'<img src="../runs/{run_id}/1.svg?theme=light"' in get(f"{now}/runs/{run_id}").text
    drawn = [get(f"{url}/runs/{run_id}/1.svg", by) for url, by in ((now, BOSS), (then, ANN), (now, ANN), (then, BOB))]
    assert [(it.status_code, "Eastgate" in it.text) for it in drawn] == [(200, True)] * 2 + [(404, False)] * 2
    assert get(f"{then}/runs/{run_id}/2.svg").status_code == 404


def test_an_answer_that_is_only_a_gap_is_styled_as_one(sites):
    workspace = sites.workspace()
    [said] = texts(page_of(sites, workspace, ask(workspace, "What is the wage bill?")), ".answer .denied")
    assert "no permission" in said


@pytest.mark.parametrize("more", [{}, {"parts": [{"show": 1}], "results": [{"headers": ["b"], "cells": [[]]}]}])
def test_an_answer_with_no_parts_or_broken_ones_is_its_text_and_its_facts(sites, more):
    workspace = sites.workspace()
    looked = step(1, "query_tables", {"columns": ["b", "n"], "rows": [["A", 5]]})
    page = page_of(sites, workspace, record(workspace, ANN, "q", *looked, stop("**A**: 5 [1]", ("A, n", 5, 1), **more)))
    assert (texts(page, ".answer"), links(page, ".answer a")) == (["A: 5 [1]"], [])
    assert (links(page, ".facts a"), len(texts(page, "[role=alert]"))) == (["#cell-1-0-1"], int(bool(more)))


def test_an_explained_change_shows_fewer_columns_and_each_figure_leads_to_its_own_cell(sites):
    workspace = sites.workspace()
    page = page_of(sites, workspace, ask(workspace, "Why did borrowing rise in April?"))
    assert texts(page, ".shown th")[-1] == "share of change"
    assert links(page, ".shown .figure")[:4] == ["#cell-1-0-1", "#cell-1-0-2", "#cell-1-0-3", "#cell-1-0-6"]


def test_a_models_markdown_is_drawn_and_its_links_and_markup_stay_text(sites):
    workspace = sites.workspace()
    said = "**Most**: [x](http://a.example) ![y](z) <b>\n\n| a | n |\n|---|--:|\n| A | 5 |"
    refused = ("answer_checked", {"passed": False, "checks": {}, "draft": said})
    page = page_of(sites, workspace, record(workspace, ANN, "q", refused, stop(said)))
    assert texts(page, ".markdown strong, .markdown td") == ["Most", "A", "5"] * 2
    assert (texts(page, ".markdown :is(a, img, b)"), "style=" in page.text) == ([], False)


def test_a_scans_figures_lead_to_their_formulas(sites):
    workspace = sites.workspace()
    page = page_of(sites, workspace, ask(workspace, "Brief me"))
    assert "Formula borrowing = count(*)" in texts(page, ".formula")
