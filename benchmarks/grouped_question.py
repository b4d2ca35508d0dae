"""A grouped question on 1,000,000 rows, beside the same SQL in bare DuckDB.

    python -m benchmarks.grouped_question [ROWS]

Asktrail's time is the whole question: planning, the sandbox, the checks and the trail. No result is ever cached.
"""

import compileall
import json
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import duckdb

from asktrail.logs import configure_logs
from asktrail.request import Request
from asktrail.workspace import Workspace
from benchmarks.measure import medians, report, seconds

ROWS = """
SELECT printf('R%08d', n) AS reference, DATE '2023-01-01' + (hash(n, 1) % 1000)::INT AS day,
    'Town ' || hash(n, 2) % 40 AS town, 'Zone ' || hash(n, 2) % 5 AS zone, 'Buyer ' || hash(n, 3) % 20000 AS buyer,
    (hash(n, 5) % 1000000 / 100)::DECIMAL(9, 2) AS cost
FROM range(?) AS numbers(n)"""
QUESTION = "What is the total cost by {}?"
SQL = "SELECT {}, sum(cost), count(*) FROM {} GROUP BY 1 ORDER BY 2 DESC NULLS LAST, 1"


def from_the_command_line(folder: Path, bare: duckdb.DuckDBPyConnection) -> None:
    ours = [Path(sys.executable).with_name("asktrail"), "ask", "--json", QUESTION.format("town")]
    sql = SQL.format("town", "read_csv('orders.csv')")
    theirs = [sys.executable, "-c", f"import duckdb; print(duckdb.connect().execute({sql!r}).fetchall())"]
    expected = bare.execute(SQL.format("town", "orders")).fetchall()

    def ask() -> None:
        check(json.loads(subprocess.check_output(ours, cwd=folder)), expected)

    first = seconds(ask)
    times = medians({"ours": ask, "bare": lambda: subprocess.check_output(theirs, cwd=folder)}, rounds=15)
    report("Command line, beside Python reading the CSV with DuckDB", times["ours"], times["bare"], 2.5)
    report("  the first time, loading the table", first, times["bare"])


def in_a_server(workspace: Workspace, bare: duckdb.DuckDBPyConnection, column: str) -> None:
    sql, answers = SQL.format(column, "orders"), []
    rivals = {
        "ours": lambda: answers.append(workspace.ask(Request(QUESTION.format(column), "cli")).as_json()),
        "bare": lambda: bare.execute(sql).fetchall(),
    }
    times, expected = medians(rivals, rounds=101, warm_up=3), bare.execute(sql).fetchall()
    for answer in answers:
        check(answer, expected)
    report(f"Server, {len(expected)} groups, beside DuckDB on its own table", times["ours"], times["bare"], 1.5)
    step = statistics.median(answer["steps"][0]["ms"] for answer in answers) / 1_000
    report("  its query alone, through the sandbox", step, times["bare"])


def check(answer: dict, expected: list[tuple]) -> None:
    figures = [fact["value"] for fact in answer["facts"]]
    assert answer["status"] == "answered" and figures[:5] == [float(row[1]) for row in expected[:5]], answer["text"]


def main(rows: int, folder: Path) -> None:
    configure_logs()
    os.environ["ASKTRAIL_HOME"] = str(folder / ".asktrail")
    for package in ("agent", "asktrail", "audit", "config", "connectors"):  # as an installer does
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    with duckdb.connect() as bare, closing(Workspace(folder)) as workspace:
        bare.execute(f"CREATE TABLE orders AS {ROWS}", [rows])
        bare.table("orders").write_csv(str(folder / "orders.csv"))
        from_the_command_line(folder, bare)
        for column in ("zone", "town"):
            in_a_server(workspace, bare, column)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000, Path(scratch))
