"""Asking over HTTP: what is shown to whom, and what is offered."""

import pytest

from audit.trail.records import Delivery, Feedback, Started
from tests.asktrail.review.sites import ANN, BOB, BOSS, BY_BRANCH, ask, stop, texts
from tests.asktrail.web.asking import MARKUP, attributes, path_of, run_ids, site_in
from tests.fakes.model import FakeModel, call
from tests.workspaces import WORDS, write

WAGES = "What is the wage bill?"


@pytest.fixture
def site(tmp_path):
    with site_in(tmp_path) as it:
        yield it


@pytest.fixture
def model(site):
    with FakeModel() as fake:
        site.rewrite(model={"name": "scripted", "base_url": f"{fake.url}/v1"})
        yield fake


def offered(site, email, page):
    return attributes(site.get(email, f"{page}?part=suggestions"), "button", "value")


def test_suggestions_come_from_what_the_asker_may_read_and_each_is_answered(site):
    assert any("wage" in it for it in offered(site, BOSS, "/ask"))
    suggested = offered(site, ANN, "/ask")
    assert len(suggested) >= 3
    assert not any("wage" in it for it in suggested)
    for question in suggested:
        assert texts(site.ask(ANN, question), ".byline .badge") == []


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Borrowing in Eastgate last month", ["Break that down by genre", "Show it by week", "Why did it change?"]),
        ("上個月東門的借閱量是多少？", ["依 genre 細分", "每週的趨勢呢？", "為什麼會有變化？"]),
        (f"What is the status of {WORDS['project']}?", []),
    ],
)
def test_each_follow_up_keeps_the_rows_and_dates_and_is_answered(site, question, expected):
    assert offered(site, ANN, path_of(site.ask(ANN, question))) == expected
    for follow_up in expected:
        page = site.ask(ANN, question, follow_up)
        reading = texts(page, ".exchange:last-child .basis dd")[0]
        assert "2026-04-01" in reading
        assert "Eastgate" in reading or "東門" in reading


def test_a_refusal_and_an_absence_look_different_and_only_the_refusal_names_whom_to_ask(site):
    refused, absent = site.ask(ANN, WAGES), site.ask(BOSS, "What is the status of the Lighthouse project?")
    assert attributes(refused, ".callout", "data-kind") == ["refused"]
    assert "Ask #people for access." in texts(refused, ".callout")[0]
    assert attributes(absent, ".callout", "data-kind") == ["absent"]
    assert texts(refused, ".tools a") == ["Audit trail"]


def test_only_the_last_answers_options_can_be_chosen(site):
    page = site.ask(ANN, "how many flurbs by branch")
    option = attributes(page, ".options button", "value")[0]
    page = site.ask(ANN, option, page=path_of(page))
    assert texts(page, ".exchange:last-child .result tbody tr") == ["Eastgate 300", "Millbrook 200", "Old Quay 90"]
    assert (texts(page, ".options"), texts(page, ".past-options li")[0]) == ([], option)


def test_the_tours_examples_are_buttons(site):
    page = site.ask(ANN, "What can I ask?")
    assert attributes(page, ".findings button", "value")[:3] == offered(site, ANN, "/ask")[:3]


def test_a_models_own_reading_is_marked_and_its_follow_ups_stand_alone(site, model):
    model.script = [
        call("query_metric", metric="borrowing", filters={"branch": ["Eastgate"]}, period="last month"),
        call("answer", parts=[{"cite": "1.1", "text": "Eastgate had {borrowing}."}, "It may be the rain."]),
    ]
    page = site.ask(ANN, "Give me the lowdown on our flagship")
    assert texts(page, ".unchecked .tag") == ["The model's reading, not checked"]
    assert "rain" in texts(page, ".unchecked")[0]
    assert "†" not in page.text
    assert len(texts(page, ".line:not(.unchecked) a.figure")) == 1
    assert offered(site, ANN, path_of(page)) == [
        "Show the borrowing by genre for Eastgate in April 2026",
        "Show the borrowing by week for Eastgate in April 2026",
        "Why did the borrowing for Eastgate change in April 2026?",
    ]


