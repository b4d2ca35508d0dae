"""Tables as payment services and public bodies export them, where a careless reading gives a wrong figure."""

import pytest

from tests.workspaces import ask, values, write

CHARGES = """id,Created,Amount,Currency,Status,Customer
ch_1,2026-01-05,10,usd,Paid,Ann
ch_2,2026-01-06,2000,jpy,Paid,Bo
ch_3,2026-02-05,30,usd,Failed,Ann
ch_4,2026-02-07,5,usd,Paid,Cy
ch_5,2026-02-08,2,usd,Paid,Cy
"""
CONVERTED = """id,Created,Amount,Currency,Converted Amount,Converted Currency
ch_1,2026-01-05,10,usd,10,usd
ch_2,2026-01-06,2000,jpy,14,usd
"""
GRANTS = """Date,Recipient,Region,Status,Amount
2026-01-05,Oak Hall,North,Paid,100
2026-01-05,Elm Grants Trust,North,Paid,20
2026-01-09,Elm Grants Trust,North,Rejected,30
2026-02-02,Ash Club,South,Paid,900
2026-02-02,Elm Grants Trust,North,Paid,10
"""
SPEND = """Date,Expense Type,Expense Area,Supplier,Transaction Number,Amount
2026-01-05,Travel,Parks,Oak Ltd,71,90
2026-01-05,Rent,Roads,QX Global,72,400
2026-01-05,Travel,Parks,Oak Ltd,73,20
2026-02-03,Travel,Parks,Elm Ltd,74,30
2026-02-17,Rent,Roads,Oak Ltd,75,10
"""
POSTS = "Job Title,Unit,Reporting Senior Post\nClerk,Parks,101\nWarden,Parks,101\nClerk,Roads,205\nFitter,Roads,317\n"


@pytest.fixture(scope="module")
def charges(tmp_path_factory):
    return write(tmp_path_factory.mktemp("charges"), {"payments.csv": CHARGES})


@pytest.fixture(scope="module")
def spending(tmp_path_factory):
    return write(tmp_path_factory.mktemp("spending"), {"spend over 5.csv": SPEND})


@pytest.fixture(scope="module")
def grants(tmp_path_factory):
    return write(tmp_path_factory.mktemp("grants"), {"grants.csv": GRANTS})


@pytest.mark.parametrize(
    ("question", "figures"),
    [("revenue", [2000, 17]), ("total amount in usd", [17]), ("total amount of failed payments in usd", [30])],
)
def test_each_currency_has_its_own_total_without_the_failed_payments(charges, question, figures):
    assert values(ask(charges, question, thread=None)) == figures


@pytest.mark.parametrize("question", ["which customer paid the most", "largest payment", "top customers by amount"])
def test_amounts_are_not_ranked_across_currencies(charges, question):
    found = ask(charges, question, thread=None)
    assert (values(found), "several currencies" in found["text"]) == ([], True)


def test_amounts_are_ranked_where_the_rows_share_a_currency(charges):
    assert values(ask(charges, "largest payment in February", thread=None))[0] == 5


def test_converted_amounts_are_added_up(tmp_path):
    found = ask(write(tmp_path, {"payments.csv": CONVERTED}), "total payments")
    assert (values(found), "several currencies" in found["text"]) == ([24], False)


@pytest.mark.parametrize(
    ("question", "figure"),
    [
        ("who gets the most", 900),
        ("which recipient got the most in the North", 100),
        ("which recipient was paid the most", 900),
        ("which recipient got the most grants", 3),
    ],
)
def test_the_most_is_money_unless_the_question_names_things(grants, question, figure):
    assert values(ask(grants, question, thread=None))[0] == figure


def test_a_word_for_the_table_is_no_filter_though_a_name_holds_it(grants):
    assert values(ask(grants, "total amount of grants in the North", thread=None)) == [160]


def test_a_column_of_codes_is_not_added_up_to_count_things(tmp_path):
    assert values(ask(write(tmp_path, {"organogram.csv": POSTS}), "how many posts")) == []


def test_a_payment_is_a_row_of_a_table_of_spending(spending):
    assert values(ask(spending, "how many payments", thread=None)) == [5]
