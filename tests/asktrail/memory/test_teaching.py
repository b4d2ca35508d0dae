"""Teaching and using, with the built-in planner."""

import json

import pytest

from tests.asktrail.memory.conftest import ANN, BOB, fines, used
from tests.workspaces import loans, run, values, write


@pytest.mark.parametrize(
    ("sentence", "kind", "question", "figure"),
    [
        ("Remember that takings means borrowing", "name", "Total takings in Millbrook", 200),
        ("My branch is Old Quay", "preference", "Total fines in my branch", sum(fines(["three"]))),
        ("Remember that uptown means Eastgate and Old Quay", "name", "Borrowing in uptown", 390),
        (
            "Note that costly loans are loans with a fine over 80",
            "name",
            "How many costly loans?",
            sum(it > 80 for it in fines()),
        ),
        (
            "Define penalty take as total fines in Poetry",
            "metric",
            "Penalty take in Millbrook",
            sum(fines(["two"], ["popular"])),
        ),
        ("Remember: doubled fine = sum(loans.fine * 2)", "metric", "What is the doubled fine?", 2 * sum(fines())),
        ("Always exclude Travel", "default", "Borrowing in Eastgate", len(fines(["one"], ["popular"]))),
        ("記住，人氣就是借閱量", "name", "磨坊的人氣是多少？", 200),
        ("以後一律只算東門", "default", "借閱量是多少？", 300),
    ],
)
def test_what_is_taught_holds_in_a_new_thread_for_its_teacher_alone(desk, sentence, kind, question, figure):
    before = desk.say(question)
    reply = desk.say(sentence, thread="one")
    [kept] = desk.listed()
    assert (kept["owner"], kept["scope"], kept["kind"]) == (ANN, "personal", kind)
    assert kept["words"] in reply["text"] and kept["meaning"] in reply["text"]
    answer = desk.say(question, thread="two")
    assert (values(answer), used(answer)) == ([figure], [kept["id"]])
    assert kept["meaning"] in answer["remarks"][-1]
    assert values(before) != [figure] and desk.say(question, who=BOB)["text"] == before["text"]
    assert desk.listed(BOB) == []


def test_it_reaches_another_process(desk):
    desk.say("Remember that footfall means borrowing")
    assert values(json.loads(run("ask", "Total footfall", "-w", desk.folder, "--as", ANN, "--json").stdout)) == [590]


@pytest.mark.parametrize(
    ("sentence", "why"),
    [
        ("Remember that footfall means zorbles", "can't match “zorbles”"),
        ("Remember that x1 means sum(loans.genre)", "holds text"),
        ("Remember that pay means sum(wages.wage)", "did not work"),
        ("Remember that last month means Poetry", "too many other questions"),
        ("Remember that I like short answers", "I can keep another name"),
        ("Always use the birth date", "can't find a date column"),
        ("Remember that Millbrook is Eastgate", "reads as a fact"),
        ("For borrowing, always exclude Travel", "holds for a whole table"),
        ("Never count Travel in borrowing", "holds for a whole table"),
        ("remember that", "nothing to keep"),
    ],
)
def test_what_does_not_run_is_not_kept(desk, sentence, why):
    reply = desk.say(sentence)
    assert (reply["status"], desk.listed()) == ("unanswered", [])
    assert why in reply["text"]


def test_a_correction_is_answered_again_and_kept_only_if_agreed(desk):
    poetry = len(fines(["one"], ["popular"]))
    answer = desk.say("Borrowing in Eastgate", "That's wrong, only count Poetry", thread="t")
    assert (values(answer), desk.listed()) == ([poetry], [])
    assert "remember that" in answer["text"]
    assert values(desk.say("Borrowing in Eastgate")) == [300]
    assert "Kept as memory 1" in desk.say("yes", thread="t")["text"]
    assert values(desk.say("Borrowing in Eastgate")) == [poetry]


