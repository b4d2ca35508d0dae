"""The built-in planner's answer to "why", and a model's."""

import json

import pytest

from asktrail.cli.options import DEMO, DEMO_TODAY
from tests.access.branches import BOSS, EAST, ROWS, ruled
from tests.agent.replies import answer
from tests.fakes.model import call
from tests.workspaces import as_csv, ask, gaps, outcomes, values, write

NOVEMBER = "Why did requests rise in November?"
EXPLAIN = call("explain_change", metric="request_count", period="2026-11")


def demo(question, asker=None):
    return ask(DEMO, question, asker=asker, today=DEMO_TODAY, thread=None)


def hires(folder, **notes):
    """Canoes halve in April."""
    boats = {month: ["Canoe"] * (100 if month == 4 else 200) + ["Punt", "Dinghy"] * 200 for month in (3, 4)}
    rows = [(f"2026-0{month}-{n % 30 + 1:02}", boat) for month in boats for n, boat in enumerate(boats[month])]
    files = {f"{name}.md": text for name, text in notes.items()}
    return write(folder, files | {"hires.csv": as_csv([("date", "boat"), *rows])})


@pytest.mark.parametrize("question", [NOVEMBER, "為什麼十一月的案件數增加？", "What drove the jump in requests?"])
def test_the_chain_goes_from_the_segment_to_a_document_and_its_project(question):
    found = demo(question)
    assert [it["tool"] for it in found["steps"]] == ["explain_change", "search_documents", "get_project_status"]
    assert found["status"] == "answered" and {290, 394, 104, 48, 127, 23, 96} <= set(values(found))
    assert all(it in found["text"] for it in ("Furniture", "76%", "two-person crews", "In Progress"))


def test_a_false_premise_is_corrected_first_and_not_explained():
    found = demo("Why did requests fall in November?")
    assert found["text"].startswith("It did not fall") and found["text"].count("did not fall") == 1
    assert len(found["steps"]) == 1 and "Furniture" not in found["text"]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Why were requests lower in October than in November?", "up"),
        ("Why were requests higher in November than in October?", "up"),
        ("Why did requests drop from October to November?", "down"),
    ],
)
def test_two_periods_are_read_in_order_of_time(question, expected):
    arguments = demo(question)["steps"][0]["arguments"]
    assert (arguments["compare"][:7], arguments["period"][:7], arguments["expected"]) == (
        "2026-10",
        "2026-11",
        expected,
    )


def test_an_even_change_blames_no_segment_and_quotes_the_memo_of_that_month():
    text = demo("Why did revenue rise in November?", "cfo@example.com")["text"]
    assert "spread evenly" in text and "of the whole change" not in text and "mid-month promotion" in text


def test_a_closed_figure_is_a_gap_and_a_closed_tracker_is_left_alone():
    assert gaps(demo("Why did revenue rise in November?")) == [("finance", "permission_denied")]
    found = demo(NOVEMBER, "guest@example.com")
    assert "two-person crews" in found["text"] and "LL-1" not in json.dumps(found)


@pytest.mark.parametrize(
    "question",
    [
        "Why do customers complain?",
        "Why did requests rise on rainy days?",
        "Why are there requests in Macau?",
        "Why did requests rise by market?",
        "Why does Hong Kong have more requests than Macau?",
        "Why does Hong Kong have the most requests?",
    ],
)
def test_a_why_that_is_not_about_a_change_over_time_is_declined(question):
    found = demo(question)
    assert (found["status"], found["facts"]) == ("unanswered", [])


@pytest.mark.parametrize(
    ("note", "is_quoted"),
    [
        ("# Log\n\nDate: 5 May 2026\n\n## Canoe\n\nHalf the fleet was away for repairs.", True),
        ("# Log\n\nEach canoe was away for repairs in April 2026.", True),
        ("# Log\n\nDate: 5 May 2025\n\n## Canoe\n\nHalf the fleet was away for repairs.", False),
        ("# Log\n\nDate: 5 May 2026\n\n## Canoe\n\nIn January half the fleet was away for repairs.", False),
        ("# Log\n\nEach canoe was away for repairs in April.", False),
        ("# Log\n\nDate: 5 May 2026\n\n## Punt\n\nIn April, hires were hit by repairs.", False),
    ],
)
def test_only_a_passage_on_that_time_and_that_segment_is_quoted(tmp_path, note, is_quoted):
    found = ask(hires(tmp_path, log=note), "Why did the number of hires fall in April?")
    assert "Boat Canoe accounts for 100%" in found["text"] and found["status"] == "answered"
    assert ("repairs" in found["text"], "can't give a cause" in found["text"]) == (is_quoted, not is_quoted)


