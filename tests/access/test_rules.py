"""Readers of a table, hidden columns and row filters, as askers meet them."""

import json
from functools import partial

import pytest

from tests.access.branches import BOSS, BOTH, EAST, GUEST, MILL, ROWS, command, ruled
from tests.fakes.model import call
from tests.workspaces import ask, gaps, loans, outcomes, values, write

DENIED = ("desk", "permission_denied")
OTHER_ROWS = "The other rows of loans could not be checked: no permission."
TOTAL = "What is the total borrowing?"


@pytest.fixture
def run(monkeypatch, tmp_path):
    return partial(command, monkeypatch, tmp_path)


def listed(printed):
    return next(table for table in printed[0] if table["name"] == "loans")


def test_each_asker_gets_the_union_of_their_groups_rows(tmp_path):
    ruled(tmp_path, row_readers=ROWS)
    # In one state folder, and twice, so that a cache which mixed askers up would show.
    for asker, count in [(BOSS, 590), (EAST, 300), (MILL, 200), (BOTH, 500)] * 2:
        answer = ask(tmp_path, TOTAL, asker=asker, thread=None)
        assert (answer["status"], values(answer)) == ("answered", [count])
        assert ("only the rows of loans that you may read" in answer["text"]) == (asker != BOSS)
    assert "loans 中您有權限查看的資料列" in ask(tmp_path, "借閱量是多少？", asker=EAST)["text"]


@pytest.mark.parametrize("rule", [{"row_readers": ROWS}, {"row_readers": {}}, {"readers": ["east"]}, {"readers": []}])
def test_someone_in_no_group_is_denied_and_not_given_an_empty_table(tmp_path, run, rule):
    ruled(tmp_path, **rule)
    answer = ask(tmp_path, TOTAL, asker=GUEST)
    assert (answer["status"], outcomes(answer), gaps(answer)) == ("unanswered", ["permission_denied"], [DENIED])
    assert "loans" not in json.dumps(answer)
    assert run(GUEST, "sql", "SELECT count(*) FROM loans")[0]["outcome"] == "permission_denied"
    assert "loans" not in str(run(GUEST, "tables")) + str(run(GUEST, "sql", "FROM loan"))
    assert values(ask(tmp_path, "What is the total metres?", asker=GUEST)) == [65]


def test_commands_say_that_rows_are_filtered(tmp_path, run):
    ruled(tmp_path, row_readers=ROWS)
    found, said = run(EAST, "sql", "SELECT count(*) FROM loans")
    assert (found["rows"], found["filtered"]) == ([[300]], ["loans"])
    assert "only the rows of loans" in said
    assert "filtered" not in run(BOSS, "sql", "SELECT count(*) FROM loans")[0]
    table = listed(run(EAST, "tables"))
    assert table["rows"] == 300
    assert "only the rows that you may read" in table["notes"][0]


def test_a_filter_keeps_exactly_its_rows_of_a_long_table_even_with_a_subquery(tmp_path, run):
    rows = "".join(f"{n},{n * 7919 % 1009}\n" for n in range(130_000))
    condition = "code IN (SELECT code FROM loans WHERE id < 3) OR code % 97 = 5"
    ruled(tmp_path, {"desk/loans.csv": "id,code\n" + rows}, row_readers={"east": condition})
    kept = [n for n in range(130_000) if (code := n * 7919 % 1009) in (0, 856, 703) or code % 97 == 5]
    assert run(EAST, "sql", "SELECT count(*), sum(id) FROM loans")[0]["rows"] == [[len(kept), sum(kept)]]


def test_a_filter_may_use_a_hidden_column_and_the_date(tmp_path):
    ruled(tmp_path, row_readers={"east": "fine > 50 AND day < current_date"}, column_readers={"fine": []})
    for today in (loans()[0][0], loans()[1][0]):
        count = sum(fine > 50 and day < today for day, _, _, fine in loans())
        assert values(ask(tmp_path, TOTAL, asker=EAST, today=today)) == [count]


