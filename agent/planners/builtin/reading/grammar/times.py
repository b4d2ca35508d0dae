"""Reads a clause's periods, the date that they go by, and the time between two dates."""

from dataclasses import replace

from agent.language.calendars import Period, shifted
from agent.language.lexicon import lexicon
from agent.language.tokens import lowered
from agent.planners.builtin.goals import NotUnderstood
from agent.planners.builtin.reading.grammar.clause import SLIGHT, Clause
from agent.planners.builtin.reading.parts import Operator
from agent.planners.builtin.reading.vocabulary.amounts import days_between
from agent.planners.builtin.reading.vocabulary.senses import Holds, Property, Quantity
from agent.query.plan import Field, Test

_LEADING: dict[str, Operator] = {"before": "<", "until": "<=", "after": ">"}
_TRAILING: dict[str, Operator] = {"before_it": "<", "after_it": ">"}
_COMPARING = ("compare", "difference", "than", "rose", "fell", "growth")
_STEPS = ("year", "quarter", "month", "week")


def read_periods(clause: Clause) -> None:
    parts = clause.parts
    for n in clause.free():
        if not (period := clause.units[n].period):
            continue
        marks = [(n - 1, it) for role, it in _LEADING.items() if clause.is_free(n - 1, role)]
        marks += [(n + 1, it) for role, it in _TRAILING.items() if clause.is_free(n + 1, role)]
        if marks:
            parts.limits.append((marks[0][1], period))
        elif n and lowered(clause.units[n - 1].text) == "to" and not clause.free(*_COMPARING):
            raise clause.refuse(n - 1, n)  # "to March" is not "in March"
        else:
            parts.periods.append(period)
        clause.restrict(n, [], *(at for at, _ in marks[:1]))
    for unit in _STEPS:
        for n in clause.free(f"{unit}_back"):
            parts.compare, parts.step = "year_before" if unit == "year" else "previous", unit
            clause.restrict(n, [])
    if len(parts.periods) == 2 and not parts.compare and clause.free(*_COMPARING):
        short, long = sorted(parts.periods, key=lambda it: it.days)
        if short == long:  # "last month" and "the month before" both count back from today
            parts.periods, parts.compare = [short], "previous"
        elif long == shifted(short.start, "year", -1) and short.days < 365:  # "this March against last year"
            parts.periods, parts.compare = [short], "year_before"
    parts.periods = list(dict.fromkeys(parts.periods))
    if _differ_in_length(parts.periods) or (parts.compare and parts.periods[1:]):
        raise clause.refuse(*(n for n, it in enumerate(clause.units) if it.period))


def read_lengths(clause: Clause) -> None:
    """Makes a figure of "days from ordered to shipped", or of "how long to resolve"."""
    words = [n for n in clause.free("length") if not clause.plays(clause.beside(n, -1, *SLIGHT), "by", "which")]
    dates = {n: it for n in clause.free() if (it := _moment(clause, n))}
    if not words or not dates or len(dates) > 2:
        return
    ends = list(dates.values()) if len(dates) == 2 else [clause.parts.home.time, *dates.values()]
    first, last = ends
    if not first or not last or first == last or not first.column.is_date:
        return
    if (last.column.low or "") < (first.column.low or "") and len(dates) == 2:
        first, last = last, first
    at, *others = sorted([*dates, *words])
    length = days_between(first, last, clause.parts.home.name)
    kept = frozenset().union(*(clause.units[n].roles for n in words)) & {"highest", "lowest"}
    clause.units[at] = replace(clause.units[at], sense=length, roles=kept, is_inferred=False)
    between = [n for n in clause.free("and", "compare", "until", "after_it") if min(dates) - 1 <= n <= max(dates) + 1]
    clause.use(*others, *between)
    clause.modifiers |= {*others, *between}


def read_order_of_dates(clause: Clause) -> None:
    """ "Shipped after the due date"."""
    dates = {n: it for n in clause.free() if (it := _moment(clause, n))}
    for n in clause.free("after", "before", "later", "earlier")[:1] if len(dates) == 2 else ():
        first, second = dates.values()
        test = Test(first, ">" if clause.plays(n, "after", "later") else "<", (second,))
        clause.restrict(n, [Holds(first.table, test)], *dates, *clause.free("than"))


def read_dates(clause: Clause) -> None:
    """A date that is named may date the periods, be asked for, or stand for "has such a date"."""
    parts = clause.parts
    has_time = (
        parts.periods
        or parts.limits
        or parts.compare
        or any(isinstance(it, str) for it in (*parts.by, parts.noun, parts.per))
    )
    for n in clause.free():
        if not (field := clause.date(n)):
            continue

        negation = it if clause.is_free(it := clause.beside(n, -1, *SLIGHT, "now", "verb"), "not") else None
        if negation is not None and not field.column.blanks and field == parts.home.time:
            raise clause.refuse(negation)
        if negation is not None:
            clause.restrict(n, [Holds(field.table, Test(field, "blank"))], negation)
        elif has_time or (parts.rank and parts.rank.plays("latest", "earliest")):
            if parts.dated_by not in (None, field):
                raise clause.refuse(n)
            parts.dated_by = field
        elif clause.names_a_date(n) or clause.free("when"):
            parts.shown.append(Property(field))
        elif field.column.blanks and ("due" not in clause.units[n].concepts or clause.free("with")):
            clause.restrict(n, [Holds(field.table, Test(field, "blank", negated=True))])
        elif field != parts.home.time or parts.home.is_register or (clause.free("who") and not parts.rank):
            raise clause.refuse(n)
        clause.use(n)
        _refuse_past_state(clause, n)


def _refuse_past_state(clause: Clause, n: int) -> None:
    """What was open in March is not what was opened in March."""
    if (
        clause.parts.periods
        and lexicon().is_one_of("lasting", clause.units[n].text)
        and clause.parts.home.about("status")
    ):
        raise NotUnderstood("past_state", clause.units[n].text)


def _moment(clause: Clause, n: int) -> Field | None:
    sense = clause.sense(n)
    return None if isinstance(sense, Quantity) else sense.date if isinstance(sense, Holds) else clause.date(n)


def _differ_in_length(periods: list[Period]) -> bool:
    return bool(periods) and max(it.days for it in periods) > 1.5 * min(it.days for it in periods)