@pytest.mark.parametrize(("heading", "is_quoted"), [("Lakeside", True), ("Boats", True), ("Weirside", False)])
@pytest.mark.parametrize("limit", ["at Lakeside", "excluding Weirside"])
def test_a_passage_on_what_the_question_left_out_is_not_quoted(tmp_path, limit, heading, is_quoted):
    note = f"# Log\n\nDate: 5 May 2026\n\n## {heading}\n\nIn April, Canoe hires were hit by repairs."
    header, *rows = (hires(tmp_path, log=note) / "hires.csv").read_text().splitlines()
    lines = [f"{header},jetty", *(f"{row},{jetty}" for row in rows for jetty in ("Lakeside", "Weirside"))]
    write(tmp_path, {"hires.csv": "\n".join(lines)})
    found = ask(tmp_path, f"Why did the number of hires {limit} fall in April?")
    assert "Boat Canoe accounts for 100%" in found["text"]
    assert ("repairs" in found["text"]) == is_quoted


@pytest.mark.parametrize(
    ("rule", "secret"),
    [
        ({"column_readers": {"card": [BOSS], "desk": [BOSS]}}, "Zanzibar"),
        ({"others": {"members": {"source": "desk", "readers": ["managers"]}}}, "Quixote"),
        ({"others": {"members": {"source": "desk", "column_readers": {"club": [BOSS]}}}}, "Quixote"),
        (
            {
                "others": {
                    "members": {"source": "desk", "row_readers": {"east": "club != 'Quixote'", "managers": "all"}}
                }
            },
            "Quixote",
        ),
        ({"row_readers": ROWS}, "Millbrook"),
    ],
)
def test_what_is_closed_is_never_a_dimension(tmp_path, rule, secret):
    """The rise lies wholly in the secret."""

    def loan(month, n, is_extra):
        is_in = {
            it: is_extra if it == secret and n >= 300 else n % size == 0
            for it, size in (("Zanzibar", 3), ("Quixote", 5), ("Millbrook", 7))
        }
        branch, desk = "Millbrook" if is_in["Millbrook"] else "Eastgate", "Zanzibar" if is_in["Zanzibar"] else "Front"
        return f"2026-0{month}-{n % 29 + 1:02}", branch, desk, f"c{n % 11 + 11 * is_in['Quixote']}", "Poetry", 1

    rows = [loan(month, n, n >= 300) for month in (3, 4) for n in range(300 if month == 3 else 600)]
    members = [(f"c{n}", "Quixote" if n > 10 else "Readers") for n in range(22)]
    files = {
        "desk/loans.csv": as_csv([("day", "branch", "desk", "card", "genre", "fine"), *rows]),
        "desk/members.csv": as_csv([("card", "club"), *members]),
    }
    folder = ruled(tmp_path, files, joins={"card": "members.card"}, **rule)
    seen, kept = (ask(folder, "Why did borrowing change in April?", asker=it, thread=None) for it in (BOSS, EAST))
    assert f"{secret} accounts for" in seen["text"] and outcomes(kept)[0] == "ok"
    column = {"Zanzibar": '\\"desk\\"', "Quixote": "club", "Millbrook": secret}[secret]
    assert secret not in json.dumps(kept) and column not in json.dumps(kept)


def test_a_model_cites_the_rows_and_is_told_which_stand_out(model):
    said = ("1.2", "{department} accounts for {share_of_change} of the change, and had the largest change: {change}.")
    model.script = [EXPLAIN, answer(("1.1", "Requests rose by {change} in November."), said, 1)]
    found = demo(NOVEMBER)
    assert model.observations()[0]["stands_out"] == ["1.2", "1.3"]
    assert found["status"] == "answered" and "Furniture accounts for 76%" in found["text"] and "†" not in found["text"]


@pytest.mark.parametrize(
    "false",
    [
        ("1.2", "Lighting accounts for {share_of_change} of the change."),
        ("1.1", "Furniture had {request_count} requests."),
        ("1.1", "Requests fell by {change}."),
        ("1.2", "{department} accounts for 91% of the change."),
        ("1.2", "{department} had {previous} requests in November."),
    ],
)
def test_a_false_reading_of_the_rows_is_sent_back(model, false):
    model.script = [EXPLAIN, answer(false), answer(false)]
    assert demo(NOVEMBER)["stop_reason"] == "check_failed"


def test_a_model_that_passes_over_a_false_premise_is_corrected_by_a_note(model):
    model.script = [
        call("explain_change", metric="request_count", period="2026-11", expected="down"),
        answer(("1.1", "There were {request_count} requests in November.")),
    ]
    assert "it did not fall" in demo("Why did requests fall in November?")["text"]
