"""Searching for a run, opening it by a short id, and moving between the list, the run and its conversation."""

import os
import shlex

import pytest

from tests.asktrail.review.sites import (
    ANN,
    BOB,
    BOSS,
    BY_BRANCH,
    ask,
    follow,
    get,
    links,
    pairs,
    record,
    step,
    stop,
    texts,
)
from tests.workspaces import WORDS, run

QUESTIONS = ".lead a"


def test_a_short_id_opens_its_run_among_those_that_the_viewer_may_see(sites):
    workspace = sites.workspace()
    record(workspace, ANN, "hers", stop("text"), run_id="abcdef1100")
    record(workspace, BOB, "his", stop("text"), run_id="abcdef2200")
    url = sites.serve(workspace)
    assert [texts(get(f"{url}/runs/{it}"), "h1") for it in ("abcdef11", "ABCDEF22", "abcdef11/")] == [
        ["hers"],
        ["his"],
        ["hers"],
    ]
    assert texts(get(f"{url}/runs/abcdef"), QUESTIONS) == texts(get(f"{url}/runs/"), QUESTIONS) == ["his", "hers"]
    assert (
        texts(get(f"{url}/runs/abcdef", ANN), "h1") == texts(get(f"{url}/runs?text=abcdef", ANN), QUESTIONS) == ["hers"]
    )
    assert [get(f"{url}/runs/{it}", ANN).status_code for it in ("abcdef22", "a", "%25%25%25%25", "%20%20%20%20")] == [
        404
    ] * 4


@pytest.mark.parametrize("query", ["text=Eastgate", "text=branch+300", "text=%22Old+Quay%22", "not_found=quay"])
def test_no_search_tells_what_a_withheld_answer_holds(sites, query):
    before = sites.workspace()
    ending = stop("Eastgate 300, Old Quay 90", not_found=["Quay"])
    run_id = record(before, ANN, BY_BRANCH, *step(1, "query_tables", {}), ending, readable=["desk"])
    then, now = sites.serve(before), sites.serve(sites.workspace(sources={"notes": {"type": "files", "path": "notes"}}))
    assert texts(get(f"{then}/runs?{query}", ANN), ".total") == texts(get(f"{now}/runs?{query}"), ".total") == ["1 run"]
    assert texts(get(f"{now}/runs?{query}", ANN), ".total, .lead") == []
    assert texts(get(f"{now}/runs?text=branch+{run_id[:8]}", ANN), QUESTIONS) == [BY_BRANCH]


def test_the_way_back_keeps_the_filters_and_only_an_auditor_is_offered_askers(sites):
    workspace = sites.workspace()
    for asker in (ANN, BOB):
        record(workspace, asker, f"from {asker}", stop("text"))
    url = sites.serve(workspace)
    listed = get(f"{url}/runs?asker={BOB}&text=from")
    assert texts(follow(follow(listed, QUESTIONS), ".crumbs a"), QUESTIONS) == [f"from {BOB}"]
    assert [f'<option value="{ANN}">' in listed.text, BOB in get(f"{url}/runs", ANN).text] == [True, False]


def test_a_follow_up_shows_its_conversation_and_a_reply_shows_what_was_asked_back(sites):
    workspace = sites.workspace()
    asked = stop("Which?", status="needs_input", asking="Which date?\n1. Lent\n2. Returned")
    first = record(workspace, ANN, "loans in May", *step(1, "ask_user", {}), asked, thread="T", readable=["desk"])
    record(workspace, BOB, "his own", stop("text"), thread="T")
    record(workspace, ANN, "elsewhere", stop("text"), thread="t")
    reply = record(workspace, ANN, "2", stop("text"), thread="T")
    ask(workspace, BY_BRANCH, thread="T")
    url, turns = sites.serve(workspace), ["loans in May", "2", BY_BRANCH]
    for email in (BOSS, ANN):
        page = get(f"{url}/runs/{reply}", email)
        assert texts(page, ".follows p") == ["Follows loans in May", "Which date? 1. Lent 2. Returned"]
        assert (links(page, ".follows a"), texts(page, ".turns li > :first-child")) == ([f"../runs/{first}"], turns)
        assert texts(follow(page, ".turns + p a", email), QUESTIONS) == turns[::-1]
    assert f"earlier in the thread: {first[:8]}  loans in May" in run("audit", "show", reply, "-w", sites.folder).stdout
    lost = sites.serve(sites.workspace(sources={"notes": {"type": "files", "path": "notes"}}))
    assert texts(get(f"{lost}/runs/{reply}", ANN), ".follows p") == ["Follows loans in May"]


def test_a_name_is_credited_to_the_step_that_found_it_and_not_to_a_near_miss(sites):
    workspace = sites.workspace()
    run_id = ask(workspace, f"How is the {WORDS['acronym']} launch going?")
    page = get(f"{sites.serve(workspace)}/runs/{run_id}")
    assert texts(page, ".step .badge") == ["Not found", "OK", "OK"]
    assert texts(page, ".origin") == [f"↖ “{WORDS['expansion']}” came from step 2"]


def test_the_command_that_replays_a_run_works_from_any_folder(sites, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ASKTRAIL_HOME", str(tmp_path_factory.mktemp("state of it")))
    workspace = sites.workspace()
    run_id = ask(workspace, BY_BRANCH)
    home, _, *words = shlex.split(pairs(get(f"{sites.serve(workspace)}/runs/{run_id}"))["Still true?"])
    monkeypatch.delenv("ASKTRAIL_HOME")
    done = run(*words, cwd=tmp_path_factory.mktemp("elsewhere"), env=os.environ | dict([home.split("=")]))
    assert "3 facts: 3 same." in done.stdout
