"""The built-in planner on tables as people keep them: two dates, monthly readings, a column for each month."""

import pytest

from tests.workspaces import ask, gaps, values, write

FILES = {
    "yard/jobs.csv": """Job,Yard,Status,Opened Date,Closed Date,Overtime Hours,縣市
J-1,North,Closed,2026-02-03,2026-03-04,5,台南市
J-2,North,Open,2026-02-10,,7,台南市
J-3,South,Closed,2026-03-12,2026-04-20,20,新竹市
""",
    "yard/crew.csv": "Month,Trade,Headcount\n2026-01,Welder,4\n2026-01,Rigger,6\n2026-02,Welder,5\n2026-02,Rigger,9\n",
    "yard/output.csv": "Yard,Jan 2026,Feb 2026,Mar 2026\nNorth,1,2,3\nSouth,40,50,60\n",
    "yard/shifts.csv": "Gang,Apr,Sep,Feb,Scrap Rate\nRed,1,2,3,4%\nBlue,5,6,7,9%\n",
    "yard/rules-2024.md": "# Yard Rules\n\nEffective 2024-01-01\n\n## Night welding\n\nNight welding is allowed.\n",
    "yard/rules-2026.md": "# Yard Rules\n\nEffective 2026-01-01\n\n## Welding masks\n\nMasks are worn for welding.\n",
    "yard/jira.csv": "Issue key,Summary,Issue Type,Status,Assignee\nY-1,Crane Refit,Epic,Done,foreman\n",
    "shut/debts.csv": "lender,owed\nBank,5\n",
    "asktrail.yaml": """
groups: {owners: [boss@example.com]}
sources:
  yard: {type: files, path: yard}
  shut: {type: files, path: shut, readers: [owners], description: Debts and interest}
tables: {jobs: {time: opened_date}}
metrics: {workload: {table: jobs, sql: "count(*)"}}
glossary: {depot: [倉庫]}
""",
}


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path, FILES)


@pytest.mark.parametrize(
    ("question", "figures", "words"),
    [
        ("Jobs by yard", [2, 1], "Workload by yard"),
        ("How many jobs were opened in March?", [1], "by opened date"),
        ("How many North yard jobs?", [2], "yard North"),
        ("How many jobs closed by month", [1, 1], "2026-03: 1\n2026-04: 1"),
        ("How many jobs are not closed?", [1], "2026-02-03 to 2026-03-12"),
        ("Total overtime for North", [12], "overtime hours"),
        ("台南的 workload", [2], "台南市"),
        ("Total headcount in February", [14], "Total headcount"),
        ("Total headcount by month", [10, 14], "Total headcount"),
        ("Total headcount in Q1", [14], "at a point in time"),
        ("Total output in February", [52], "amount in output"),
        ("Which yard generated the most?", [150, 6], "the figure meant is amount"),
        ("每個月平均 headcount 是多少？", [5, 7], "平均"),
        ("Is Crane Refit finished? >> who owns it?", [], "foreman"),
    ],
)
def test_answers(folder, question, figures, words):
    answer = ask(folder, *question.split(" >> "))
    assert (answer["status"], values(answer)) == ("answered", figures), answer["text"]
    assert words in answer["text"]


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("Which job generated the most?", "which figure “generated”"),
        ("Which job is the biggest?", "which figure “biggest”"),
        ("Crew in February", "which figure “crew”"),
        ("Average scrap rate in 2025", "a column for each period"),
        ("How many jobs were open in March?", "how things stand now"),
        ("Total scrap rate", "Several rows"),
        ("Workload by depot", "The glossary has “depot”"),
    ],
)
def test_declines_with_the_reason(folder, question, reason):
    answer = ask(folder, question)
    assert (answer["status"], answer["facts"]) == ("unanswered", []), answer["text"]
    assert reason in answer["text"]


def test_a_word_that_describes_a_closed_source_is_told_as_a_denial(folder):
    assert gaps(ask(folder, "total debt")) == [("shut", "permission_denied")]
    assert gaps(ask(folder, "total rainfall")) == []


def test_a_point_that_only_the_earlier_version_makes_is_not_settled(folder):
    answer = ask(folder, "Is night welding allowed?")
    assert answer["status"] == "partial"
    assert "later document" in answer["text"]