def test_a_form_that_is_sent_twice_asks_once_and_with_other_words_asks_again(site):
    pages = [path_of(site.post(ANN, "/ask", q=it, nonce="same")) for it in (BY_BRANCH, BY_BRANCH, "total fine")]
    assert pages[0] == pages[1] != pages[2]
    assert [it.title for it in site.answering.conversations(ANN)] == ["total fine", BY_BRANCH]


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"q": " \n", "nonce": "n"}, "Type a question first."),
        ({"q": "x" * 5_000, "nonce": "n"}, "That is too long."),
        ({"q": BY_BRANCH}, "That form was not complete."),
    ],
)
def test_a_refused_question_is_explained_and_stays_in_the_box(site, fields, problem):
    page = site.post(ANN, "/ask", **fields)
    assert page.status_code == 400
    assert texts(page, "[role=alert]")[0].startswith(problem)
    assert texts(page, "textarea") == [fields["q"].strip()]
    assert not site.answering.conversations(ANN)


def test_an_address_fills_the_box_and_asks_nothing(site):
    assert texts(site.get(ANN, f"/ask?q=</textarea>{MARKUP}"), "textarea") == [f"</textarea>{MARKUP}"]
    assert not site.answering.conversations(ANN)


def test_another_persons_conversation_is_not_there_even_for_an_auditor(site):
    page = site.ask(ANN, BY_BRANCH)
    path, (run_id,) = path_of(page), run_ids(page)
    for other in (BOB, BOSS):
        assert site.get(other, path).status_code == 404
        assert site.get(other, f"{path}?exchange={path.rpartition('/')[2]}").status_code == 404
        assert site.post(other, path, q="and by genre?", nonce="n").status_code == 404
        assert site.post(other, f"/feedback/{run_id}", verdict="down").status_code == 404
        assert offered(site, other, path) == []
        site.post(other, f"{path}/hide")
    assert texts(site.get(ANN, "/ask"), ".conversations li a") == [BY_BRANCH]
    assert texts(site.post(ANN, f"{path}/hide"), ".conversations li") == []


def test_an_old_answer_is_withheld_once_its_source_is_lost_and_the_others_stay(site):
    page = site.ask(BOSS, BY_BRANCH, WAGES)
    path, last = path_of(page), attributes(page, ".exchange", "id")[-1].removeprefix("q-")
    assert "73,519" in page.text
    site.rewrite(groups={"managers": [BOB]})
    for address in (path, f"{path}?exchange={last}", f"{path}?part=suggestions", f"/answers/{run_ids(page)[1]}"):
        assert "519" not in " ".join(texts(site.get(BOSS, address), "body"))
    page = site.get(BOSS, path)
    assert texts(page, ".result tbody tr")[0] == "Eastgate 300"
    assert texts(page, ".callout") == [
        "This answer is withheld"
        "It rests on data in payroll that you can no longer read in the same way. Ask #people for access."
    ]


def test_the_reply_to_a_request_is_withheld_with_the_answer_that_it_quotes(site):
    page = site.ask(BOSS, WAGES, "tell me when it goes above 80000")
    assert "73,519" in texts(page, ".exchange")[1]
    site.rewrite(groups={"managers": [BOB]})
    assert texts(site.get(BOSS, path_of(page)), ".callout h3") == ["This answer is withheld"] * 2


