"""Relations are found from names and values together."""

import random

import pytest

from agent.catalog.profiles.targets import Targets
from tests.agent.query.desks import desk
from tests.workspaces import ask, values, write

chance = random.Random(5)
NAMES = ["Ash Mill", "Elm Yard", "Oak Hall", "Yew Farm"]
FILES = {
    "clients": [("id", "name", "county"), *((n, it, "Kent" if n < 3 else "Fife") for n, it in enumerate(NAMES, 1))],
    "carriers": [("CarrierID", "firm"), (1, "Swift"), (2, "Steady"), (3, "Slow")],
    "rooms": [("id", "floor"), *((n, n % 2) for n in range(1, 7))],
    "orders": [
        ("order_no", "placed", "client_id", "carrierUsed", "stars", "room_count", "freight"),
        *((100 + n, f"2026-0{n % 3 + 1}-09", n % 4 + 1, n % 3 + 1, n % 5 + 1, n % 6 + 1, 10) for n in range(24)),
    ],
    "lines": [("OrderNo", "goods", "qty"), *((100 + n // 2, "AB"[n % 2], chance.randint(1, 4)) for n in range(48))],
    "visits": [("day", "host"), *((f"2026-01-{n + 1:02}", [*NAMES * 3, "Fir Barn"][n]) for n in range(12))],
    "claims": [("claim", "client", "paid"), *((f"C{n}", [*NAMES[:3] * 3, "Fir Barn"][n], 5) for n in range(10))],
    "pupils": [("client_id", "mark"), *((n, 1) for n in (1, 2, 2, 7, 8, 9))],
    "budget": [("team", "fund", "2025", "2026"), ("Yard", "A", 5, 6), ("Yard", "B", 7, 8), ("Desk", "A", 1, 2)],
    "actuals": [
        ("year", "team", "fund", "spent"),
        *((year, *it, 3) for year in (2025, 2026) for it in (("Yard", "A"), ("Yard", "B"), ("Desk", "A"))),
        (2026, "Gate", "A", 40),
    ],
}


def relations(at):
    catalog = at.run.catalog
    found = (it for table in catalog.tables.values() for it in catalog.profiler.relations(table))
    return {(it.table, "+".join(it.columns), it.other, it.is_one_to_one) for it in found}


@pytest.fixture(scope="module")
def works(tmp_path_factory):
    with desk(tmp_path_factory.mktemp("works"), FILES) as it:
        yield it


def test_the_true_ones_are_found_and_no_chance_overlap(works):
    assert relations(works) == {
        ("orders", "client_id", "clients", False),
        ("orders", "carrierused", "carriers", False),
        ("lines", "orderno", "orders", False),
        ("visits", "host", "clients", False),
        ("claims", "client", "clients", False),
        ("actuals", "team+fund", "budget", False),
        ("budget_long", "year+team+fund", "actuals", True),
    }


def test_a_column_is_compared_only_with_keys_that_share_a_word_or_a_value(works):
    catalog = works.run.catalog
    targets, visits = Targets(catalog.tables.values(), catalog.profile), catalog.tables["visits"]
    assert {it.table.name for it in targets.near(visits.column("host"), visits)} == {"clients"}


def test_a_query_follows_them_and_says_so(works):
    found = works.data(metric="count(lines)", group_by="county", period="2026-01")
    assert found.rows == [["Fife", 8], ["Kent", 8]]
    assert found.notes[:2] == ("I linked lines to orders by order no.", "I linked orders to clients by client id.")
    strays = works.data(metric="sum(claims.paid)", group_by="county")
    assert [None, 5] in strays.rows and "1 of its rows have no match" in strays.notes[0]


def test_a_budget_and_its_actuals_meet_without_either_losing_rows(works):
    found = works.data(
        metric=["sum(budget_long.amount)", "sum(actuals.spent)"], group_by="budget_long.team", period="2026"
    )
    assert found.rows == [["Yard", 14, 6], ["Desk", 2, 3], ["Gate", None, 40]]


def test_settings_add_and_remove_them(tmp_path):
    joins = {"orders": {"joins": {"carrierused": None, "room_count": "rooms.id"}}}
    with desk(tmp_path, FILES, tables=joins) as at:
        assert {it[2] for it in relations(at) if it[0] == "orders"} == {"clients", "rooms"}
        assert not at.data(metric="sum(freight)", group_by="floor").notes


def test_a_count_that_two_tables_could_give_names_its_table_or_asks(tmp_path):
    write(tmp_path, {"calls.csv": "customer,mins\nAsh,1\nElm,2\nAsh,3\n", "mail.csv": "customer,size\nOak,1\nOak,2\n"})
    answer = ask(tmp_path, "How many customers?")
    assert answer["status"] == "needs_input" and len(answer["options"]) == 2


@pytest.mark.parametrize("apart", [False, True])
def test_a_manager_and_a_customer_of_one_name(tmp_path, apart):
    files = {"deals.csv": "Customer,Manager,Amount\nJordan,Robin,5\nAsh,Jordan,70\n"}
    if apart:
        files = {
            "deals.csv": "Customer,Amount\nJordan,5\nAsh,70\n",
            "claims.csv": "Manager,Amount\nJordan,9\nRobin,1\n",
        }
    assert ask(write(tmp_path, files), "Total amount for Jordan")["status"] == "needs_input"


def test_any_value_can_be_named_and_the_longest_name_wins(tmp_path):
    rows = "".join(f"Firm {n},{('East', 'West')[n % 2]},1\n" * 2 for n in range(6_000))
    rare = "Acme,West,20\nAcme West,East,300\nO'Neil & Sons,East,7\n大同電器北區店,East,9\n"
    write(tmp_path, {"deals.csv": f"Customer,Region,Amount\nAcme,West,20\n{rows}{rare}"})
    asked = {
        "Total amount for Acme West": 300,
        "Total amount for o'neil & sons": 7,
        "大同電器北區店的 amount 總共多少？": 9,
    }
    for question, figure in asked.items():
        assert values(ask(tmp_path, question, thread=None)) == [figure]
