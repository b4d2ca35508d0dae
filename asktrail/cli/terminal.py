"""Printing. Text from people and sources is never read as markup or as control codes."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_OBVIOUS = ("metric", "sql", "name", "query", "document", "expression", "question")
OUTCOME_STYLES = {"ok": "green", "not_found": "yellow", "ambiguous": "yellow"}


def plain(value: object, style: str = "") -> Text:
    return Text(_CONTROLS.sub("\ufffd", "" if value is None else str(value)), style)


def show(*parts: Any) -> None:
    Console(highlight=False).print(*parts)


def warn(message: str) -> None:
    Console(stderr=True).print(plain(message, "yellow"), soft_wrap=True)


def outcome_text(outcome: str) -> Text:
    return plain(outcome, OUTCOME_STYLES.get(outcome, "red"))


def call_text(tool: str, arguments: dict[str, Any]) -> Text:
    def brief(value: Any) -> str:
        if isinstance(value, dict):
            return "; ".join(f"{name}: {brief(item)}" for name, item in value.items())
        return ", ".join(map(brief, value)) if isinstance(value, list) else " ".join(str(value).split())

    said = "  ".join(
        brief(value) if name in _OBVIOUS else f"{name}={brief(value)}" for name, value in arguments.items()
    )
    return plain(tool[:40], "cyan") + plain(f" {said[:200]}")


def grid(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    listed = list(rows)
    for n, header in enumerate(headers):
        is_number = any(isinstance(row[n], int | float) for row in listed)
        table.add_column(plain(header), justify="right" if is_number else "left", overflow="fold")
    for row in listed:
        table.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    return table


@contextmanager
def indexing_bar() -> Iterator[Callable[[int, int], None]]:
    """Appears only while there are documents to index or many workbooks to read, and only on a terminal."""
    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False)
    task = bar.add_task("Reading files")

    def advance(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        if console.is_terminal:
            (bar.start if done < total else bar.stop)()

    try:
        yield advance
    finally:
        if console.is_terminal:
            bar.stop()
