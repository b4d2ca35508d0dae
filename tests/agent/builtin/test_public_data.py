"""Everyday questions on tables as public bodies publish them."""

import pytest

from tests.agent.builtin.test_exports import SPEND
from tests.workspaces import ask, values, write

FILES = {
    "spend": {"spend over 5.csv": SPEND},
    "cards": {
        "card transactions.csv": """TRANS_DT,AGENCY_NM,MERCHANT_NAME,TRANS_AMT
2026-01-05,Fire,Oak,7
2026-01-05,Fire,Oak,1
2026-01-09,Parks,Elm,20
2026-02-11,Fire,Ash,2
"""
    },
    "contracts": {
        "contracts.csv": "contractRef,supplierName,totalValue\nC1,Oak,10\nC2,Oak,20\nC3,Elm,90\n",
    },
    "salaries": {
        "city salaries.csv": "Name,Department,Annual Salary\nAnn Lee,Fire,70\nBo Wu,Fire,90\nCy Day,Law,80\n",
    },
    "staff": {
        "staff.csv": """EmpID,EmployeeName,Salary,TermReason,EmploymentStatus
1,Ann Lee,70,Still employed,Active
2,Bo Wu,90,Still employed,Active
3,Cy Day,80,Still employed,Active
4,Di Fox,60,Moved away,Terminated
5,Ed Roy,50,Moved away,Terminated
6,Flo Kay,40,Hours,Terminated
"""
    },
    "budget": {
        "budget_2025.csv": """FiscalYear,DeptName,AdoptedBudget,ActualExp
2024,Fire,10,9
2025,Fire,20,18
2024,Parks,30,33
2025,Parks,40,44
"""
    },
    "visitors": {
        "各景點遊客人次.csv": """年別,月份,景點,遊客人次
113,3,燈塔,10
113,3,古厝,500
114,3,燈塔,20
114,4,燈塔,40
114,4,古厝,300
"""
    },
    "grants": {
        "補助民間團體明細.csv": """核准日期,受補助單位,補助金額
2026-01-05,青山協會,100
2026-01-05,青山協會,200
2026-02-09,海風劇團,900
"""
    },
}


@pytest.mark.parametrize(
    ("table", "question", "name", "figure"),
    [
        ("spend", "What do we spend the most on?", "Rent", 410),
        ("spend", "Which area spends the most?", "Roads", 410),
        ("spend", "What is the average payment?", "", 110),
        ("cards", "Which agency spent the most?", "Parks", 20),
        ("cards", "top vendors by spend", "Elm", 20),
        ("cards", "how many purchases in January", "", 3),
        ("contracts", "Who is our biggest supplier?", "Elm", 90),
        ("salaries", "Who earns the most?", "Bo Wu", 90),
        ("salaries", "How many people work in Fire?", "", 2),
        ("staff", "Who is the highest paid?", "Bo Wu", 90),
        ("staff", "top reasons for leaving", "Moved away", 2),
        ("budget", "What is the Fire budget for 2025?", "", 20),
        ("visitors", "去年燈塔的遊客人次", "", 60),
        ("budget", "adopted budget before 2025", "", 40),
        ("visitors", "最熱門的景點", "古厝", 800),
        ("grants", "誰拿最多？", "海風劇團", 900),
    ],
)
def test_it_is_answered(tmp_path, table, question, name, figure):
    found = ask(write(tmp_path, FILES[table]), question)
    assert values(found)[:1] == [figure]
    assert found["text"].startswith(name)


@pytest.mark.parametrize(
    ("table", "question"),
    [
        ("grants", "有幾個團體獲得補助？"),
        ("visitors", "今年有幾個景點？"),
        ("cards", "Who is the biggest spender?"),
        ("cards", "total revenue"),
        ("budget", "adopted budget before April 2025"),
    ],
)
def test_it_is_not_answered_with_another_figure(tmp_path, table, question):
    assert values(ask(write(tmp_path, FILES[table]), question)) == []


def test_a_suggested_question_says_total_once(tmp_path):
    assert "What is the total value?" in ask(write(tmp_path, FILES["contracts"]), "how many gherkins")["text"]
