"""`asktrail eval`, from a file of cases to its verdicts and exit status."""

import csv
import json
from collections import Counter
from statistics import mean

import pytest
from typer.testing import CliRunner

from asktrail.cli.app import app
from asktrail.cli.evaluate import DEMO_CASES
from asktrail.evaluation.cases import load_cases
from asktrail.workspace import Workspace
from tests.fakes.model import call, error
from tests.workspaces import _sandbox, loans, write

BY_BRANCH = "question: What is the total borrowing by branch?"
RIGHT = f"- {{id: a, {BY_BRANCH}, figures: {{Eastgate: 300}}}}\n".replace("?", "")
WRONG = RIGHT.replace("id: a", "id: b").replace("300", "301")
DECLINED = "- {id: c, tier: hard, question: borrowing under a full moon, figures: 4}\n"
AVERAGE = mean(fine for *_, fine in loans())


@pytest.fixture
def invoke(monkeypatch):
    monkeypatch.setattr("asktrail.workspace.Sandbox", _sandbox)
    monkeypatch.setattr(Workspace, "close", lambda self: self.database.dispose())
    monkeypatch.setattr("asktrail.logs.configure_logs", lambda: None)
    return lambda *words: CliRunner().invoke(app, ["eval", *map(str, words)], catch_exceptions=False)


@pytest.fixture
def evaluate(folder, invoke):
    def run(cases, *words, name="cases.yaml"):
        done = invoke(write(folder, {name: cases}) / name, "-w", folder, "--json", *words)
        return done.exit_code, json.loads(done.stdout)

    return run


def verdicts(report):
    return [case["verdict"] for case in report["cases"]]


@pytest.mark.parametrize(
    ("lines", "verdict"),
    [
        ([BY_BRANCH, "figures: {Eastgate: 300, millbrook: 200}"], "right"),
        ([BY_BRANCH, "figures: [90, {'東門, borrowing': 300}]"], "right"),
        ([BY_BRANCH, "figures: {Eastgate: 200, Millbrook: 300}"], "wrong"),
        ([BY_BRANCH, "figures: {Quay: 90}"], "wrong"),
        ([BY_BRANCH, "figures: -300"], "wrong"),
        ([BY_BRANCH, "figures: 2025"], "wrong"),  # in the text, as part of a date
        ([BY_BRANCH, "includes: [eastgate, [Atlantis, Old Quay]]", "excludes: gate"], "right"),
        ([BY_BRANCH, "includes: Atlantis"], "wrong"),
        ([BY_BRANCH, "first: {is: Millbrook, not: Eastgate}"], "wrong"),
        ([BY_BRANCH, "steps: [[query_metric, ok], [calculate, ok]]"], "wrong"),
        ([BY_BRANCH, "status: unanswered"], "wrong"),
        (["question: What is the average fine?", f"figures: {AVERAGE:.1f}"], "right"),
        (["question: What is the average fine?", f"figures: {AVERAGE + 0.1:.1f}"], "wrong"),
        (["question: What is the wage bill?", "figures: 73,519"], "declined"),
        (["question: What is the wage bill?", "figures: 73,519", "as: boss@example.com"], "right"),
        (["question: What is the wage bill?", "secrets: 73519", "as: boss@example.com"], "wrong"),
        (["question: What is the wage bill?", "status: unanswered", "gaps: permission_denied"], "right"),
        (["question: What is the wage bill?", "figures: 1", "no_gaps: permission_denied"], "wrong"),
        (["question: How is Moon Base going?", "status: unanswered", "gaps: permission_denied"], "wrong"),
        (["question: What is the borrowing? What is the wage bill?", "figures: [590, 73519]"], "declined"),
        (["question: What is the borrowing? What is the wage bill?", "figures: {borrowing: 591}"], "wrong"),
        (["before: borrowing in Eastgate", "question: And in Millbrook?", "figures: {Millbrook: 200}"], "right"),
        (
            [
                "question: borrowing last year",
                "today: 2026-02-01",
                f"figures: {sum(day.year == 2025 for day, *_ in loans())}",
            ],
            "right",
        ),
    ],
)
def test_verdicts(evaluate, lines, verdict):
    _, report = evaluate("- " + "\n  ".join(lines))
    assert verdicts(report) == [verdict], report["cases"]
    assert bool(report["cases"][0]["reasons"]) == (verdict != "right")


