"""The built-in planner on rules as small firms write them: in passing, as outlines and as bare tables."""

import pytest

from tests.workspaces import ask, write

GUIDE = """# Guide

## Study leave
We set no fixed limit on study leave.

## Flexi points
There is no salary cap for flexi points. You can hold up to 18 flexi points.
To be eligible for flexi points, you must have passed a review.

## Invoices
Send invoices in the same month as the work. Invoices are checked by the clerk 2 days after they arrive.

## Name plates
Name plates are ordered by the clerk. Name plates arrive 6 days later.

## Annual leave
Full-time staff get 5 weeks.

| Days in the week | Annual leave days |
|---|---|
| 2 | 10 |
| 3 | 15 |
| 5 | 25 |

## Parking
Parking includes but is not limited to the yard.

## Craft budget
You can spend your craft budget on tools (e.g. chisels) as you see fit.

## Sabbatical
It can be taken in one piece.

## Rehiring
Former staff may be rehired after a year.
"""
OUTLINE = """# 社團報帳

請依下列說明辦理。

- 收據格式
    - 統一編號：12345675
- 其餘事項請洽總務，謝謝。
- 場地押金
    - 活動結束後五日內繳回餘款
- 講師費
    - 應於開課七天前申請
"""
RETURNS = "# Returns\n\nCustomers may return goods within 21 days.\n"
REVIEW = "# Furniture review\n\nFurniture orders waited three weeks.\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    ledger = "invoice,parking,amount\nA1,Yes,40\nA2,No,55\n"
    files = {"guide.md": GUIDE, "報帳.md": OUTLINE, "returns.md": RETURNS, "review.md": REVIEW, "ledger.csv": ledger}
    return write(tmp_path_factory.mktemp("club"), files)


@pytest.mark.parametrize(
    ("question", "says", "omits"),
    [
        ("Is there a cap on study leave?", "no fixed limit", "18"),
        ("Is there a salary limit for flexi points?", "no salary cap", "may not answer"),
        ("Who is eligible for flexi points?", "passed a review", "may not answer"),
        ("What's the deadline for staff to submit invoices?", "same month", "may not answer"),
        ("How many vacation days do I get on a three-day week?", "15", "25"),
        ("Can someone who left be hired again?", "after a year", "may not answer"),
        ("Can I spend my craft budget on tools?", "(e.g. chisels) as you see fit", "may not answer"),
        ("收據的統編是幾號？", "12345675", "五日"),
        ("場地押金的餘款什麼時候要繳回？", "五日內", "七天"),
        ("講師費最晚要幾天前申請？", "七天前", "五日"),
    ],
)
def test_a_rule_is_found_by_the_kind_of_answer_that_it_gives(folder, question, says, omits):
    answer = ask(folder, question, thread=None)
    assert (answer["status"], says in answer["text"], omits in answer["text"]) == ("answered", True, False), answer


@pytest.mark.parametrize(
    ("question", "closest"),
    [
        ("What's the deadline for name plates?", "Name plates"),
        ("Do I have to come back to work after a sabbatical?", "one piece"),
        ("Is there a cap on parking?", "the yard"),
        ("How long do customers have to return furniture?", "21 days"),
    ],
)
def test_a_question_that_no_rule_settles_is_declined_with_the_closest_passage(folder, question, closest):
    answer = ask(folder, question, thread=None)
    assert (answer["status"], answer["facts"]) == ("unanswered", []), answer["text"]
    assert closest in answer["text"].partition("may not answer it")[2], answer["text"]


def test_a_limit_that_is_denied_for_one_thing_is_not_denied_for_another(tmp_path):
    write(tmp_path, {"guide.md": "# Guide\n\nThere is no salary cap for flexi points.\n"})
    assert ask(tmp_path, "How many flexi points can I hold?")["status"] == "unanswered"
