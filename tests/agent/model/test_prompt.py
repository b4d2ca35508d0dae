"""What a run costs in the model: the size of the prompt, and the number of calls."""

import json

from asktrail.cli.options import DEMO, DEMO_TODAY
from tests.agent.catalogs import NEEDED, QUESTIONS, catalog
from tests.agent.short_scripts import SCRIPTS
from tests.fakes.model import call
from tests.workspaces import ask, write

MOST_BYTES = 12_000  # benchmarks/prompt_size.py counts the tokens


def test_among_many_tables_the_needed_one_is_offered_in_a_prompt_of_the_same_size(tmp_path, model):
    sizes = []
    for tables in (5, 60):
        folder = catalog(tmp_path / str(tables), tables, metrics=5)
        for question in QUESTIONS.values():
            model.script = ["I can't tell."]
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
        model.script = ["I can't tell."]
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
    model.script = [*lookups, call("get_project_status", name="Nothing Like It"), "I can't tell."]
    ask(folder, "How is the RCS launch going?")
    first, _, last = model.observations()
    assert "search_documents for “RCS”" in first["next"] and "next" not in last
    assert json.dumps(model.conversation(1))[:-1] in json.dumps(model.conversation())


def test_a_small_catalog_is_outlined_whole_and_no_everyday_word_is_hinted_as_a_value(tmp_path, model):
    files = {f"t{n}.csv": f"day,amount{n}\n2026-01-01,1\n" for n in range(12)}
    files["firms.csv"] = (
        "state,answer,公司,audited,insured\nOR,No,聯發,2026-01-01,2026-02-01\nWA,Yes,台泥,2026-01-02,2026-02-03\n"
    )
    model.script = ["I can't tell."]
    ask(write(tmp_path, files), "Is it yes or no for 聯發科 in WA?")
    briefing = model.conversation()[-1]["content"]
    assert all(f"amount{n}#" in briefing for n in range(12)) and "give date_column" in briefing
    assert [line for line in briefing.splitlines() if " holds " in line] == ['- WA: firms.state holds "WA"']


def test_a_query_is_suggested_only_for_a_plainly_worded_question(model):
    questions = {
        "How many requests did Taiwan have?": "If it fits the question, begin with query_metric",
        "How many requests did the wombat sprocket have?": "Begin with a tool call.",
    }
    for question, last_line in questions.items():
        model.script = ["I can't tell."]
        ask(DEMO, question, thread=None, today=DEMO_TODAY)
        assert model.conversation()[-1]["content"].splitlines()[-1].startswith(last_line)
