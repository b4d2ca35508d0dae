"""A doubt from loading reaches people with the way to settle it, and a model without."""

import json

import pytest

from tests.access.branches import BOSS, command
from tests.connectors.tables.sheets import load
from tests.fakes.model import call
from tests.workspaces import ask, library, write

DOUBT = "dates in day such as 03/04/2025 were read day first, but may be month first"
ADVICE = "set the source's `dates` to dmy or mdy"


@pytest.mark.parametrize(
    "text",
    [
        "day,n\n03/04/2025,1\n05/06/2025,2\n",
        "name,n\na,12%\nb,7\nc,9%\n",
        "name,n\na,3\nb,9\nc,20\nd,41\ne,waived\nf,6\n",
        "name,n\na,5M\nb,7M\n",
        "name,n\na,30\nb,41\nc,52\nTotal,125\n",
        "name,n\na,3\nb,4,5\nc,6\nd,8\n",
        "1,2\n3,4\n5,6\n",
        "名稱,數量\n東門分館借閱,3\n磨坊分館借閱,4\n".encode("cp950"),
    ],
)
def test_only_the_advice_speaks_of_settings(text):
    notes = load(text).warnings
    assert notes
    for note in notes:
        assert "set the" in note.advice() and "set the" not in note.finding()
        assert note.text == f"warning: {note.finding()}; {note.advice()}"


def test_people_get_the_advice_and_the_model_does_not(tmp_path, monkeypatch, model):
    write(library(tmp_path), {"desk/visits.csv": "day,people\n03/04/2025,1\n05/06/2025,2\n"})
    for _ in range(2):  # loaded, and then from the cache
        model.script = [call("query_tables", sql="FROM visits"), call("answer", parts=[{"show": 1}])]
        assert f"visits: {DOUBT}; {ADVICE}" in ask(tmp_path, "List the visits", thread=None)["text"]
        assert model.observations()[0]["warnings"] == [f"visits: {DOUBT}"]
    assert ADVICE not in json.dumps(model.bodies)
    [visits] = [it for it in command(monkeypatch, tmp_path, BOSS, "tables")[0] if it["name"] == "visits"]
    assert visits["notes"] == [f"warning: {DOUBT}; {ADVICE}"]
