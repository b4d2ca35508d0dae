import pytest

from asktrail.schedules.roster import subscriptions
from tests.fakes.model import call
from tests.workspaces import write

LOAN = "2026-05-01,Millbrook,Maps,3"


def test_it_fires_at_each_crossing_and_at_no_other_check(office):
    office.ask("Borrowing in Millbrook")
    said = office.say("alert me if it goes above 201").text
    assert "checked every hour, and sent to your Asktrail inbox when “borrowing” goes above 201." in said
    assert "It is now 200." in said
    results = []
    for _ in range(3):
        office.lend(LOAN)
        results.append(office.fire().result)
    office.edit("desk/loans.csv", f"{LOAN}\n" * 3, "")
    results.append(office.fire().result)
    office.lend("\n".join([LOAN] * 2))
    results.append(office.fire().result)
    assert results == ["unchanged", "delivered", "unchanged", "unchanged", "delivered"]
    assert [it.news for it in office.inbox()] == [["Millbrook, borrowing: 202, which is above 201."]] * 2


def test_rows_cross_one_by_one_and_those_already_past_are_no_news(office):
    office.ask("各分館的借閱量")
    assert "3 列中已有 1 列越過門檻" in office.say("超過 200 時通知我").text
    assert "Old Quay 的「借閱量」" in office.say("Old Quay 超過 200 時通知我").text
    assert "Millbrook 的「借閱量」" in office.say("磨坊的借閱量超過 200 時通知我").text
    office.lend(LOAN)
    assert [len(office.fire(id=id).changes) for id in (1, 2, 3)] == [1, 0, 1]


def test_a_models_figure_is_watched_without_it(office, model):
    sql = "select count(*) as loans, max(fine) as dearest from loans"
    model.script = [call("query_tables", sql=sql), call("answer", parts=[{"show": 1}])]
    office.ask("How many loans are there, and what is the dearest fine?")
    assert list(office.say("alert me if it goes above 100").figures.values()) == ["“loans”", "“dearest”"]
    office.say("alert me if dearest goes above 100")
    office.lend("2026-05-01,Millbrook,Maps,101")
    assert (office.fire().changes, len(model.requests)) == (["dearest: 101, which is above 100."], 2)


def test_it_is_never_silent_when_it_could_not_check_and_still_sees_the_crossing(office):
    office.ask("Total fine by branch")
    office.say("alert me if Old Quay goes above 9000")
    office.edit("desk/loans.csv", "genre,fine", "genre,fee")
    assert [office.fire().result for _ in range(2)] == ["could_not_check"] * 2
    (warning,) = office.inbox()
    assert 'The column "fine" of loans is gone' in warning.news[0]
    office.edit("desk/loans.csv", "genre,fee", "genre,fine")
    office.edit("desk/loans.csv", "Old Quay", "New Quay")
    assert "no value for" in office.fire().reason
    office.lend("2026-05-01,Old Quay,Maps,9001")
    assert office.fire().result == "delivered"


def test_a_row_that_goes_and_a_cell_that_cannot_be_read_are_each_said_once(office):
    office.ask("Total fine by branch")
    office.say("alert me if it drops below 1")
    office.edit("desk/loans.csv", "Old Quay", "Eastgate")
    assert office.fire().changes == ["Old Quay has no figure any more, which may mean none at all."]
    office.lend("2026-05-01,Eastgate,Maps,lots")
    assert [office.fire().result for _ in range(2)] == ["delivered", "unchanged"]


@pytest.mark.parametrize(
    ("question", "words", "meant"),
    [
        ("Average margin", "it goes above 12.5%", (">", 0.125)),
        ("Average margin", "it goes above 12", (">", 0.12)),
        ("Average margin", "it goes above 0.5", "with a % sign"),
        ("Total price", "it passes £1.5k", (">", 1500)),
        ("Total price", "it reaches 10", ("<=", 10)),
        ("Total price", "it goes above $500", "not in the unit"),
        ("Total price", "it goes above 5%", "not in the unit"),
        ("Total price", "it goes above 5 hours", "not in the unit"),
        ("Borrowing last month compared with the month before", "it falls below -5%", ("<", -0.05)),
        ("Total budget", "it goes above 2 million", (">", 2000)),
        ("Total price", "the margin goes above 5", "is not a figure"),
        ("Total price", "it does not go above 5", "is not a figure"),
        ("What does RCS stand for?", "it goes above 5", "no figure"),
    ],
)
def test_a_value_is_put_in_the_figures_unit_or_refused(office, question, words, meant):
    write(office.folder, {"desk/books.csv": "title,price,margin,budget (thousands)\nA,£20,10%,5\nB,£30,12%,7\n"})
    office.ask(question)
    said = office.say(f"alert me if {words}").text
    made = [(it.threshold.comparison, it.threshold.value) for it in subscriptions(office.workspace)]
    assert (meant in said and not made) if isinstance(meant, str) else made == [meant], said
