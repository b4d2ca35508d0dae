"""An answer is made of parts that point at cells, whichever planner wrote it."""

import json

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from asktrail.cli.options import DEMO, DEMO_TODAY
from tests.agent.replies import answer, metric, sql
from tests.fakes.model import Turn, call, together
from tests.workspaces import as_csv, ask, values, write

BY_BRANCH = metric("borrowing", group_by=["branch"])
BITS = [
    "Booking.com",
    "St. Mary",
    "Co. Ltd",
    "{cost}",
    "{",
    "}",
    "[1]",
    "**",
    "<b>",
    "<!here>",
    "|",
    "May",
    "March 2024",
]
BITS += [
    "37signals",
    "1,200",
    "9%",
    "most",
    "fell",
    "not",
    "聯發科",
    "上月",
    "第三季",
    "'",
    '"',
    "\\",
    "https://a.example/b",
]
LABELS = st.lists(st.sampled_from(BITS), min_size=1, max_size=3).map(lambda bits: "x " + " ".join(bits))


def test_each_figure_has_its_address_and_each_result_its_query(folder, model, api):
    model.script = [BY_BRANCH, answer(("1.2", "{branch} had {borrowing}."), 1)]
    found = ask(folder, "Borrowing by branch?")
    assert found["facts"][0] == {
        "label": "Millbrook, borrowing",
        "value": 200,
        "step": 1,
        "row": 2,
        "column": "borrowing",
    }
    assert {"text": "200", "step": 1, "row": 2, "column": "borrowing", "value": 200} in found["parts"][0]["pieces"]
    (result,) = found["results"]
    assert result["meaning"].startswith("Borrowing by branch") and "GROUP BY" in result["sql"]
    assert (result["rows"], result["chart"]) == ([["Eastgate", 300], ["Millbrook", 200], ["Old Quay", 90]], "bar")
    assert found["text"].count("Borrowing by branch") == 1


def test_the_trail_has_the_formula_and_the_sql_that_ran(folder):
    events = []
    ask(folder, "borrowing by branch", watch=events.append)
    (seen,) = [it.data["result"] for it in events if it.type == "tool_observed"]
    assert (seen["formulas"], seen["labels"], "count(*)" in seen["sql"]) == ({"borrowing": "count(*)"}, 1, True)


def test_the_conditions_are_stated_even_if_the_model_leaves_them_out(folder, model):
    query = metric("borrowing", period="last quarter", filters={"genre": "Travel"})
    model.script = [query, answer(("1.1", "It was {borrowing}."))]
    assert "[1] Borrowing (genre Travel; 2026-01-01 to 2026-03-31)" in ask(folder, "Borrowing?")["text"]


def test_free_sql_is_labelled_as_the_models_own_and_its_figures_are_rounded(folder, model):
    model.script = [sql("SELECT 2026 - 0 * max(fine) AS year, sum(fine) / 7 AS part FROM loans"), answer(1)]
    found = ask(folder, "What is a 7th of the fines of 2026?")
    assert "the model's own SQL on loans" in found["text"]
    assert found["results"][0]["cells"] == [["2026", f"{found['results'][0]['rows'][0][1]:,.2f}"]]


def test_a_list_is_shown_whole_and_in_the_order_of_the_file(tmp_path, model):
    names = [f"Reader {n * 37 % 150}" for n in range(150)]
    write(tmp_path, {"readers.csv": as_csv([("name", "visits"), *((name, 1) for name in names)])})
    model.script = [call("query_metric", columns=["readers.name"]), answer(("1", "There are {row_count}."), 1)]
    assert ask(tmp_path, "List the readers")["text"].splitlines()[2:] == names


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(LABELS, min_size=2, max_size=2, unique_by=str.lower))
@example(["Booking.com", "Amazon.com"])
@example(["St. Mary Clinic", "Beta Co. Ltd"])
def test_any_label_comes_through_whole_with_either_planner(tmp_path_factory, model, monkeypatch, labels):
    folder = write(
        tmp_path_factory.mktemp("labels"),
        {"costs.csv": as_csv([("vendor", "cost"), (labels[0], 855), (labels[1], 12)])},
    )
    query = metric("sum(cost) as cost", group_by="vendor")
    model.script = [query, answer(("1.1", "{vendor} cost the most, {cost}, and {2.vendor} cost {2.cost}."), 1)]
    found = ask(folder, "Total cost by vendor", thread=None)
    assert found["text"].startswith(f"{labels[0]} cost the most, 855, and {labels[1]} cost 12 [1].\n")
    with monkeypatch.context() as without_model:
        without_model.delenv("ASKTRAIL_MODEL__NAME")
        built_in = ask(folder, "Which vendor has the highest total cost?", thread=None)
    assert built_in["text"].startswith(f"{labels[0]} has the highest total cost: 855 [1].")
    for it in (found, built_in):
        assert (it["status"], it["results"][0]["cells"]) == ("answered", [[labels[0], "855"], [labels[1], "12"]])


