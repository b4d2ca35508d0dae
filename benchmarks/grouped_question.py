"""A grouped question on 1,000,000 rows, beside the same SQL in bare DuckDB.

    python -m benchmarks.grouped_question [ROWS]

Asktrail's time is the whole question: planning, the sandbox, the checks and the trail. No result is ever cached.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb

from asktrail.logs import configure_logs
from asktrail.workspace import Request, Workspace
from benchmarks.measure import medians, report, seconds

ROWS = """
SELECT printf('R%08d', n) AS reference, DATE '2023-01-01' + (hash(n, 1) % 1000)::INT AS day,
    'Town ' || hash(n, 2) % 40 AS town, 'Buyer ' || hash(n, 3) % 20000 AS buyer,
    hash(n, 4) % 500 AS units, (hash(n, 5) % 1000000 / 100)::DECIMAL(9, 2) AS cost
FROM range(?) AS numbers(n)"""
QUESTION = "What is the total cost by town?"
SQL = 'SELECT "town", sum("cost"), count(*) FROM "orders" GROUP BY 1 ORDER BY 2 DESC NULLS LAST, 1'
FROM_CSV = SQL.replace('"orders"', "read_csv('orders.csv')")
BARE = f"import duckdb; print(duckdb.connect().execute({FROM_CSV!r}).fetchall())"


def from_the_command_line(folder: Path, expected: list[float]) -> None:
    def ask() -> None:
        command = [Path(sys.executable).with_name("asktrail"), "ask", "--json", QUESTION]
        check(json.loads(subprocess.check_output(command, cwd=folder)), expected)

    def bare() -> None:
        subprocess.check_output([sys.executable, "-c", BARE], cwd=folder)

    first = seconds(ask)
    times = medians({"ours": ask, "bare": bare}, rounds=11)
    report("Command line, beside Python reading the CSV with DuckDB", times["ours"], times["bare"], 2.5)
    report("The same the first time, loading the table", first, times["bare"])


def in_a_server(folder: Path, bare: duckdb.DuckDBPyConnection, expected: list[float]) -> None:
    workspace = Workspace(folder)
    try:
        rivals = {
            "ours": lambda: check(workspace.ask(Request(QUESTION, "cli")).as_json(), expected),
            "bare": lambda: bare.execute(SQL).fetchall(),
        }
        times = medians(rivals, rounds=41, warm_up=3)
    finally:
        workspace.close()
    report("Running server, beside DuckDB on its own table", times["ours"], times["bare"], 2)


def check(answer: dict, expected: list[float]) -> None:
    figures = [fact["value"] for fact in answer["facts"]]
    assert answer["status"] == "answered" and expected[0] in figures, answer["text"]


def main(rows: int, folder: Path) -> None:
    configure_logs()
    os.environ["ASKTRAIL_HOME"] = str(folder / ".asktrail")
    with duckdb.connect() as bare:
        bare.execute(f"CREATE TABLE orders AS {ROWS}", [rows])
        bare.table("orders").write_csv(str(folder / "orders.csv"))
        expected = [float(total) for _, total, _ in bare.execute(SQL).fetchall()]
        from_the_command_line(folder, expected)
        in_a_server(folder, bare, expected)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000, Path(scratch))
