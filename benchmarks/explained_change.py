"""Explaining a change over 1,000,000 rows and 8 dimensions, beside the 8 GROUP BYs in bare DuckDB.

    python -m benchmarks.explained_change [ROWS]

Asktrail's time is the whole question. It also checks the premise and searches inside the segment that it finds.
"""

import os
import sys
import tempfile
from contextlib import closing
from datetime import date
from pathlib import Path

import duckdb

from asktrail.logs import configure_logs
from asktrail.request import Request
from asktrail.workspace import Workspace
from benchmarks.measure import medians, report

SIZES = {"zone": 5, "town": 40, "route": 4, "family": 12, "item": 300, "tier": 3, "clerk": 80, "shift": 2}
LABELS = ", ".join(f"'{name.title()} ' || hash(n, '{name}') % {size} AS {name}" for name, size in SIZES.items())
ROWS = f"""
SELECT * REPLACE (
    (cost * if(day >= '2025-01-01' AND zone = 'Zone 3' AND route = 'Route 1', 0.5, 1))::DECIMAL(9, 2) AS cost)
FROM (SELECT DATE '2024-01-01' + (hash(n, 1) % 731)::INT AS day, {LABELS}, hash(n, 2) % 100000 / 100 AS cost
    FROM range(?) AS numbers(n))"""
QUESTION = "Why did the cost fall in 2025?"
SQL = """SELECT {}, sum(cost) FILTER (day < '2025-01-01'), sum(cost) FILTER (day >= '2025-01-01') FROM orders
WHERE day BETWEEN '2024-01-01' AND '2025-12-31' GROUP BY 1"""


def main(rows: int, folder: Path) -> None:
    configure_logs()
    os.environ["ASKTRAIL_HOME"] = str(folder / ".asktrail")
    with duckdb.connect() as bare, closing(Workspace(folder)) as workspace:
        bare.execute(f"CREATE TABLE orders AS {ROWS}", [rows])
        bare.table("orders").write_csv(str(folder / "orders.csv"))
        request, answers = Request(QUESTION, "cli", today=date(2026, 1, 10)), []
        rivals = {
            "ours": lambda: answers.append(workspace.ask(request)),
            "bare": lambda: [bare.execute(SQL.format(name)).fetchall() for name in SIZES],
        }
        times = medians(rivals, rounds=21, warm_up=2)
        [(_, before, now)] = [it for it in bare.execute(SQL.format("zone")).fetchall() if it[0] == "Zone 3"]
    for answer in answers:
        zone, inside = answer.results[0].rows[1:3]
        assert zone[:4] == ["Zone 3", "(all)", float(now), float(before)] and inside[1] == "Route 1", answer.text
    report("A change by 8 dimensions, beside 8 GROUP BYs in DuckDB", times["ours"], times["bare"], 3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000, Path(scratch))
