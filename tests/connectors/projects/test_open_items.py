"""A project tells the model what is left to do, and who has it."""

from agent.results import Call, Step
from agent.tools.observations import observed
from tests.connectors.sources.contract import called
from tests.workspaces import as_csv, write

HEADER = ("Issue key", "Summary", "Issue Type", "Status", "Parent key", "Assignee", "Due date")


def open_items(folder, issues):
    write(folder, {"jira.csv": as_csv([HEADER, ("G-1", "Rose Garden", "Epic", "In Progress", "", "", ""), *issues])})
    result = called(folder, "get_project_status", name="Rose Garden")
    [project] = observed(Step(1, 1, Call("get_project_status", {}), result)).result.as_json()["projects"]
    return project.get("open_items", [])


def test_open_items_are_the_children_that_are_neither_done_nor_cancelled(tmp_path):
    issues = [
        ("G-2", "Dig", "Task", "Done", "G-1", "Ann", ""),
        ("G-3", "Plant", "Task", "In Progress", "G-1", "Ben", "2026-07-01"),
        ("G-4", "Pave", "Task", "Won't Do", "G-1", "", ""),
        ("G-5", "Water", "Task", "To Do", "G-1", "", ""),
        ("G-6", "Buy a hose", "Sub-task", "To Do", "G-5", "", ""),
        ("G-7", "Mend the gate", "Task", "To Do", "", "", ""),
    ]
    assert open_items(tmp_path, issues) == [
        {"key": "G-3", "name": "Plant", "due": "2026-07-01", "status": "In Progress", "owner": "Ben"},
        {"key": "G-5", "name": "Water", "status": "To Do"},
    ]


def test_a_finished_project_has_none_and_a_long_list_is_cut(tmp_path):
    assert open_items(tmp_path / "done", [("G-2", "Dig", "Task", "Done", "G-1", "", "")]) == []
    many = [(f"G-{n}", f"Bed {n}", "Task", "To Do", "G-1", "", "") for n in range(2, 42)]
    assert len(open_items(tmp_path / "long", many)) == 15
