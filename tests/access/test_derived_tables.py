"""A table that is made of others obeys every rule on them, and says when one leaves it short."""

import yaml

from tests.access.branches import BOSS, EAST, GROUPS, ROWS, command
from tests.workspaces import ask, gaps, values, write

FILES = {
    "takings_jan.csv": "day,branch,amount,tip\n2026-01-05,Eastgate,1,5\n2026-01-06,Millbrook,20,6\n",
    "takings_feb.csv": "day,branch,amount,tip\n2026-02-05,Eastgate,300,7\n",
    "takings_mar.csv": "day,branch,amount,tip\n2026-03-05,Eastgate,4000,8\n",
    "rent.csv": "branch,2024,2025,2026\nEastgate,1,2,3\nMillbrook,10,20,30\n",
    "orders.csv": "order no,branch,total,goods,cost\nS1,Eastgate,30,Mug,10\nS1,Eastgate,30,Jug,20\nS2,Quay,5,Mug,5\n",
}


def ruled(folder, **tables):
    return write(folder, FILES | {"asktrail.yaml": yaml.safe_dump({"groups": GROUPS, "tables": tables})})


def test_rows_and_columns_of_a_part_stay_closed_in_the_whole(tmp_path, monkeypatch):
    ruled(tmp_path, takings_jan={"row_readers": ROWS, "column_readers": {"tip": [BOSS]}})
    assert values(ask(tmp_path, "Total takings amount", asker=BOSS)) == [4_321]
    answer = ask(tmp_path, "Total takings amount", asker=EAST)
    assert values(answer) == [4_301] and "that you may read" in answer["text"]
    assert (
        command(monkeypatch, tmp_path, EAST, "sql", "SELECT tip FROM takings_all")[0]["outcome"] == "permission_denied"
    )


def test_a_closed_part_is_a_denial_and_never_a_smaller_whole(tmp_path):
    ruled(tmp_path, takings_mar={"readers": [BOSS]})
    answer = ask(tmp_path, "Total takings amount", asker=EAST)
    assert (answer["status"], values(answer), gaps(answer)) == ("partial", [321], [("files", "permission_denied")])
    assert ("files", "permission_denied") in gaps(ask(tmp_path, "Total takings amount in March", asker=EAST))


def test_a_part_that_is_left_alone_says_that_others_may_be_closed(tmp_path):
    ruled(tmp_path, takings_feb={"readers": [BOSS]}, takings_mar={"readers": [BOSS]})
    assert gaps(ask(tmp_path, "Total tip", asker=EAST)) == [("files", "permission_denied")]


def test_a_hidden_year_is_denied_in_the_long_form(tmp_path):
    ruled(tmp_path, rent={"row_readers": ROWS, "column_readers": {"2026": [BOSS]}})
    answer = ask(tmp_path, "Total rent by year", asker=EAST)
    assert (values(answer), gaps(answer)) == ([1, 2], [("files", "permission_denied")])


def test_hiding_an_orders_number_leaves_a_doubt_on_its_total(tmp_path):
    ruled(tmp_path, orders={"column_readers": {"order_no": [BOSS]}})
    assert "doubt about how total was read" in ask(tmp_path, "Total orders total for Eastgate", asker=EAST)["text"]