@pytest.mark.parametrize(
    "question", ["borrowing in Millbrook", "borrowing in Old Quay", "borrowing in Atlantis", "borrowing in 2019"]
)
def test_what_is_absent_from_filtered_rows_could_not_be_checked(tmp_path, question):
    answer = ask(ruled(tmp_path, row_readers=ROWS), question, asker=EAST)
    assert (answer["status"], values(answer)) == ("unanswered", [])
    assert OTHER_ROWS in answer["text"]
    assert "無法查核 loans 的其他資料列" in ask(tmp_path, "磨坊的借閱量是多少？", asker=EAST)["text"]


def test_a_filter_that_leaves_no_rows_gives_no_zero(tmp_path):
    ruled(tmp_path, row_readers={"east": "branch = 'Nowhere'"})
    for question in (TOTAL, "borrowing in 2025"):
        answer = ask(tmp_path, question, asker=EAST, thread=None)
        assert (answer["status"], values(answer), DENIED in gaps(answer)) == ("unanswered", [], True)


@pytest.mark.parametrize(
    "lookup",
    [
        call("query_tables", sql="SELECT count(*) FROM loans WHERE branch = 'Millbrook'"),
        call("query_tables", sql="SELECT sum(fine) AS fine FROM loans WHERE fine > 1000"),
        call("query_tables", sql="SELECT * FROM loans WHERE day > '2030-01-01'"),
        call("query_tables", sql="SELECT count(*), count(*) FILTER (fine > 1000) FROM loans"),
        call("query_tables", sql="SELECT branch, count(*) FROM loans WHERE branch IN ('Eastgate', 'X') GROUP BY 1"),
        call("query_metric", metric="borrowing", filters={"genre": ["Poetry"]}, exclude={"genre": ["Poetry"]}),
        call("query_metric", metric="borrowing", filters={"branch": ["Millbrook"]}),
        call("query_metric", metric="poems", group_by=["genre"]),
    ],
)
def test_a_model_cannot_report_a_true_zero_from_filtered_rows(tmp_path, model, lookup):
    model.script = [lookup, *["There are none [1]."] * 2]
    answer = ask(ruled(tmp_path, row_readers=ROWS), "Are there any?", asker=EAST)
    assert answer["status"] != "answered"
    assert OTHER_ROWS in answer["text"]


@pytest.mark.parametrize(
    "lookup",
    [
        call("query_metric", metric="takings"),
        call("query_metric", metric="mixed"),
        call("query_metric", metric="sum(loans.fine)"),
        call("query_metric", metric="borrowing", group_by=["fine"]),
        call("query_metric", metric="borrowing", filters={"Fine": ["3"]}),
        call("query_tables", sql='SELECT count(*) FROM loans WHERE "fine" > 3'),
        call("query_tables", sql="SELECT l.fine FROM loans l"),
        call("describe_table", name="fine"),
    ],
)
def test_a_hidden_column_is_denied_and_no_sql_over_it_is_shown(tmp_path, model, lookup):
    mixed = {"table": "shelves", "sql": "sum(metres) /* it's */ / (SELECT sum(fine * 1) FROM loans) -- isn't"}
    joins = {"shelves": {"joins": {"metres": "loans.fine"}}}
    ruled(tmp_path, metrics={"mixed": mixed}, others=joins, column_readers={"fine": ["managers"]})
    model.script = [lookup, call("describe_table", name="loans"), call("answer", parts=[], unconfirmed=["takings"])]
    answer = ask(tmp_path, "What are the takings of loans and shelves?", asker=EAST)
    assert (outcomes(answer), gaps(answer)) == (["permission_denied", "ok"], [DENIED])
    assert "fine" not in json.dumps([model.conversation(0), model.observations()])


def test_a_column_is_open_to_its_readers(tmp_path):
    ruled(tmp_path, column_readers={"fine": ["managers", MILL]})
    for asker in (BOSS, MILL):
        assert values(ask(tmp_path, "What are the total takings?", asker=asker)) == [sum(it[3] for it in loans())]


def test_hiding_a_column_hides_its_repeats_and_its_parts_by_currency(tmp_path, run):
    text = "branch,fine,fine,fine_count\nA,USD 5,1,1\nB,EUR 7,2,2\nC,USD 9,4,8\n"
    ruled(tmp_path, {"desk/loans.csv": text}, column_readers={"fine": ["managers"]})
    assert {"fine_usd", "fine_2"} < set(run(BOSS, "sql", "FROM loans")[0]["columns"])
    assert run(EAST, "sql", "FROM loans")[0]["columns"] == ["branch", "fine_count"]