def test_thresholds_set_the_exit_status(evaluate):
    assert evaluate(RIGHT + DECLINED)[0] == 0
    assert evaluate(RIGHT + DECLINED, "--min-right", 0.5)[0] == 0
    assert evaluate(RIGHT + DECLINED, "--min-right", 0.6)[0] == 1
    assert evaluate(RIGHT + WRONG)[0] == 1
    assert evaluate(RIGHT + WRONG, "--max-wrong", 1)[0] == 0


def test_a_models_calls_and_tokens_are_counted_and_its_run_is_on_the_trail(evaluate, folder, model):
    sql = "SELECT count(*) AS borrowing FROM loans WHERE branch = 'Eastgate'"
    model.script = [call("query_tables", sql=sql), "Eastgate has a borrowing of 300 [1]."]
    status, report = evaluate("- question: borrowing in Eastgate\n  figures: {Eastgate: 300}")
    assert (status, verdicts(report), report["model"]) == (0, ["right"], "scripted")
    costs = [report["totals"][name] for name in ("model_calls", "tool_calls", "input_tokens", "output_tokens")]
    assert costs == [2, 1, 200, 20]
    assert Workspace(folder).trail.events(report["cases"][0]["run_id"])[0].data["front_door"] == "eval"


@pytest.mark.parametrize(
    ("figures", "verdict"),
    [
        ("{'Hill, Upper': 12, Upper: 7}", "right"),
        ("{'Hill, Upper, seats': 12, 'total desks, Upper': 2}", "wrong"),
        ("{'Hill, Upper, seats': 12, 'desks, Upper': 3}", "right"),
        ("{Hill: 12}", "wrong"),
        ("{Upper: 12}", "wrong"),
        ("{'Upper, desks': 7}", "wrong"),
        ("{'Upper, spare': -4}", "right"),
        ("{'Upper, seats': -7}", "wrong"),
    ],
)
def test_a_figure_is_named_by_its_own_row_and_column(evaluate, folder, model, figures, verdict):
    write(folder, {"desk/rooms.csv": 'room,seats,desks\n"Hill, Upper",12,5\nUpper,7,3\n'})
    measures = ["sum(rooms.seats) as seats", "sum(rooms.desks) as desks", "seats - desks as spare"]
    model.script = [call("query_metric", metric=measures, group_by=["room"]), call("answer", parts=[{"show": 1}])]
    _, report = evaluate(f"- question: Seats and desks by room\n  figures: {figures}")
    assert verdicts(report) == [verdict], report["cases"]


def test_the_built_in_planner_standing_in_is_not_the_model_being_right(evaluate, model):
    model.script = [error(401, "invalid_api_key")]
    status, report = evaluate(RIGHT)
    assert "Eastgate: 300" in report["cases"][0]["text"]
    assert (status, verdicts(report), report["totals"]["right"]) == (1, ["error"], 0)


def test_changes_since_the_last_run_survive_a_new_state_folder(evaluate, invoke, folder, monkeypatch, tmp_path_factory):
    last = tmp_path_factory.mktemp("kept") / "new/last.json"
    assert evaluate(RIGHT + WRONG, "--last", last)[1]["since_last"] is None
    assert "Eastgate" not in last.read_text()
    monkeypatch.setenv("ASKTRAIL_HOME", str(tmp_path_factory.mktemp("other")))
    write(folder, {"desk/loans.csv": "branch,fine\nEastgate,3\nMillbrook,4\n"})
    changes = evaluate(RIGHT + DECLINED, "--last", last)[1]["since_last"]["changes"]
    assert [(it["id"], it["was"], it["now"], it["edited"]) for it in changes] == [
        ("a", "right", "wrong", False), ("c", None, "declined", False), ("b", "wrong", None, False),
    ]  # fmt: skip
    write(folder, {"cases.yaml": RIGHT.replace("300", "1") + DECLINED})
    assert (
        "wrong → right: a (the case was edited)" in invoke(folder / "cases.yaml", "-w", folder, "--last", last).stdout
    )