def test_a_name_that_looks_like_a_link_may_be_typed_and_no_other(tmp_path, model):
    write(tmp_path, {"costs.csv": "vendor,cost\nBooking.com,855\nAmazon.com,12\n"})
    model.script = [
        metric("sum(cost) as cost", group_by="vendor"),
        answer(("1.1", "Booking.com cost {cost}, see evil.com.")),
    ]
    assert ask(tmp_path, "Cost by vendor")["text"].startswith("Booking.com cost 855, see […]")


def test_a_unit_that_is_a_scale_is_only_a_unit(tmp_path):
    settings = "metrics: {takings: {table: shops, sql: sum(amount), unit: 千元}}"
    found = ask(write(tmp_path, {"shops.csv": "shop,amount\n甲,1200\n乙,300\n", "asktrail.yaml": settings}), "takings")
    assert (found["status"], found["text"]) == ("answered", "Takings: 1,500 千元 [1].")


def test_the_total_of_an_average_and_a_count_of_money_are_what_they_say():
    assert values(ask(DEMO, "total resolution time in Taiwan", today=DEMO_TODAY)) == [pytest.approx(22_624.9)]
    rows = [line.split(",") for line in (DEMO / "support/requests.csv").read_text().splitlines()]
    refunded = sum(row[1].startswith("2026-03") and row[-1] not in ("", "0") for row in rows)
    assert values(ask(DEMO, "how many refunds were there in March?", today=DEMO_TODAY)) == [refunded]


def test_data_that_ends_a_day_early_needs_no_note(tmp_path):
    write(tmp_path, {"tills.csv": "day,total\n2026-03-01,5\n2026-03-30,7\n"})
    assert ask(tmp_path, "sum of total in March 2026")["text"] == "Total in tills (2026-03-01 to 2026-03-31): 12 [1]."


@pytest.mark.parametrize("marker", ["", " [1]", " (step 1)", "【1】", " [^1]", " [1.1]"])
def test_true_prose_is_shown_whatever_its_markers(folder, model, marker):
    model.script = [BY_BRANCH, f"**Eastgate** has 300{marker}."]
    found = ask(folder, "Borrowing by branch?")
    assert (found["status"], found["usage"]["model_calls"], values(found)) == ("answered", 2, [300])
    assert found["text"].splitlines()[0] == "Eastgate has 300 [1]."


def test_each_sentence_of_prose_gets_its_own_step(folder, model):
    status = call("get_project_status", name="Quiet Shelf Renewal")
    model.script = [BY_BRANCH, status, "Eastgate has 300. Quiet Shelf Renewal is In Progress."]
    lines = ask(folder, "Borrowing by branch? And how is Quiet Shelf Renewal going?")["text"].splitlines()
    assert lines[:2] == ["Eastgate has 300 [1].", "Quiet Shelf Renewal is In Progress [2]."]


@pytest.mark.parametrize(
    "reply",
    [
        "Millbrook has 300.",
        "lorem {ipsum} 4711",
        "Eastgate does well.",
        json.dumps({"step": 1, "rows": {"1.1": ["Eastgate", 300]}}),
        call("answer"),
        call("answer", parts=[{"colour": "red"}]),
        Turn(calls=(("answer", '{"parts": '),)),
    ],
)
def test_false_prose_or_nonsense_still_gives_the_results_in_codes_words(folder, model, reply):
    model.script = [BY_BRANCH, reply, reply]
    found = ask(folder, "Borrowing by branch?")
    assert "Eastgate: 300\nMillbrook: 200\nOld Quay: 90" in found["text"]
    assert values(found) == [300, 200, 90]


def test_the_calls_arguments_written_as_the_reply_serve_too(folder, model):
    model.script = [BY_BRANCH, json.dumps({"parts": [{"cite": 1.1, "text": "{branch} had {borrowing}."}]})]
    assert values(ask(folder, "Borrowing by branch?")) == [300]


def test_an_answer_beside_other_calls_waits_for_their_results(folder, model, api):
    model.script = [together(answer(("1.1", "It was 1.")), BY_BRANCH), answer(("1.1", "It was {borrowing}."))]
    found = ask(folder, "Borrowing by branch?")
    assert (values(found), len(found["steps"])) == ([300], 1)
    assert "alone" in model.observations()[0]["message"]
