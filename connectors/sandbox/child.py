"""The sandbox's child process. Each query gets a new connection to a locked engine, with only the tables it names."""

import json
import math
import os
import queue
import threading
from datetime import date, datetime, time
from decimal import Decimal
from functools import partial
from typing import IO, Any

import duckdb
import pyarrow

from connectors.outcomes import Outcome, SourceError
from connectors.processes.children import limit_memory, memory_caps, pipes_to_parent
from connectors.sandbox.guard import inspect, refuse
from connectors.sandbox.medians import MACROS, with_exact_medians
from connectors.sandbox.shape import shape_of

ENGINE_MEMORY = 2**30
PROCESS_MEMORY = 2 * 2**30  # DuckDB's own limit doesn't bind scalar functions such as repeat()
MAX_THREADS = 4
MAX_TEXT = 2_000
SPARE_CELLS = 10_000  # fetching this many, just to count their rows, is cheaper than running the query again
MAX_REPLY_BYTES = 64_000_000
OUT_OF_MEMORY = "The query ran out of memory. Filter or aggregate earlier, and check that every join has a condition."
LOCKDOWN = """
    SET GLOBAL default_collation = 'nocase'; SET GLOBAL TimeZone = 'UTC';
    SET GLOBAL temp_directory = ''; SET GLOBAL python_enable_replacements = false;
    SET disabled_filesystems = 'LocalFileSystem'; SET enable_external_access = false; SET lock_configuration = true;
"""
CLOCKS = {
    "DATE": ("current_date", "today"),
    "TIMESTAMP": ("now", "get_current_timestamp", "current_localtimestamp", "transaction_timestamp"),
}


def main() -> None:
    incoming, replies = pipes_to_parent()
    limit_memory(PROCESS_MEMORY, memory_caps())
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()
    engine, served = _start_engine(), set[str]()
    while True:
        request = json.loads(requests.get())
        # Starting an engine takes longer than most queries, so it is kept while it has seen nothing that is now closed.
        if not served.issubset(request["files"].values()):
            engine, served = _restart(engine), set()
        with engine.cursor() as connection:
            reply, read = _reply(connection, request)
            replies.write(reply + b"\n")
            replies.flush()
        if read is None:  # some faults leave the engine unusable
            engine, served = _restart(engine), set()
        else:
            served.update(request["files"][name] for name in read)


def _listen(incoming: IO[bytes], requests: queue.SimpleQueue[bytes]) -> None:
    for line in incoming:
        requests.put(line)
    os._exit(0)  # the parent is gone, perhaps in the middle of a query


def _start_engine() -> duckdb.DuckDBPyConnection:
    engine = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": f"{ENGINE_MEMORY}B",
            "threads": min(os.cpu_count() or 1, MAX_THREADS),
        }
    )
    return engine.execute(LOCKDOWN)