def test_hiding_a_column_hides_its_cells_as_written(tmp_path, run):
    rows = "".join(f"A,{fine},{fine},x\n" for fine in (3, 9, "waived", 20, 41))
    ruled(tmp_path, {"desk/loans.csv": f"branch,fine,fine,fine text\n{rows}"}, column_readers={"fine": ["managers"]})
    assert run(BOSS, "sql", "FROM loans")[0]["columns"][-2:] == ["fine_text_2", "fine_2_text"]
    assert run(EAST, "sql", "FROM loans")[0]["columns"] == ["branch", "fine_text"]


def test_a_vain_lookup_reports_both_gaps_and_other_results_do_not_clear_a_denial(tmp_path, model):
    ruled(tmp_path, readers=["east"])
    assert gaps(_after(model, tmp_path, call("describe_table", name="visitors"))) == [
        ("desk", "not_found"),
        ("payroll", "not_found"),
        DENIED,
    ]
    both = call("query_metric", metric="borrowing"), call("query_metric", metric="sum(shelves.metres)")
    assert gaps(_after(model, tmp_path, *both)) == [DENIED]


def _after(model, folder, *calls):
    model.script = [*calls, call("answer", parts=[], unconfirmed=["visitors"])]
    return ask(folder, "How many visitors?", asker=BOSS, thread=None)


def test_a_doubt_stays_visible_without_its_details(tmp_path, run):
    rows = "".join(f"Eastgate,{n}\n" for n in (3, 9, 20, 41, 7, 5))
    ruled(tmp_path, {"desk/loans.csv": f"branch,fine\n{rows}Millbrook,waived\nMillbrook,6\n"}, row_readers=ROWS)
    assert "waived" in ask(tmp_path, "What are the total takings?", asker=BOSS)["text"]
    answer = ask(tmp_path, "What are the total takings?", asker=EAST)
    assert (values(answer), "a doubt about how fine was read" in answer["text"]) == ([85], True)
    assert "waived" not in str(answer) + str(run(EAST, "tables"))


@pytest.mark.parametrize("other", ["7", "0.125", "123456789012345.5", "1.5e30", "0.12345678901234567"])
def test_types_follow_the_visible_rows_and_keep_their_values(tmp_path, run, other):
    text = f"branch,a,b,day\nEastgate,12,0.5,2025-01-02\nEastgate,-30,1999.25,2025-01-03\nMillbrook,{other},{other},"
    write(ruled(tmp_path, row_readers=ROWS), {"desk/loans.csv": text + "2025-01-04 10:30\n"})
    types = [column["type"] for column in listed(run(EAST, "tables"))["columns"]]
    assert types == ["VARCHAR", "BIGINT", "DECIMAL(18,2)", "DATE"]
    assert run(EAST, "sql", "SELECT a, b FROM loans")[0]["rows"] == [[12, 0.5], [-30, 1999.25]]
    assert run(MILL, "sql", "SELECT a FROM loans")[0]["rows"] == [[float(other)]]


@pytest.mark.parametrize(
    ("before", "after", "replayed"),
    [
        ({}, {}, True),
        ({"row_readers": ROWS}, {"row_readers": ROWS | {"mill": "all"}}, True),
        ({}, {"row_readers": ROWS}, False),
        ({}, {"column_readers": {"fine": []}}, False),
        ({"row_readers": ROWS}, {"row_readers": {"east": "branch = 'Old Quay'"}}, False),
        ({"row_readers": ROWS}, {"readers": []}, False),
    ],
)
def test_a_thread_is_replayed_only_under_the_same_rules(tmp_path, model, monkeypatch, before, after, replayed):
    with monkeypatch.context() as without_model:
        without_model.delenv("ASKTRAIL_MODEL__NAME")
        assert values(ask(ruled(tmp_path, **before), "borrowing in Eastgate", asker=EAST)) == [300]
    model.script = [call("answer", parts=[], unconfirmed=["that"])]
    ask(ruled(tmp_path, **after), "Say that again", asker=EAST)
    assert ("300 [1]" in json.dumps(model.bodies)) == replayed
