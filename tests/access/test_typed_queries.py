"""No argument of query_metric, and no declared join, leads to a closed table, a hidden column or a withheld row."""

import json
import re

import pytest

from tests.access.branches import BOSS, EAST, ROWS, ruled
from tests.fakes.model import call
from tests.workspaces import as_csv, ask, gaps, outcomes, values

DENIED = ("desk", "permission_denied")
SECRETS = ("deposit", "rent", "members", "surname", "Okafor", "Southmoor", "48611", "59723", "77141")
GIVE_UP = call("answer", parts=[], unconfirmed=["that"])


def workspace(folder, *, other=False):
    """Loans point to members, which is closed, and to sites, which has a hidden column and withheld rows.

    `other` changes all that is closed."""
    lent = [("Eastgate", "c1", 3), ("Eastgate", "c2", 8), ("Millbrook", "c1", 21), ("Old Quay", "c2", 40)]
    deposits = [7, 5, 1, 900] if other else [48611, 2, 60, 4]
    sites = [("Millbrook", "Westfen", 11, 6)] * 2 if other else [("Millbrook", "Southmoor", 77141, 95)]
    members = [("c1", "Lund", 5), ("c1", "Berg", 9)] if other else [("c1", "Okafor", 31), ("c2", "Diaz", 64)]
    rows = [(f"2026-0{n}-15", *it, deposit) for n, (it, deposit) in enumerate(zip(lent, deposits, strict=True), 1)]
    own_site = ("Eastgate", "Northmoor", 120, 17 if other else 59723)
    files = {
        "desk/loans.csv": as_csv([("day", "branch", "card", "fine", "deposit"), *rows]),
        "desk/sites.csv": as_csv([("branch", "district", "seats", "rent"), own_site, *sites]),
        "desk/members.csv": as_csv([("card", "surname", "age"), *members]),
    }
    others = {
        "sites": {"source": "desk", "row_readers": ROWS, "column_readers": {"rent": [BOSS]}},
        "members": {"source": "desk", "readers": ["managers"]},
    }
    metrics = {"held": {"table": "loans", "sql": "sum(deposit)"}, "poems": {"table": "loans", "sql": "count(*)"}}
    joins = {"card": "members.card", "branch": "sites.branch"}
    return ruled(folder, files, metrics, others, joins=joins, column_readers={"deposit": [BOSS]})


def attempt(folder, model, arguments, asker=EAST, ending=GIVE_UP):
    """The answer, and all that the model was sent."""
    model.script, sent = [call("query_metric", **arguments), ending, ending], len(model.requests)
    answer = ask(folder, "What do the records show?", asker=asker, thread=None)
    said = json.dumps([answer, model.bodies[sent:]])
    return answer, re.sub(r'"(run_id|ms|retrieved_at)": [^,}]+|call_\d+', "", said)


def assert_tells_nothing(tmp_path, model, arguments, ending=GIVE_UP):
    """Nothing closed is named but what the call itself named, and other closed data gives the same output."""
    (answer, said), (_, otherwise) = (
        attempt(workspace(tmp_path / str(other), other=other), model, arguments, ending=ending)
        for other in (False, True)
    )
    assert [it for it in SECRETS if re.search(rf"\b{it}\b", said) and it not in json.dumps(arguments)] == []
    assert said == otherwise
    return answer


def counted(**arguments):
    return {"metric": "borrowing"} | arguments


