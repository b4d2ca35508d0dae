"""Puts a question's own periods and values in the places of a verified question's. In doubt it refuses."""

import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from agent.language.calendars import Calendar, Period
from agent.language.periods import find_periods
from agent.planners.verified.question import Verified
from agent.planners.verified.terms import Term
from agent.results import Call
from connectors.text import mentions

PERIOD_ARGUMENTS = ("period", "compare")
VALUE_ARGUMENTS = ("filters", "exclude")
_FORMULAS = ("sql", "metric", "columns", "where", "having", "date_column", "sort")
_DIGITS = re.compile(r"\d+")
Arguments = dict[str, Any]


class Unfit(Exception):
    """The queries can't be trusted to follow the change."""


@dataclass(frozen=True)
class Filling:
    pairs: Sequence[tuple[Term, Term]]  # each term of the verified question, with the one in its place
    calendar: Calendar  # of the verified question
    verified: Verified

    @property
    def periods(self) -> list[tuple[Period, Period]]:
        return [(old.span.period, new.span.period) for old, new in self.pairs if old.span.period and new.span.period]

    @property
    def other_values(self) -> list[tuple[Term, Term]]:
        return [(old, new) for old, new in self.pairs if old.kind == "value" and set(old.values) != set(new.values)]

    @property
    def has_other_period(self) -> bool:
        return any(old != new for old, new in self.periods)

    def filled(self, calls: Sequence[Call]) -> list[Call] | None:
        before = [it.as_object() for it in calls]
        after = deepcopy(before)
        if (self.has_other_period or self.other_values) and self._has_own_numbers(before):
            return None
        try:
            self._fill_periods(before, after)
            self._fill_values(before, after)
        except Unfit:
            return None
        return [Call(call.tool, it) for call, it in zip(calls, after, strict=True)]

    def _fill_periods(self, before: list[Arguments], after: list[Arguments]) -> None:
        """Even the same period is written out, since "last month" has other dates on another day."""
        moves, placed, is_anchored = dict(self.periods), set(), False
        for arguments, name in ((it, name) for it in after for name in PERIOD_ARGUMENTS if it.get(name)):
            if arguments[name] in ("previous", "year_before"):
                continue
            found = [it.period for it in find_periods(str(arguments[name]), self.calendar)]
            if len(found) == 1 and found[0] in moves:
                placed.add(found[0])
                arguments[name] = str(moves[found[0]])
            else:
                is_anchored = True
        if not self.has_other_period:
            return
        # "Q2 against Q3" compares the later with the earlier, whichever is named first.
        keeps_order = all(_order(a[0], b[0]) == _order(a[1], b[1]) for a, b in combinations(self.periods, 2))
        is_also_a_name = any(self._names_data(new) for old, new in self.pairs if old.span.period != new.span.period)
        if is_anchored or placed != set(moves) or not keeps_order or is_also_a_name:
            raise Unfit

    def _names_data(self, term: Term) -> bool:
        """As "May" may."""
        return term.span.text.isalpha() and any(
            it.table in self.verified.tables for it in term.span.links if not it.partial
        )

    def _has_own_numbers(self, calls: list[Arguments]) -> bool:
        """The 12 of "sum(x)/12", a table's year or an exchange rate may have come from the period or the value."""
        said = " ".join(old.span.text for old, _ in self.pairs if old.kind != "period")
        written = str(
            [*self.verified.tables, *(it.get(name) for it in calls for name in (*_FORMULAS, *VALUE_ARGUMENTS))]
        )
        return not set(_DIGITS.findall(written)) <= {"0", *_DIGITS.findall(said), "".join(_DIGITS.findall(said))}

    def _fill_values(self, before: list[Arguments], after: list[Arguments]) -> None:
        sides = zip(*(pair for pair in self.pairs if pair[0].kind == "value"), strict=True)
        if self.other_values and any(len({str(it.values) for it in side}) < len(side) for side in sides):
            raise Unfit  # one value stands in two places
        for old, new in self.other_values:
            places = [
                (n, name, column)
                for n, arguments in enumerate(before)
                for name in VALUE_ARGUMENTS
                for column, held in arguments.get(name, {}).items()
                if self._value(old, column) in _listed(held)
            ]
            columns = {column for _, _, column in places}
            if len(columns) != 1 or not self._columns(new) <= self._columns(old):
                raise Unfit
            (column,) = columns
            was, now = self._value(old, column), self._value(new, column)
            bare = column.rpartition(".")[2]
            if now is None or bare not in self.verified.swappable or _is_in_formulas(before, bare, str(was)):
                raise Unfit
            for n, name, _ in places:
                held = zip(_listed(before[n][name][column]), _listed(after[n][name][column]), strict=True)
                after[n][name][column] = [now if first == was else latest for first, latest in held]

    def _value(self, term: Term, column: str) -> str | None:
        table, _, name = column.rpartition(".")
        found = {
            it.value
            for it in term.values
            if it.name == name and it.table in ([table] if table else self.verified.tables)
        }
        return found.pop() if len(found) == 1 else None

    def _columns(self, term: Term) -> set[tuple[str, str]]:
        return {(it.table, it.name) for it in term.values if it.table in self.verified.tables}


def _is_in_formulas(calls: list[Arguments], column: str, value: str) -> bool:
    formulas = str([it.get(name) for it in calls for name in _FORMULAS if name != "columns"]).replace("_", " ")
    return mentions(formulas, value) or mentions(formulas, column.replace("_", " "))


def _order(one: Period, other: Period) -> tuple[bool, bool]:
    return one == other, one.start < other.start


def _listed(held: object) -> list[str]:
    return list(map(str, held)) if isinstance(held, list) else [str(held)]
