"""A long table's repeated texts are stored as codes. Nothing that an asker sees may depend on that."""

import json

import pytest

from tests.access.branches import BOSS, EAST, command, ruled
from tests.workspaces import ask, values, write

ROWS = 60_000
TOWNS = ["alby", "Bree", "Crick", ""]
KEYS = ["aB3x", "Ab3X", "zQ7w"]


def loans(folder, count):
    """The totals are the same however many rows share them."""
    rows = "".join(f"{TOWNS[n % 4]},{KEYS[n % 3]},{ROWS // count}\n" for n in range(count))
    return write(folder, {"desk/loans.csv": "town,key_id,fine\n" + rows})


@pytest.fixture
def folder(tmp_path):
    return loans(tmp_path, ROWS)


def described(home):
    [manifest] = (it for it in home.glob("cache/*/tables/*.json") if "key_id" in it.read_text())
    return {column["name"]: column["coded"] for column in json.loads(manifest.read_text())["columns"]}


@pytest.mark.parametrize(
    "question", ["total fine by town", "total fine in BREE", "total fine by town except ALBY", "total fine by key_id"]
)
def test_answers_are_those_from_plain_text(folder, question, monkeypatch):
    homes = folder / ".coded", folder / ".plain"
    monkeypatch.setenv("ASKTRAIL_HOME", str(homes[0]))
    coded = ask(folder, question)
    monkeypatch.setenv("ASKTRAIL_HOME", str(homes[1]))
    plain = ask(loans(folder, 24), question)
    assert [[*described(home).values()] for home in homes] == [[True, False, False], [False] * 3]
    assert (coded["status"], coded["text"].lower()) == ("answered", plain["text"].lower())
    assert values(coded)


def test_free_sql_ignores_case_and_a_filtered_copy_keeps_no_other_text(folder, monkeypatch):
    ruled(
        folder,
        {"desk/loans.csv": (folder / "desk/loans.csv").read_text()},
        row_readers={"east": "town = 'BREE'", "managers": "all"},
    )
    monkeypatch.setenv("ASKTRAIL_HOME", str(home := folder / ".home"))
    sql = "SELECT town, count(*) FROM loans WHERE town IN ('bree', 'ALBY') GROUP BY 1 ORDER BY 1"
    assert command(monkeypatch, folder, BOSS, "sql", sql)[0]["rows"] == [["alby", ROWS // 4], ["Bree", ROWS // 4]]
    assert command(monkeypatch, folder, EAST, "sql", sql)[0]["rows"] == [["Bree", ROWS // 4]]
    files = [it.read_bytes() for it in home.glob("cache/*/tables/*.arrow")]
    assert sorted(b"Crick" in data for data in files if b"Bree" in data) == [False, True]
