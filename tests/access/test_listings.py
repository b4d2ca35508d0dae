"""A list of tables or documents holds those that the asker may read, and names no other."""

import json

from tests.access.branches import BOSS, EAST, GUEST, ROWS, ruled
from tests.fakes.model import call
from tests.workspaces import ask, gaps

SHOW = call("answer", parts=[{"show": 1}])


def listed(folder, model, tool, asker):
    """The rows, the gaps, and all that the asker and the model were told."""
    model.script, sent = [call(tool), SHOW], len(model.requests)
    answer = ask(folder, "What is there?", asker=asker, thread=None)
    return answer["results"][0]["rows"], gaps(answer), json.dumps([answer, model.bodies[sent:]])


def test_tables_are_listed_with_the_askers_own_row_counts(tmp_path, model):
    ruled(tmp_path, row_readers=ROWS)
    others = [["shelves", 2], ["work_items", 4]]
    assert sorted(listed(tmp_path, model, "describe_table", BOSS)[0]) == sorted([["loans", 590], ["wages", 1], *others])
    rows, _, said = listed(tmp_path, model, "describe_table", EAST)
    assert (sorted(rows), "wages" in said) == ([["loans", 300], *others], False)
    rows, found, said = listed(tmp_path, model, "describe_table", GUEST)
    assert (sorted(rows), "loans" in said, ("desk", "permission_denied") in found) == (others, False, True)


def test_documents_of_a_closed_source_are_not_listed(tmp_path, model):
    ruled(tmp_path, {"payroll/layoffs.md": "# Redundancies\n\nEffective 1 March 2026\n\nTen posts go.\n"})
    open_ones = [["Review", "notes/review.md", None], ["Terms", "notes/terms.md", None]]
    closed = ["Redundancies", "payroll/layoffs.md", "2026-03-01"]
    assert listed(tmp_path, model, "read_document", BOSS)[:2] == ([*open_ones, closed], [])
    rows, _, said = listed(tmp_path, model, "read_document", EAST)
    assert rows == open_ones
    assert "layoffs" not in said and "Redundancies" not in said
