"""A word that could change the answer is used, or the question is declined."""

import pytest

from tests.workspaces import ask, values, write

FILES = {
    "各果園採收量.csv": "日期,果園,合計採收量(公斤)\n2026-01-05,溪頭,10\n2026-01-05,山腳,30\n2026-02-05,溪頭,5\n",
    "takings by stall.csv": "Date,Stall,Amount,CrateDeposit\n"
    "2026-01-05,Quay,7,1\n2026-01-06,Mill,9,2\n2026-02-05,Quay,4,3\n",
}
PLANS = {
    "budget.csv": "Department,2024,2025\nBudget,10,20\nParks,30,40\n",
    "actuals.csv": "Year,Department,Spend\n2024,Budget,11\n2025,Budget,22\n2024,Parks,25\n2025,Parks,35\n",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(tmp_path_factory.mktemp("market"), FILES)


@pytest.mark.parametrize(("question", "figures"), [("各果園採收量排名", [30, 15]), ("takings by stall", [11, 9])])
def test_a_grouping_is_kept_though_the_file_is_named_for_it(folder, question, figures):
    assert values(ask(folder, question, thread=None)) == figures


@pytest.mark.parametrize("question", ["採收量排名", "takings ranking", "takings lowest first"])
def test_a_ranking_of_nothing_is_not_answered_with_a_total(folder, question):
    assert values(ask(folder, question, thread=None)) == []


def test_a_follow_up_may_take_the_groups_away(folder):
    assert values(ask(folder, "takings breakdown by stall, lowest first", "and overall?")) == [20]


def test_a_header_is_worded_with_its_words_apart(folder):
    found = ask(folder, "total crate deposit", thread=None)
    assert found["text"].startswith("Total crate deposit")
    assert "cratedeposit" in found["steps"][0]["arguments"]["metric"]


def test_a_budget_is_set_against_actuals_though_a_department_is_called_budget(tmp_path):
    assert {33, 30, 60, 70} <= set(values(ask(write(tmp_path, PLANS), "budget vs actuals by department")))
