"""Compares the index of runs with what the events give. The index is also a witness of events that are gone."""

from typing import Any

from sqlalchemy import Connection, select

from audit.store.engines import streamed
from audit.store.schema import run_tags
from audit.store.tags import COLUMNS, Tagger


class IndexCheck:
    """Give it every event in order, and then end it."""

    def __init__(self, connection: Connection) -> None:
        self.first_difference: int | None = None
        self.lacking = 0  # rows that an event gives and the index doesn't hold
        self.altered: list[tuple[Any, ...]] = []  # rows that the index holds and their event doesn't give
        self.lost: tuple[int, int] | None = None  # the first and last event that it names and the trail doesn't hold
        in_order = select(*(run_tags.c[it] for it in COLUMNS)).order_by(run_tags.c.seq, run_tags.c.tag)
        self._stored = streamed(connection, in_order)
        self._rows = map(tuple, self._stored)  # which compare quicker than rows
        self._row = next(self._rows, None)
        self._tagger = Tagger(connection)

    def expect(self, seq: int, run_id: str, time: str, type: str, data: str) -> None:
        given, held = self._tagger.rows(seq, run_id, time, type, data), []
        while self._row and isinstance(self._row[0], int | float) and self._row[0] <= seq:
            held.append(self._row)
            self._row = next(self._rows, None)
        if held != given:
            self.first_difference = self.first_difference or seq
            self.lacking += len({*given} - {*held})
            for row in held:
                if row not in given:
                    self._note(row, has_event=(row[0], row[-1]) == (seq, run_id))

    def end(self) -> None:
        while self._row:
            self._note(self._row, has_event=False)
            self._row = next(self._rows, None)

    def close(self) -> None:
        self._stored.close()

    def _note(self, row: tuple[Any, ...], *, has_event: bool) -> None:
        if has_event or not isinstance(row[0], int):
            self.altered.append(row)
        else:
            self.lost = (self.lost[0] if self.lost else row[0], row[0])
