"""Runs untrusted SQL in child processes, which can be killed when DuckDB's own limits don't bind."""

import contextlib
import json
import os
import threading
from collections.abc import Sequence
from concurrent.futures import wait
from dataclasses import dataclass
from datetime import date
from typing import Any

from connectors.background import start
from connectors.deadline import Deadline
from connectors.outcomes import Outcome, SourceError
from connectors.processes.children import end, spawn
from connectors.sandbox.shape import Condition, Shape
from connectors.tables.model import Table

MAX_SQL_CHARACTERS = 100_000
MAX_CHILDREN = 4 if (os.cpu_count() or 1) <= 2 else 8  # each holds about 100 MB
POLL_SECONDS = 0.02


@dataclass(frozen=True)
class QueryResult:
    columns: tuple[str, ...]
    rows: list[list[Any]]  # JSON-ready
    total: int  # the true row count, also when `rows` is cut
    truncated: bool
    tables: tuple[str, ...]  # the real tables that the query reads
    columns_used: frozenset[str]  # their columns that it refers to
    shape: Shape


_early: list["_Child"] = []


def start_early() -> None:
    """Has a child load while a command is still importing. The first sandbox that needs one takes it over."""
    with contextlib.suppress(SourceError):  # a query will meet the fault and report it
        _early[:] = _early or [_Child()]


class Sandbox:
    """A pool of children, each running one query at a time. Safe to share between threads."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._children: set[_Child] = set()
        self._idle: list[_Child] = []

    def query(
        self, sql: str, tables: Sequence[Table], deadline: Deadline, max_rows: int, today: date | None = None
    ) -> QueryResult:
        """`today`, when given, is what `current_date` and `now()` mean."""
        if len(sql) > MAX_SQL_CHARACTERS:
            raise SourceError(Outcome.INVALID_REQUEST, f"The query is longer than {MAX_SQL_CHARACTERS:,} characters.")
        files = {table.name: str(table.data.absolute()) for table in tables}
        request = {"sql": sql, "files": files, "max_rows": max(max_rows, 0), "today": today and today.isoformat()}
        child = self._take(deadline)
        reusable = False
        try:
            reply = child.ask(request, deadline)
            reusable = not reply.get("spent")
        finally:
            self._give_back(child, reusable)
        if "error" in reply:
            raise SourceError(Outcome(reply["outcome"]), reply["error"])
        shape: dict[str, Any] = {name: tuple(it) if isinstance(it, list) else it for name, it in reply["shape"].items()}
        shape["conditions"] = tuple(Condition(*it) for it in shape["conditions"])
        return QueryResult(
            columns=tuple(reply["columns"]),
            rows=reply["rows"],
            total=reply["total"],
            truncated=reply["total"] > len(reply["rows"]),
            tables=tuple(reply["tables"]),
            columns_used=frozenset(reply["columns_used"]),
            shape=Shape(**shape),
        )

    def warm(self) -> None:
        """Starts a child without waiting for it, so that it loads while the caller does other work."""
        with self._changed, contextlib.suppress(SourceError):  # a query will meet the fault and report it
            if not self._children:
                self._idle.append(self._spawn())

    def close(self) -> None:
        """Ends every child, busy or not. A later query starts a new one."""
        with self._changed:
            for child in self._children:
                child.kill()
            self._children.clear()
            self._idle.clear()

    def _spawn(self) -> "_Child":
        child = _early.pop() if _early else _Child()
        self._children.add(child)
        return child

    def _take(self, deadline: Deadline) -> "_Child":
        with self._changed:
            while True:
                deadline.check()
                if self._idle:
                    child = self._idle.pop()
                    if child.process.poll() is None:
                        return child
                    self._give_back(child, reusable=False)
                elif len(self._children) < MAX_CHILDREN:
                    return self._spawn()
                else:
                    self._changed.wait(POLL_SECONDS)

    def _give_back(self, child: "_Child", reusable: bool) -> None:
        if not reusable:
            child.kill()
        with self._changed:
            if reusable and child in self._children:
                self._idle.append(child)
            else:
                self._children.discard(child)
            self._changed.notify()


class _Child:
    """Takes one line of JSON and answers with one. It exits when its input closes, so it can't outlive us."""

    def __init__(self) -> None:
        self._ended_by_us = False
        self.process = spawn("connectors.sandbox.child", "the SQL engine")

    def ask(self, request: dict[str, Any], deadline: Deadline) -> dict[str, Any]:
        exchange = start(lambda: self._exchange(json.dumps(request).encode() + b"\n"))
        while not wait([exchange], POLL_SECONDS).done:
            if not deadline.remaining:
                raise SourceError(Outcome.TIMEOUT, "the query did not finish within the time limit")
        line = exchange.result()
        if line.endswith(b"\n"):
            return dict(json.loads(line))
        if self.process.wait() < 0 and not self._ended_by_us:
            raise SourceError(Outcome.INVALID_REQUEST, "The query was killed, most likely for using too much memory.")
        raise SourceError(Outcome.UNAVAILABLE, "the SQL engine stopped unexpectedly")

    def _exchange(self, line: bytes) -> bytes:
        assert self.process.stdin and self.process.stdout
        try:
            self.process.stdin.write(line)
            self.process.stdin.flush()
            return self.process.stdout.readline()
        except (OSError, ValueError):  # it died, or was killed and its pipes closed
            return b""

    def kill(self) -> None:
        self._ended_by_us = True
        end(self.process)