@pytest.mark.parametrize(
    "correction", ["That's wrong, only count Poetry loans", "No, exclude Travel loans", "不對，只算 Poetry 的 loans"]
)
def test_a_correction_that_names_the_rows_keeps_what_was_measured(desk, correction):
    assert values(desk.say("Total fines in Millbrook", correction, thread="t")) == [sum(fines(["two"], ["popular"]))]


def test_a_yes_to_no_offer_keeps_nothing(desk):
    desk.say("Borrowing in Eastgate", "yes", thread="t")
    assert desk.listed() == []


def test_a_corrected_word_holds_for_the_rest_of_its_thread(desk):
    assert values(desk.say("Total penalties in Millbrook", "No, by penalties I mean borrowing", thread="t")) == [200]
    assert values(desk.say("Total penalties in Eastgate", thread="t")) == [300]
    assert desk.listed() == []


@pytest.mark.parametrize(
    "texts",
    [("Borrowing", "No, always exclude Millbrook"), ("Always exclude Millbrook. What is the total borrowing?",)],
)
def test_one_message_can_teach_and_be_answered(desk, texts):
    answer = desk.say(*texts, thread="t")
    assert values(answer) == [390] and "Kept as memory 1" in answer["text"] and len(desk.listed()) == 1


def test_a_default_gives_way_to_the_question_and_says_so(desk):
    desk.say("Always exclude Millbrook")
    answer = desk.say("Borrowing in Millbrook")
    assert (values(answer), used(answer)) == ([200], []) and "does not follow memory 1" in answer["text"]
    assert values(desk.say("Borrowing excluding Old Quay")) == [300]


def test_a_default_date_and_a_corrected_one(desk):
    rows = "order id,order date,ship date,amount\n1,2025-12-30,2026-01-02,5\n2,2026-01-05,2026-01-06,7\n"
    write(desk.folder, {"desk/orders.csv": rows})
    assert values(desk.say("Total amount in 2026", thread="t")) == [7]
    assert values(desk.say("No, use the ship date", thread="t")) == [12]
    assert values(desk.say("Total amount in 2026")) == [7]
    desk.say("remember that", thread="t")
    answer = desk.say("Total amount in 2026")
    assert (values(answer), used(answer)) == ([12], [1])


def test_a_choice_among_options_is_offered_and_then_not_asked_again(desk):
    write(desk.folder, {"desk/parcels.csv": "id,inbound weight,outbound weight\n1,10,8\n2,20,15\n"})
    options = desk.say("Total weight", thread="t")["options"]
    net = next(n for n, it in enumerate(options, 1) if "outbound" in it)
    assert "remember that" in desk.say(str(net), thread="t")["text"]
    assert desk.say("Total weight")["status"] == "needs_input"
    desk.say("remember that", thread="t")
    answer = desk.say("What is the average weight?")
    assert (values(answer), used(answer)) == ([11.5], [1])


def test_a_taught_word_inside_a_longer_name_is_left_alone(desk):
    desk.say("Remember that quay means Millbrook")
    assert values(desk.say("Borrowing in Old Quay")) == [90]
    assert values(desk.say("Borrowing in the quay")) == [200]


def test_teaching_again_replaces_and_forgetting_ends_it(desk):
    desk.say("My branch is Old Quay", "My branch is Old Quay")
    assert "replaces" in desk.say("My branch is Millbrook")["text"]
    assert values(desk.say("Borrowing in my branch")) == [200]
    assert desk.run("memory", "edit", 1, "Eastgate")["meaning"] == "Eastgate"
    assert "error" in desk.run("memory", "edit", 1, "Atlantis")
    assert "1. “My branch” is Eastgate" in desk.say("What do you remember?")["text"]
    assert desk.say("What does my branch mean?")["text"] == "From your memory 1: “My branch” is Eastgate."
    assert "Eastgate" not in desk.say("What does my branch mean?", who=BOB)["text"]
    assert "forgotten" in desk.say("forget memory 1")["text"]
    assert (desk.listed(), used(desk.say("Borrowing in my branch"))) == ([], [])


