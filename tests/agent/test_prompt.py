"""What a run costs in the model: the size of the prompt, and the number of calls."""

import json

import pytest

from asktrail.options import DEMO, DEMO_TODAY
from tests.agent.catalogs import NEEDED, QUESTIONS, catalog
from tests.agent.short_scripts import SCRIPTS
from tests.fakes.model import call
from tests.workspaces import WORDS, ask, values

BY_BRANCH = call("query_metric", metric="borrowing", group_by=["branch"])
QUESTION = "How much borrowing is there by branch?"
MOST_BYTES = 12_000  # benchmarks/prompt_size.py counts the tokens


def test_among_many_tables_the_needed_one_is_offered_in_a_prompt_of_the_same_size(tmp_path, model):
    sizes = []
    for tables in (5, 60):
        folder = catalog(tmp_path / str(tables), tables, metrics=5)
        for question in QUESTIONS.values():
            model.script = ["UNCONFIRMED: all"]
            ask(folder, question, thread=None)
            assert model.conversation()[-1]["content"].startswith(f"Table {NEEDED}:"), question
        sizes.append(len(model.requests[-1].body))
    assert sizes[1] < 1.1 * sizes[0]

    model.script = [call("describe_table", name="pottery"), call("describe_table", name="kiln temperature"), "Done."]
    ask(folder, "And that other thing?", thread=None)
    assert [NEEDED in it["message"] for it in model.observations(len(QUESTIONS) * 2 + 2)] == [True, True]


def test_of_wide_tables_and_many_metrics_what_the_question_names_is_described(tmp_path, model):
    folder = catalog(tmp_path, 2, columns=200, metrics=200)
    for by, line in (("metric", "- metric spoilage = sum("), ("column", "- kiln_temperature BIGINT")):
        model.script = ["UNCONFIRMED: all"]
        ask(folder, QUESTIONS[by], thread=None)
        assert line in model.conversation()[-1]["content"]
        assert len(model.requests[-1].body) < MOST_BYTES


def test_the_demos_questions_need_no_more_calls_than_their_lookups(model):
    for script in SCRIPTS:
        model.script = list(script.replies)
        answer = ask(DEMO, script.question, asker=script.asker, thread=script.thread, today=DEMO_TODAY)
        assert (answer["planner"], answer["status"]) == ("model", script.status), script.name
        assert answer["usage"]["model_calls"] == len(script.replies), script.name


def test_a_project_that_is_not_found_points_to_the_documents_until_they_are_searched(folder, model):
    lookups = [call("get_project_status", name="RCS launch"), call("search_documents", query="RCS")]
    model.script = [*lookups, call("get_project_status", name="Nothing Like It"), "UNCONFIRMED: all"]
    ask(folder, "How is the RCS launch going?")
    first, _, last = model.observations()
    assert "search_documents for “RCS”" in first["next"] and "next" not in last
    assert json.dumps(model.conversation(1))[:-1] in json.dumps(model.conversation())


@pytest.mark.parametrize("marker", ["", " (step 1)", "【1】", " [^1]"])
def test_a_true_answer_is_not_sent_back_for_its_markers(folder, model, marker):
    model.script = [BY_BRANCH, f"Eastgate has 300{marker}."]
    answer = ask(folder, QUESTION)
    assert (answer["status"], answer["usage"]["model_calls"], values(answer)) == ("answered", 2, [300])
    assert answer["text"].replace(" [", "[") == "Eastgate has 300[1]."


def test_each_sentence_of_an_uncited_answer_gets_its_own_step(folder, model):
    status = call("get_project_status", name=WORDS["project"])
    model.script = [BY_BRANCH, status, f"Eastgate has 300. {WORDS['project']} is In Progress."]
    answer = ask(folder, f"{QUESTION} And how is {WORDS['project']} going?")
    assert answer["text"] == f"Eastgate has 300 [1]. {WORDS['project']} is In Progress [2]."


@pytest.mark.parametrize(
    "draft", ["Eastgate has 301.", "Millbrook has 300.", "Millbrook is the highest, with 200.", "Eastgate does well."]
)
def test_an_uncited_answer_that_is_false_or_rests_on_nothing_is_sent_back(folder, model, draft):
    model.script = [BY_BRANCH, draft, draft]
    assert ask(folder, QUESTION)["stop_reason"] == "check_failed"


def test_an_uncited_figure_from_a_query_that_missed_a_condition_is_sent_back(folder, model):
    poetry = call("query_metric", metric="borrowing", group_by=["branch"], filters={"genre": ["Poetry"]})
    model.script = [BY_BRANCH, poetry, "Eastgate has 300.", "Eastgate has 300."]
    assert ask(folder, "How much Poetry borrowing is there by branch?")["stop_reason"] == "check_failed"