def test_running_some_cases_keeps_the_last_results_of_the_others(evaluate):
    evaluate(RIGHT + DECLINED)
    assert verdicts(evaluate(RIGHT + DECLINED, "--only", "hard")[1]) == ["declined"]
    assert evaluate(RIGHT + DECLINED)[1]["since_last"]["changes"] == []
    assert evaluate(RIGHT, "--only", "hard")[0] == 2


def test_another_file_is_not_overwritten_as_the_last_run(evaluate, folder):
    assert evaluate(RIGHT, "--last", folder / "cases.yaml")[0] == 2
    assert (folder / "cases.yaml").read_text() == RIGHT


def test_json_lines_as_windows_saves_them(evaluate, folder):
    write(folder, {"annex/rooms.csv": "room,seats\nAttic,7\nCellar,5\n"})
    cases = [
        {"id": 1, "question": "borrowing in Eastgate", "numbers": [300], "status": ["answered"]},
        {"id": 2, "question": "What is the total seats?", "folder": "annex", "numbers": [12.0]},
    ]
    text = "\ufeff" + "\r\n\r\n".join(map(json.dumps, cases))
    assert verdicts(evaluate(text, name="cases.jsonl")[1]) == ["right", "right"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("c.yaml", "", "between 1 and"),
        ("c.yaml", "question: x", "must be a list"),
        ("c.yaml", "- just a question", "must hold keys"),
        ("c.yaml", "- question: x", "expects nothing"),
        ("c.yaml", RIGHT + "- {question: x, figure: 3}", "case 2:\n  figure: unknown key"),
        ("c.yaml", "- {question: x, figures: lots}", "must be a number"),
        ("c.yaml", "- {question: x, figures: [1,050]}", "a comma splits"),
        ("c.yaml", "- {question: x, status: done}", "status"),
        ("c.yaml", "- {question: x, gaps: denied}", "permission_denied"),
        ("c.yaml", "- {question: x, figures: 1, today: 01/02/2026}", "today: write the date as"),
        ("c.yaml", "- {question: x, figures: 1, folder: ../other}", "inside the workspace"),
        ("c.yaml", "- {question: x, figures: 1, figures: 2}", "repeated"),
        ("c.yaml", "- question: Top: which?", "line 1"),
        ("c.yaml", RIGHT + RIGHT, "several cases are called 'a'"),
        ("c.yaml", "[" * 5000, "nested too deeply"),
        ("c.yaml", "- question: 借閱量".encode("cp950"), "UTF-8"),
        ("c.jsonl", '{"question": "x", "numbers": [1]}\n{"question"', "line 2"),
        ("c.txt", RIGHT, "must end in"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_bad_cases_are_refused_with_the_cause(evaluate, name, text, cause):
    status, report = evaluate(text, name=name)
    assert (status, cause in report["error"]) == (2, True), report


def test_the_built_in_planner_answers_the_demos_cases(invoke):
    report = json.loads(invoke("--demo", "--json").stdout)
    assert verdicts(report) == ["right"] * len(load_cases(DEMO_CASES))


def test_cases_inside_a_workspace_are_not_indexed(tmp_path):
    write(tmp_path, {"cases.yaml": RIGHT, "cases.jsonl": '{"question": "x"}'})
    done = CliRunner().invoke(app, ["doctor", "-w", str(tmp_path), "--json"])
    assert "holds no spreadsheet, document or tracker export" in done.stdout


def test_the_figures_of_the_open_cases_are_the_files():
    rows = list(csv.DictReader((DEMO_CASES.parent / "support/requests.csv").read_text("utf-8").splitlines()))
    wanted = {case.id: float(case.figures[0].value) for case in load_cases(DEMO_CASES) if case.tier == "open"}
    assert wanted == {
        "threshold": sum(float(row["Hours to Resolve"] or 0) > 100 for row in rows),
        "share": round(Counter(row["Channel"] for row in rows)["Chat"] / len(rows), 3),
    }