def _restart(engine: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    engine.close()
    return _start_engine()


def _reply(connection: duckdb.DuckDBPyConnection, request: dict[str, Any]) -> tuple[bytes, list[str] | None]:
    """The reply, and the tables that were read: None if the query failed."""
    spent = False
    try:
        found = _run(connection, **request)
        reply = json.dumps(found).encode()
        if len(reply) <= MAX_REPLY_BYTES:
            return reply, found["tables"]
        fault = refuse(f"The result is larger than {MAX_REPLY_BYTES // 10**6} MB. Select fewer columns or rows.")
    except SourceError as error:
        fault = error
    except RecursionError:
        fault = refuse("The query is nested too deeply.")
    except (duckdb.Error, MemoryError, OverflowError, ValueError) as error:
        # A failure in the middle of a streamed result arrives under another class.
        spent = isinstance(error, MemoryError) or any(
            sign in str(error) for sign in ("Out of Memory Error", "bad_alloc", "Allocation failure")
        )
        fault = refuse(OUT_OF_MEMORY if spent else str(error).partition("\nStack Trace")[0])
    return json.dumps({"outcome": fault.outcome, "error": _cut(fault.detail), "spent": spent}).encode(), None


def _run(
    connection: duckdb.DuckDBPyConnection, sql: str, files: dict[str, str], max_rows: int, today: str | None
) -> dict[str, Any]:
    if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in sql):
        raise refuse("The query holds a character that is not valid text.")
    tree = _parse(connection, sql)
    reads = inspect(tree, files)
    used: set[str] = set()
    for name in reads.tables:
        table = _open(name, files[name])
        connection.register(name, table)
        columns = {column.lower() for column in table.column_names}
        used |= columns if name in reads.whole else columns & reads.names
    if today:
        _set_clock(connection, today, sql)
    exact = with_exact_medians(tree)
    if exact != tree:
        connection.execute(MACROS)
    connection.execute("BEGIN TRANSACTION READ ONLY")
    names = None
    if exact != tree:
        names, sql = connection.sql(sql).columns, _unparse(connection, exact)
    result = connection.execute(sql)
    names = [_cut(name) for name in names or (column[0] for column in result.description)]
    enough = max(max_rows, SPARE_CELLS // len(names))
    rows = result.fetchmany(enough + 1)
    total = len(rows)
    if total > enough:
        connection.abort()
        total = max(total, connection.execute(f"SELECT count(*) FROM query({_literal(sql)})").fetchall()[0][0])
    cells = zip(*map(_column, zip(*rows[:max_rows], strict=True)), strict=True)
    found = {"columns": names, "rows": [*cells], "total": total, "tables": [*reads.tables], "columns_used": [*used]}
    return found | {"shape": shape_of(tree["statements"][0]["node"], partial(_evaluate, connection))}


def _literal(text: str) -> str:
    """Binding a parameter instead would make the client look for pandas and numpy."""
    return "'" + text.replace("'", "''") + "'"


def _parse(connection: duckdb.DuckDBPyConnection, sql: str) -> Any:
    return json.loads(connection.execute(f"SELECT json_serialize_sql({_literal(sql)})").fetchall()[0][0])


def _unparse(connection: duckdb.DuckDBPyConnection, tree: Any) -> str:
    return str(connection.execute(f"SELECT json_deserialize_sql({_literal(json.dumps(tree))})").fetchall()[0][0])


def _evaluate(connection: duckdb.DuckDBPyConnection, expression: dict[str, Any]) -> str | None:
    """The expression has passed the guard as part of its query, and runs under the same lock."""
    try:
        tree = _parse(connection, "SELECT 1")
        tree["statements"][0]["node"]["select_list"] = [expression]
        return str(_column(connection.execute(_unparse(connection, tree)).fetchall()[0])[0])
    except (duckdb.Error, IndexError):
        return None


def _open(name: str, file: str) -> Any:
    try:
        return pyarrow.ipc.open_file(pyarrow.memory_map(os.fsencode(file))).read_all()
    except (OSError, pyarrow.ArrowException):
        raise SourceError(Outcome.UNAVAILABLE, f"the cached copy of {name} is missing or damaged") from None


def _set_clock(connection: duckdb.DuckDBPyConnection, today: str, sql: str) -> None:
    if any(word in sql.lower() for word in ("current_", "now", "today", "_timestamp", "localtimestamp")):
        for kind, functions in CLOCKS.items():
            for function in functions:
                connection.execute(f"CREATE TEMP MACRO \"{function}\"() AS {kind} '{today}'")


def _column(values: tuple[Any, ...]) -> list[Any]:
    # date_trunc() turns dates into timestamps; a column of midnights reads better as the dates they were.
    if all(isinstance(value, datetime) and value.time() == time.min for value in values if value is not None):
        values = tuple(value and value.date() for value in values)
    return [_cell(value) for value in values]


def _cell(value: Any) -> Any:
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, dict):
        return _cut("{" + ", ".join(f"{_cell(key)}: {_cell(item)}" for key, item in value.items()) + "}")
    if isinstance(value, list | tuple):
        return _cut(json.dumps([_cell(item) for item in value[:MAX_TEXT]], ensure_ascii=False))
    return _cut(str(value))


def _cut(text: str) -> str:
    return text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}… [cut]"


if __name__ == "__main__":
    main()
