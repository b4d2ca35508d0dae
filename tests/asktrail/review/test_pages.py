"""What each person is shown, over plain HTTP."""

from datetime import UTC, datetime
from urllib.parse import urljoin

import pytest

from audit.integrity import upkeep
from audit.store.database import transaction
from tests.asktrail.review.sites import ANN, BOB, BOSS, BY_BRANCH, ask, get, links, record, step, stop, texts
from tests.fakes.model import call
from tests.postgres import scratch_database, server_url
from tests.workspaces import WORDS

QUESTIONS, PROJECT = ".lead a", WORDS["project"]


def alter(workspace, change):
    with transaction(workspace.database, write=True) as connection:
        connection.exec_driver_sql(f"UPDATE events SET {change}")


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_the_list_is_filtered_and_paged(sites, store):
    database = sites.enter_context(scratch_database(server_url())) if store == "postgres" else None
    workspace = sites.workspace(**{"database": database} if database else {})
    url = sites.serve(workspace)
    assert texts(get(f"{url}/runs"), ".empty h2") == ["No runs yet"]
    for n in range(30):
        record(workspace, ANN, f"問題 {n}", stop("text"))
    record(workspace, "", "unfinished")
    first = get(f"{url}/runs", params={"text": "問題"})
    second = get(urljoin(first.url, *links(first, "[rel=next]")))
    assert texts(first, QUESTIONS) + texts(second, QUESTIONS) == [f"問題 {n}" for n in reversed(range(30))]
    assert not links(second, "[rel=next]")
    for query in ("asker=nobody", "status=interrupted&since=2020-01-01&source="):
        assert texts(get(f"{url}/runs?{query}"), QUESTIONS) == ["unfinished"]
    for query in ("feedback=up", "text=%00%FF", "asker=%00@"):
        assert texts(get(f"{url}/runs?{query}"), ".empty h2") == ["No runs match"]
    assert get(f"{url}/runs/%00%FF").status_code == 404
    for query in ("status=lost", "since=soon", "source=nowhere", "before=zz", "asker=ann", "text=" + "x" * 3_000):
        refused = get(f"{url}/runs?{query}")
        assert (refused.status_code, len(texts(refused, "[role=alert]"))) == (400, 1)


def test_other_peoples_runs_change_nothing_that_a_person_is_shown(sites):
    workspace = sites.workspace()
    url, own = sites.serve(workspace), record(workspace, ANN, "mine", stop("text"), run_id="aaaa1111", thread="t")
    paths = ["runs", f"runs?asker={BOB}", "runs?asker=nobody", "runs?text=theirs", "runs?source=vault", "overview"]
    paths += ["runs?before=aaaa2222", "runs?before=aaaa", "chain", "schedules"]
    paths += ["runs?text=aaaa2222", "runs?id=aaaa", "runs?thread=t", "runs?not_understood=zork", f"runs?seen_by={BOB}"]
    paths += [f"runs/{it}" for it in (own, "aaaa", "aaaa2", "aaaa2222", "bbbb", "cccc")]

    def seen():
        return [(it.status_code, it.text) for path in paths for it in [get(f"{url}/{path}", ANN)]]

    before = seen()
    looked = step(1, "query_tables", {}, reached=["vault"])
    record(workspace, BOB, "theirs", *looked, stop("text", not_understood=["zork"]), run_id="aaaa2222", thread="t")
    record(workspace, "", "theirs", stop("text"), run_id="bbbb")
    record(workspace, BOB, "theirs", stop("text"), run_id="cccc")
    assert texts(get(f"{url}/runs"), QUESTIONS) == ["theirs"] * 3 + ["mine"]
    assert "zork" in get(f"{url}/overview").text
    alter(workspace, "data = '{' WHERE run_id = 'cccc'")
    assert seen() == before
    assert [status for status, _ in before[-6:]] == [200, 200, 404, 404, 404, 404]
    assert set(links(get(f"{url}/runs/cccc"), "[role=alert] a")) == {"../chain"}


@pytest.mark.parametrize(
    "now",
    [
        {"sources": {"desk": {"type": "files", "path": "desk", "readers": ["managers"]}}},
        {"sources": {"notes": {"type": "files", "path": "notes"}}},
        {"tables": {"loans": {"source": "desk", "row_readers": {ANN: "branch = 'Millbrook'"}}}},
    ],
)
def test_an_own_run_is_withheld_once_its_source_is_lost(sites, now):
    before = sites.workspace()
    run_id, then, url = ask(before, BY_BRANCH), sites.serve(before), sites.serve(sites.workspace(**now))
    page = get(f"{url}/runs/{run_id}", ANN)
    assert (texts(page, "h1"), "Eastgate" in page.text, "withheld" in page.text) == ([BY_BRANCH], False, True)
    found = [texts(get(f"{at}/runs?text=Eastgate", by), QUESTIONS) for at, by in ((then, ANN), (url, ANN), (url, BOSS))]
    assert found == [[BY_BRANCH], [], [BY_BRANCH]]


