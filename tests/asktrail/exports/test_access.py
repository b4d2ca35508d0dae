"""Who may have a recorded answer."""

import json
from itertools import product

import pytest

from asktrail.clearance import Withheld, cleared
from config.access import identify
from tests.asktrail.exports.files import ALL_LOANS, exported, exports_on_trail, lines, shown_by_model
from tests.asktrail.review.sites import ANN, BOB, BOSS, BY_BRANCH, ask

EAST, OTHER_EAST, MILL, NO_FINES, GUEST = (f"{it}@example.com" for it in ("east", "east2", "mill", "nofines", "guest"))
ROWS = {EAST: "branch = 'Eastgate'", OTHER_EAST: "branch = 'Eastgate'", MILL: "branch = 'Millbrook'"}
RULE = {
    "source": "desk",
    "row_readers": ROWS | {BOSS: "all", NO_FINES: "all"},
    "column_readers": {"fine": [BOSS, *ROWS]},
}


def refusal(workspace, run_id, email, **options):
    try:
        cleared(workspace, run_id, identify(workspace.settings, email), **options)
    except Withheld as withheld:
        return withheld.reason, *withheld.sources
    return None


def test_an_answer_opens_only_for_those_who_see_at_least_as_much_as_its_asker(sites):
    workspace = sites.workspace(tables={"loans": RULE})
    runs = {it: ask(workspace, BY_BRANCH, it) for it in (BOSS, EAST, MILL, NO_FINES)}
    readers = {BOSS: [BOSS], EAST: [BOSS, EAST, OTHER_EAST], MILL: [BOSS, MILL], NO_FINES: [BOSS, NO_FINES]}
    for (asker, run_id), reader in product(runs.items(), (BOSS, *ROWS, NO_FINES, GUEST)):
        assert refusal(workspace, run_id, reader) == (None if reader in readers[asker] else ("closed", "desk"))


def test_the_trail_names_no_column_that_is_hidden_from_the_asker(sites):
    workspace = sites.workspace(tables={"loans": RULE})
    start = workspace.trail.events(ask(workspace, BY_BRANCH, NO_FINES))[0]
    assert "fine" not in json.dumps(start.data["sights"])


def test_an_asker_loses_their_own_answer_with_their_access_and_keeps_it_through_other_changes(sites):
    run_id = ask(sites.workspace(), BY_BRANCH, EAST)
    assert refusal(sites.workspace(timezone="Asia/Taipei"), run_id, EAST) is None
    assert refusal(sites.workspace(tables={"loans": RULE}), run_id, EAST) == ("closed", "desk")


def test_a_models_answer_rests_on_every_source_that_it_was_shown(sites, model):
    workspace = sites.workspace()
    plain = ask(workspace, BY_BRANCH, BOSS, use_model=False)
    by_model = shown_by_model(workspace, model, "query_metric", BOSS, metric=["borrowing"], group_by=["branch"])
    assert [refusal(workspace, it, ANN) for it in (plain, by_model)] == [None, ("closed", "payroll")]


def test_a_channel_gets_only_public_sources_and_a_part_of_an_id_finds_nothing(sites):
    workspace = sites.workspace()
    run_id = ask(workspace, BY_BRANCH)
    assert refusal(workspace, run_id, ANN, in_channel=True) == ("closed", "desk")
    assert {refusal(workspace, it, ANN) for it in (run_id[:8], "", "none")} == {("missing",)}


def test_a_refused_export_is_on_the_trail(sites):
    workspace = sites.workspace()
    run_id = ask(workspace, "What is the wage bill?", BOSS)
    with pytest.raises(Withheld):
        exported(workspace, run_id, person=BOB)
    assert [(it.to, it.state, it.denied) for it in exports_on_trail(workspace, run_id)] == [(BOB, "failed", True)]


def test_a_query_is_run_again_with_the_exporters_own_rows(sites, model):
    workspace = sites.workspace(tables={"loans": RULE})
    run_id = shown_by_model(workspace, model, "query_metric", EAST, **ALL_LOANS)
    own, wider = (exported(workspace, run_id, person=it) for it in (EAST, BOSS))
    assert {row[1] for row in lines(own.content)[1:]} == {"Eastgate"} and own.rows == 300
    assert "only the rows of loans that you may read" in own.notes[0]
    assert wider.rows == 590 and "you may read more than the asker" in wider.notes[0]