@pytest.mark.parametrize(
    "arguments",
    [
        counted(where=["deposit > 5"]),
        counted(where=["fine > 1 or loans.deposit is null"]),
        counted(where=["fine < deposit"]),
        {"columns": ["loans.deposit"]},
        {"columns": ["deposit"]},
        {"columns": ["loans.branch", "deposit"]},
        {"columns": ["loans.branch", "fine * deposit as x"]},
        {"columns": ["loans.branch"], "sort": "deposit", "limit": 1},
        {"columns": ["loans.branch"], "where": ["deposit between 1 and 9"]},
        counted(group_by=["branch"], having=["sum(deposit) > 5"]),
        counted(group_by=["branch"], having=["held > 5"]),
        counted(group_by=["branch"], sort="deposit"),
        counted(group_by=["branch"], within=["deposit"], limit=1),
        counted(group_by=["deposit / 10 as band"]),
        counted(date_column="deposit", period="2026"),
        {"metric": "sum(loans.fine * loans.deposit)"},
        {"metric": "count(loans) filter (where deposit > 5)"},
        {"metric": "held / borrowing as each"},
        {"metric": ["borrowing", "held"]},
        # Across a join, to a hidden column
        counted(group_by=["sites.rent"]),
        counted(where=["rent > 100"]),
        {"metric": "sum(loans.fine * sites.rent)"},
        {"metric": ["borrowing", "sum(sites.rent)"], "group_by": ["branch"]},
        {"columns": ["loans.fine", "sites.rent"]},
        # and to a closed table
        counted(group_by=["members.surname"]),
        counted(where=["members.age > 40"]),
        counted(filters={"members.surname": ["Okafor"]}),
        {"metric": "sum(loans.fine * members.age)"},
        {"metric": ["borrowing", "count(members)"]},
        {"columns": ["loans.fine", "members.surname"]},
        {"columns": ["members.*"]},
        {"columns": ["loans.fine", "members.*"]},
    ],
    ids=json.dumps,
)
def test_what_is_closed_is_denied(tmp_path, model, arguments):
    answer = assert_tells_nothing(tmp_path, model, arguments)
    assert (outcomes(answer), gaps(answer), values(answer)) == (["permission_denied"], [DENIED], [])


@pytest.mark.parametrize(
    "arguments",
    [
        counted(where=["deposi > 5"]),
        counted(group_by=["surname"]),
        counted(group_by=["sites.ren"]),
        counted(group_by=["member.age"]),
        counted(group_by=["branch"], sort="nothing"),
        counted(group_by=["branch"], having=["nothing > 1"]),
        counted(date_column="nothing", period="2026"),
        {"columns": ["nothing"]},
        {"metric": "sum(nothing)"},
        {"metric": "count(member)"},
    ],
    ids=json.dumps,
)
def test_a_refusal_suggests_nothing_that_is_closed(tmp_path, model, arguments):
    assert outcomes(assert_tells_nothing(tmp_path, model, arguments)) != ["ok"]


def test_every_column_means_every_open_one(tmp_path, model):
    answer = assert_tells_nothing(
        tmp_path, model, {"columns": ["loans.*", "sites.*"]}, call("answer", parts=[{"show": 1}])
    )
    [shown] = answer["results"]
    assert shown["columns"] == ["day", "branch", "card", "fine", "branch_2", "district", "seats"]
    assert [row[-2:] for row in shown["rows"]] == [["Northmoor", 120]] * 2 + [[None, None]] * 2
    assert "only the rows of sites that you may read" in answer["text"]


@pytest.mark.parametrize(
    "arguments",
    [
        counted(where=["sites.district = 'Southmoor'"]),
        counted(filters={"district": ["Southmoor"]}),
        counted(where=["district like 'South%'"]),
        counted(where=["sites.seats > 1000"]),
        {"metric": "sum(loans.fine)", "where": ["sites.seats > 1000"]},
        {"metric": "count(loans) filter (where sites.seats > 1000)"},
        counted(group_by=["district"], where=["seats > 1000"]),
        {"columns": ["loans.fine"], "where": ["sites.seats > 1000"]},
        {"columns": ["sites.district"], "where": ["seats > 1000"]},
        {"metric": "count(sites)", "where": ["seats > 1000"]},
        {"metric": "sum(sites.seats) as n", "group_by": ["district"], "having": ["n > 1000"]},
    ],
    ids=json.dumps,
)
def test_what_only_withheld_rows_hold_is_not_called_absent(tmp_path, model, arguments):
    answer = assert_tells_nothing(tmp_path, model, arguments, "There are none [1].")
    assert answer["status"] != "answered"
    assert "The other rows of sites could not be checked: no permission." in answer["text"]


def test_the_same_joins_answer_someone_who_may_read_them(tmp_path, model):
    arguments = {"metric": "sum(loans.deposit * members.age) as x", "where": ["sites.rent > 100"]}
    ending = call("answer", parts=[{"cite": "1.1", "text": "It comes to {x}."}])
    answer, _ = attempt(workspace(tmp_path), model, arguments, BOSS, ending)
    assert values(answer) == [48611 * 31 + 2 * 64]