@pytest.mark.parametrize("is_of_older_release", [False, True])
@pytest.mark.parametrize("plans", [{}, {"plans": {"type": "files", "path": "plans", "readers": ["managers"]}}])
def test_names_that_a_declined_run_suggested_are_lost_with_their_source(sites, plans, is_of_older_release):
    before = sites.workspace()
    declined, answered = ask(before, "zork the frobs"), ask(before, BY_BRANCH)
    if is_of_older_release:
        alter(before, "data = json_remove(data, '$.readable') WHERE type = 'run_started'")
    kept = {name: {"type": "files", "path": name} for name in ("desk", "notes")}
    then, now = sites.serve(before), sites.serve(sites.workspace(sources=kept | plans))
    for url, email, is_shown in ((then, ANN, True), (now, ANN, False), (now, BOSS, True)):
        assert (PROJECT in get(f"{url}/runs/{declined}", email).text) == is_shown
        assert bool(texts(get(f"{url}/runs?text={PROJECT}", email), QUESTIONS)) == is_shown
    assert "Eastgate" in get(f"{now}/runs/{answered}", ANN).text


def test_a_models_words_are_lost_with_any_source_that_it_was_told_of(sites, model):
    model.script = [call("query_metric", metric="borrowing"), f"Borrowing is 590 [1].\nAsk about {PROJECT} next."]
    before = sites.workspace()
    run_id, then = ask(before, "What is the borrowing?"), sites.serve(before)
    now = sites.serve(sites.workspace(sources={"desk": {"type": "files", "path": "desk"}}))
    assert [PROJECT in get(f"{url}/runs/{run_id}", ANN).text for url in (then, now)] == [True, False]


def test_a_declined_run_outlives_a_change_that_takes_nothing_away(sites):
    run_id = ask(sites.workspace(), "zork the frobs")
    assert PROJECT in get(f"{sites.serve(sites.workspace(timezone='Asia/Taipei'))}/runs/{run_id}", ANN).text


def test_an_own_run_under_rules_that_have_not_changed_is_shown(sites):
    workspace = sites.workspace(tables={"loans": {"source": "desk", "row_readers": {ANN: "branch = 'Millbrook'"}}})
    assert texts(get(f"{sites.serve(workspace)}/runs/{ask(workspace, BY_BRANCH)}", ANN), "td.stated") == ["200"]


def test_the_overview_draws_what_was_recorded(sites):
    workspace = sites.workspace(prices={"m": {"input": 2, "output": 10}})
    url = sites.serve(workspace)
    assert texts(get(f"{url}/overview?period=last-month"), ".empty h2") == ["No runs in this period"]
    used = ("model_called", {"model": "m", "input_tokens": 500_000, "output_tokens": 25_000})
    record(workspace, ANN, "q", used, stop("text", not_understood=["zork"]))
    ask(workspace, BY_BRANCH)
    ask(workspace, "What is the wage bill?")
    page = get(f"{url}/overview?period=7")
    assert [it.split()[0] for it in texts(page, ".tile dd small")][1::2] == ["2", "Cost"]
    assert "Cost 1.25" in page.text
    assert [it.split(": ")[1] for it in texts(page, "rect title")] == ["2 answered", "1 unanswered"]
    assert texts(page, ".term") == ["zork"]
    [denied] = {it for it in links(page, ".counts a") if "permission_denied" in it}
    assert texts(get(urljoin(page.url, denied)), QUESTIONS) == ["What is the wage bill?"]


def test_a_damaged_run_is_shown_with_a_warning(sites):
    workspace = sites.workspace()
    looked = step(1, "query_tables", {"rows": [["\ud800", {"a": None}], []], "warnings": 5})
    page = get(f"{sites.serve(workspace)}/runs/{record(workspace, ANN, 'q', *looked)}")
    assert "can't be read: warnings" in texts(page, "[role=alert]")[0]
    assert texts(page, ".moment strong") == ["Interrupted"]


def test_a_run_that_cannot_be_read_is_listed_and_only_an_auditor_sees_the_rest_of_it(sites):
    workspace = sites.workspace()
    run_id = record(workspace, ANN, "bad", *step(1, "query_tables", {}, reached=["payroll"]), stop("the secret"))
    record(workspace, ANN, "good", stop("text"))
    record(workspace, ANN, "whose", stop("text"))
    alter(workspace, "data = '{' WHERE seq IN (3, 7)")
    url = sites.serve(workspace)
    assert texts(get(f"{url}/runs"), ".list .badge") == ["Damaged", "Answered", "Damaged"]
    assert texts(get(f"{url}/overview"), ".damaged")[0].startswith("2 damaged runs")
    assert texts(get(f"{url}/runs", ANN), QUESTIONS) == ["good", "bad"]
    assert ["the secret" in get(f"{url}/runs/{run_id}", email).text for email in (BOSS, ANN)] == [True, False]
    assert texts(get(f"{url}/runs?text=secret", ANN), QUESTIONS) == []


def test_a_pruned_period_says_so(sites):
    workspace = sites.workspace()
    record(workspace, ANN, "q", stop("text"))
    upkeep.prune(workspace.database, None, datetime.now(UTC))
    url = sites.serve(workspace)
    assert ["were pruned" in get(url + it).text for it in ("/overview", "/runs?since=7d", "/runs")] == [1, 1, 0]