def test_a_link_shows_one_answer_and_nothing_else_of_its_conversation(site):
    page = site.ask(BOSS, WAGES, BY_BRANCH)
    thread, (closed, shared) = path_of(page).rpartition("/")[2], run_ids(page)
    site.post(BOSS, f"/feedback/{shared}", verdict="down", comment="between us")

    opened = site.get(ANN, f"/answers/{shared}")
    assert texts(opened, "h1") == [BY_BRANCH]
    assert texts(opened, ".result tbody tr")[0] == "Eastgate 300"
    assert not [it for it in (thread, closed, "wage", "between us", "runs/", "subscribe/") if it in opened.text]
    assert thread in site.get(BOSS, f"/answers/{shared}").text

    refused = site.get(ANN, f"/answers/{closed}")
    assert refused.status_code == 403
    assert "Ask #people for access." in refused.text
    assert not [it for it in ("wage", "73,519", BOSS) if it in refused.text]
    assert [(it.to, it.state) for it in site.recorded(shared, Delivery)] == [(ANN, "opened"), (BOSS, "opened")]
    assert [(it.to, it.state) for it in site.recorded(closed, Delivery)] == [(ANN, "failed")]
    assert [site.get(ANN, f"/answers/{it}").status_code for it in (shared[:8], "0" * 16)] == [404, 404]


@pytest.mark.parametrize(
    "rule", [{"row_readers": {ANN: "all", BOB: "branch = 'Old Quay'"}}, {"column_readers": {"branch": [ANN]}}]
)
def test_a_link_respects_row_and_column_rules(site, rule):
    site.rewrite(tables={"loans": {"source": "desk"} | rule})
    (run_id,) = run_ids(site.ask(ANN, BY_BRANCH))
    refused = site.get(BOB, f"/answers/{run_id}")
    assert (refused.status_code, "Eastgate" in refused.text) == (403, False)


def test_feedback_takes_a_verdict_and_then_a_comment(site):
    (run_id,) = run_ids(site.ask(ANN, BY_BRANCH))
    assert texts(site.post(ANN, f"/feedback/{run_id}", verdict="down"), ".comment label") == [
        "Thank you. What was wrong or missing?"
    ]
    page = site.post(ANN, f"/feedback/{run_id}", verdict="down", comment=MARKUP)
    assert texts(page, ".comment") == [f"Your comment: {MARKUP}"]
    assert site.post(ANN, f"/feedback/{run_id}", verdict="down", comment="x" * 2_001).status_code == 413
    assert site.post(ANN, f"/feedback/{run_id}", verdict="sideways").status_code == 400
    assert site.recorded(run_id, Feedback) == [Feedback(ANN, "down"), Feedback(ANN, "down", MARKUP)]


def test_every_figure_links_to_a_cell_that_holds_it(site):
    write(site.workspace.folder, {"notes/rules.md": "# Renewal policy\n\nA book may be renewed for 21 days.\n"})
    questions = [BY_BRANCH, f"What is the status of {WORDS['project']}?", "What is the renewal policy?"]
    for run_id in (ask(site.workspace, it) for it in questions):
        page = site.get(ANN, f"/answers/{run_id}")
        figures = list(zip(texts(page, "a.figure"), attributes(page, "a.figure", "href"), strict=True))
        assert figures
        for figure, place in figures:
            (held,) = texts(page, f".evidence [id='{place[1:]}']")
            assert figure in held


def test_an_answer_of_an_older_release_is_shown_as_its_text(site):
    digest = site.recorded(ask(site.workspace, BY_BRANCH), Started)[0].settings
    run_id = "a" * 16
    started = Started(ANN, "cli", "long ago", "builtin", settings=digest, readable=["desk"])
    site.workspace.trail.record_together(run_id, [(started.event, started.as_json()), stop("There were 3.")])
    assert texts(site.get(ANN, f"/answers/{run_id}"), ".findings") == ["There were 3."]
    assert site.get(BOB, f"/answers/{run_id}").status_code == 403


def test_a_table_of_a_worked_out_figure_is_headed_by_its_name_and_keeps_its_formula(site):
    orders = "day,shop,unit price,quantity\n2026-03-02,Quay,4,2\n2026-04-06,Mill,5,3\n2026-04-07,Quay,6,1\n"
    write(site.workspace.folder, {"desk/orders.csv": orders})
    page = site.ask(ANN, "Revenue by month")
    assert texts(page, ".headline") == ["Revenue by month"]
    assert "quantity" in texts(page, ".result > figcaption")[0]
