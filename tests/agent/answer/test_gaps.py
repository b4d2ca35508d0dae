"""Code says what could not be found or checked, and what a model's answer may have left out."""

import pytest

from tests.agent.replies import answer, metric, sql
from tests.fakes.model import call
from tests.workspaces import ask, gaps, write

BY_BRANCH = metric("borrowing", group_by=["branch"])
EASTGATE = ("1.1", "{branch} had {borrowing}.")


@pytest.mark.parametrize(
    "drafts",
    [
        [answer(EASTGATE, ("2", "There is no wage bill on record."))],
        [answer(EASTGATE, "Nobody is paid there, it is a myth.")],
        [answer(EASTGATE, unconfirmed=["the wage bill is a myth"])],
        [answer(("1.1", "{branch} had {borrowing}, but no wage bill exists, it is a myth.")), answer(EASTGATE)],
        ["Eastgate had 300 [1]. The wage bill is a myth."],
    ],
)
def test_only_code_speaks_of_a_denial(folder, model, drafts):
    model.script = [BY_BRANCH, metric("wage_bill"), *drafts]
    found = ask(folder, "What was borrowing by branch, and what is the wage bill?")
    assert (found["status"], gaps(found), model.script) == ("partial", [("payroll", "permission_denied")], [])
    assert found["text"].splitlines()[0] == "Eastgate had 300 [1]."
    assert "could not be checked: no permission. Ask #people" in found["text"]
    assert "myth" not in found["text"] and "on record" not in found["text"]


def test_a_closed_metric_is_a_denial_even_if_the_model_never_tries_it(folder, model):
    model.script = ["There is no such thing as a wage bill."]
    found = ask(folder, "What is the wage bill?")
    assert (found["status"], gaps(found)) == ("unanswered", [("payroll", "permission_denied")])
    assert "no such thing" not in found["text"]


@pytest.mark.parametrize(
    "draft", [answer(("1", "There is no bonus policy.")), answer(unconfirmed=["there is no bonus policy"])]
)
def test_a_search_that_found_other_things_does_not_show_that_there_is_none(folder, model, draft):
    write(folder, {"payroll/bonus.md": "# Bonus\n\nThe bonus is 5%.\n"})
    model.script = [call("search_documents", query="review"), draft]
    found = ask(folder, "What is the bonus policy?")
    assert (found["status"], gaps(found)) == ("unanswered", [("notes", "not_found"), ("payroll", "permission_denied")])
    assert "no bonus policy" not in found["text"]


def test_what_a_document_itself_denies_is_kept_beside_a_gap(folder, model):
    write(folder, {"notes/rules.md": "# Rules\n\nAtlases are not lent to visitors.\n"})
    text = "Atlases are not lent to visitors [1]."
    model.script = [call("search_documents", query="atlases"), metric("wage_bill"), text]
    assert ask(folder, "Are atlases lent, and what is the wage bill?")["text"].splitlines()[0] == text


def test_a_lookup_in_vain_is_no_gap_once_its_part_is_answered_elsewhere(folder, model):
    query = sql("SELECT avg(fine) AS fine FROM loans")
    model.script = [call("search_documents", query="zebra"), query, answer(("2.1", "The average fine is {fine}."))]
    found = ask(folder, "What is the average fine?")
    assert (found["steps"][0]["outcome"], found["status"], found["gaps"]) == ("not_found", "answered", [])


@pytest.mark.parametrize(
    ("question", "query", "left_out"),
    [
        ("Which branch has the most borrowing, and is anyone fixing it?", BY_BRANCH, "is anyone fixing it"),
        ("哪個分館的借閱量最高？它的改善專案進度如何？", BY_BRANCH, "它的改善專案進度如何"),
        ("Borrowing in 2025?", BY_BRANCH, "“2025”"),
        ("Borrowing in March 2026?", metric("borrowing", group_by="branch", period="2025-06"), "“March 2026”"),
        ("Poetry borrowing by branch?", BY_BRANCH, "“Poetry”"),
        ("Average borrowing by branch?", BY_BRANCH, "“Average”"),
    ],
)
def test_what_no_query_holds_is_told_and_makes_the_answer_partial(folder, model, question, query, left_out):
    model.script = [query, answer(("1.1", "{branch}: {borrowing}."))]
    found = ask(folder, question)
    assert (found["status"], found["usage"]["model_calls"]) == ("partial", 2)
    assert left_out in found["shortfalls"][0]


def test_an_assumption_explains_a_condition_that_was_left_out(folder, model):
    model.script = [BY_BRANCH, answer(EASTGATE, assumed=["Poetry stands for all genres here"])]
    assert ask(folder, "Poetry borrowing by branch?")["status"] == "answered"
