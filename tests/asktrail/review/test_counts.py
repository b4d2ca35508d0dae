"""Each count on the overview opens exactly the runs that it counts."""

import random
from datetime import UTC, datetime, timedelta
from urllib.parse import urljoin

import pytest

from tests.asktrail.review.sites import ANN, BOB, BOSS, ask, follow, get, links, record, texts
from tests.audit.trails import add_run, alter, at, step, stop
from tests.workspaces import run

DENIED = "permission_denied"
DELIVERIES = [
    {"via": "file", "to": "out/for@all.md"},
    {"via": "slack", "to": "C1", "public": True},
    {"via": "link", "to": BOB, "state": "opened"},
    {"via": "export", "to": BOSS.upper()},
    {"via": "email", "to": "cy@example.com", "state": "failed"},
]


def scatter(workspace, rng, count):
    for n in range(count):
        source, began = rng.choice(["desk", "notes"]), datetime.now(UTC) - timedelta(days=rng.randrange(2), seconds=9)
        steps = [step(reached=[source]), step("not_found", [source]), step(DENIED, **{source: DENIED})]
        start = {"asker": rng.choice([ANN, ANN.upper(), BOB, ""]), "planner": rng.choice(["model", "builtin"])}
        start |= rng.choice([{}, {"only": ["plans"]}])
        add_run(workspace.trail, f"{n:08}", *rng.choices(steps, k=rng.randrange(4)), time=began, **start)
        ending = stop(
            rng.choice(["answered", "partial"]),
            gaps=[{"source": "notes", "outcome": DENIED}] * rng.randrange(2),
            not_understood=rng.sample(["Zork", "zork mid", "坪效"], rng.randrange(3)),
            not_found=rng.sample(["zork", "blue  moon"], rng.randrange(2)),
        )
        later = [("delivered", {"state": "sent"} | it) for it in rng.sample(DELIVERIES, rng.randrange(3))]
        later += [("feedback", {"verdict": it}) for it in rng.sample(["up", "down"], rng.randrange(3))]
        with at(began + timedelta(seconds=rng.randrange(5))):
            workspace.trail.record_together(f"{n:08}", [ending, *later])


@pytest.mark.parametrize("email", [BOSS, ANN])
def test_every_count_is_a_link_to_as_many_runs(sites, email):
    workspace = sites.workspace()
    scatter(workspace, random.Random(3), 24)
    page = get(f"{sites.serve(workspace)}/overview", email)
    counts = [int(it.split()[0]) for it in texts(page, "a.behind")]
    counts += [int(it.split()[1]) for it in texts(page, ".days a title")]
    addresses = [*links(page, "a.behind"), *links(page, ".days a")]
    for address, count in set(zip(addresses, counts, strict=True)):
        listed = get(urljoin(page.url, address), email)
        assert len(texts(listed, ".lead")) == count, address
        assert [it.split()[0] for it in texts(listed, ".total")] == [str(count)] * bool(count)
    filters = ["feedback", "status", "slower_than", "planner", "left_out=yes", "left_out=no", "not_understood"]
    assert all(it in str(addresses) for it in filters + ["seen_by", "not_found="] * (email == BOSS))


def test_readers_are_people_and_channels_and_files_stand_apart(sites):
    workspace = sites.workspace()
    sent = [("delivered", {"state": "sent"} | it) for it in DELIVERIES]
    add_run(workspace.trail, "a", step(reached=["desk"]), stop(), *sent)
    page = get(f"{sites.serve(workspace)}/overview")
    assert texts(page, ".people summary") == ["desk 3 readers"]
    assert texts(page, ".people > ul li span") == [ANN, BOB, BOSS]
    assert texts(page, ".places li span") == ["C1", "out/for@all.md"]


def test_the_list_counts_beyond_its_page_and_says_when_it_stopped_counting(sites, monkeypatch):
    monkeypatch.setattr("asktrail.web.review.listing.COUNTED", 27)
    workspace = sites.workspace()
    for n in range(30):
        add_run(workspace.trail, f"{n:08}", stop())
    page = get(f"{sites.serve(workspace)}/runs")
    assert texts(page, ".total strong") == ["More than 27 runs"]
    second = follow(follow(page, ".total a"), "[rel=next]")
    assert (texts(second, ".total"), len(texts(second, ".lead"))) == (["30 runs"], 5)


def test_a_damaged_run_that_may_match_is_listed_and_counted_apart(sites):
    workspace = sites.workspace()
    for id in "ab":
        add_run(workspace.trail, id, stop())
    alter(workspace.database, "UPDATE events SET data = '{' WHERE seq = 2")
    listed = get(f"{sites.serve(workspace)}/runs?status=answered")
    assert texts(listed, ".total > *") == ["1 run", "Also listed, as a possible match: 1 damaged run."]


def test_the_words_not_understood_are_whole(sites):
    workspace = sites.workspace()
    ask(workspace, "tickets by branch")  # a word that is known, and fits no query
    for n in range(25):
        record(workspace, ANN, "q", stop(not_understood=[f"word{n}"]))
    terms = texts(get(f"{sites.serve(workspace)}/overview"), ".term")
    assert (len(terms), "tickets" in terms) == (26, True)
    assert "the 20 commonest of 26" in run("audit", "stats", "-w", sites.folder).stdout


def test_a_word_leaves_the_list_once_it_is_taught_and_returns_if_it_still_fails(sites):
    ask(sites.workspace(), "borrowing by outpost")
    taught = sites.workspace(glossary={"branch": ["outposts"], "zork": ["frob"]})
    url = sites.serve(taught)
    ask(taught, "borrowing by zork")
    page = get(f"{url}/overview")
    assert (texts(page, ".term"), texts(page, ".taught")) == (["zork"], ["Since taught, and left out: outpost."])
    assert "Since taught, and left out: outpost" in run("audit", "stats", "-w", sites.folder).stdout