def test_one_whose_column_has_gone_is_reported_and_not_applied(desk):
    desk.say("Always exclude Travel", "Remember that verse means Poetry")
    file = desk.folder / "desk/loans.csv"
    file.write_text(file.read_text().replace("genre", "shelf", 1))
    assert [it["state"] for it in desk.listed()] == ["stale", "stale"]
    answer = desk.say("Borrowing in Eastgate")
    assert (values(answer), used(answer)) == ([300], []) and "loans.genre can't be found" in answer["text"]
    answer = desk.say("Borrowing of verse")
    assert answer["status"] == "unanswered" and "Memory 2, about “verse”, was not applied" in answer["text"]
    assert "can't be shared" in desk.run("memory", "share", 2)["error"]


def test_a_replay_and_an_export_use_the_definitions_of_their_time(desk):
    desk.say("Always exclude Travel")
    answer = desk.say("List the loans", thread="t")
    total = desk.say("Total fines")
    desk.run("memory", "forget", 1)
    desk.say("Always exclude Millbrook")
    assert answer["results"][0]["total_rows"] == len(fines(kinds=["popular"]))
    assert desk.run("ask", "export that", "--thread", "t", "--export", desk.folder / "out.csv")["rows"] == len(
        fines(kinds=["popular"])
    )
    replayed = json.loads(run("audit", "replay", total["run_id"], "-w", desk.folder, "--json").stdout)
    assert [(it["state"], it["new"]) for it in replayed["facts"]] == [("same", sum(fines(kinds=["popular"])))]


def test_a_name_for_rows_holds_together_after_not_and_beside_or(desk):
    desk.say("Remember that costly loans are Poetry loans with a fine over 80")
    costly = [place for _, place, kind, fine in loans() if kind == "popular" and fine > 80]
    for question, figures in (
        ("How many loans are not costly loans?", [590 - len(costly)]),
        ("How many costly loans or Travel loans?", [len(costly) + len(fines(kinds=["other"]))]),
        ("Costly loans by branch", [costly.count(it) for it in set(costly)]),
    ):
        answer = desk.say(question)
        assert (sorted(values(answer)), used(answer)) == (sorted(figures), [1])


def test_a_metric_may_be_a_sum_in_words(desk):
    desk.say("Remember that spare means (total fines minus borrowing) divided by 2")
    assert values(desk.say("Spare in Millbrook")) == [(sum(fines(["two"])) - 200) / 2]


def test_a_second_exclusion_adds_to_the_first(desk):
    desk.say("Always exclude Millbrook", "Always exclude Old Quay")
    assert values(desk.say("Total borrowing")) == [300]


def test_a_memory_is_changed_and_forgotten_without_its_number(desk):
    desk.say("Remember that uptown means Eastgate", "Actually, uptown means Millbrook")
    assert values(desk.say("Borrowing in uptown")) == [200]
    assert "can't tell which" in desk.say("Forget the definition of uptown", who=BOB)["text"]
    assert "means Millbrook" in desk.say("Forget the definition of uptown")["text"]
    desk.say("Remember that downtown means Eastgate", "Forget that", thread="t")
    assert desk.listed() == []
    desk.say("Remember that midtown means Eastgate", "Total borrowing", "Forget that", thread="t")
    assert len(desk.listed()) == 1


def test_a_slip_that_is_put_right_gives_no_word_a_new_meaning(desk):
    answer = desk.say("Borrowing in Eastgate", "Sorry, I meant Millbrook, not Eastgate", thread="t")
    assert values(answer) == [200] and "remember that" not in answer["text"]
    assert "nothing to keep" in desk.say("remember that", thread="t")["text"]
    assert values(desk.say("Borrowing in Eastgate", thread="t")) == [300]


def test_a_word_for_rows_counts_them_and_does_not_add_up_their_worth(desk):
    rows = "order id,order date,status,amount\n1,2026-01-02,Cancelled,5\n2,2026-01-05,Paid,70\n"
    write(desk.folder, {"desk/orders.csv": rows})
    desk.say("記住，單子就是訂單", "Remember that churn is cancelled orders over all orders")
    assert (values(desk.say("有多少單子？")), values(desk.say("What is the churn?"))) == ([2], [0.5])
