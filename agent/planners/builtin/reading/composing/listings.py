"""Queries that give rows: a list of things, one thing's details, the largest or the latest."""

from itertools import islice
from typing import Any

from agent.planners.builtin.goals import Measure
from agent.planners.builtin.reading.composing.scope import condition_of, scope_of
from agent.planners.builtin.reading.composing.sketch import Sketch
from agent.planners.builtin.reading.parts import Bound, Subject
from agent.planners.builtin.reading.vocabulary.amounts import worths
from agent.planners.builtin.reading.vocabulary.senses import Holds, Property, Quantity
from agent.planners.builtin.reading.vocabulary.sheet import Sheet
from agent.query.plan import Field, Order, Test, Value, fields_in

USUAL_COLUMNS = 7
RANKED_ROWS = 10
_OF_WORK = ("status", "owner", "due", "url")


def names_rows(sketch: Sketch) -> bool:
    """Whether a condition picks rows by their own name or key."""
    home = sketch.home
    tests = (it.condition for it in sketch.parts.where if isinstance(it, Holds) and not it.condition.negated)
    return any(
        isinstance(it, Test)
        and it.operator == "in"
        and it.subject in (*home.label, *home.key[:1] * (len(home.key) == 1))
        for it in tests
    )


def listing(
    sketch: Sketch, shown: list[Subject], sort: Quantity | Field | None = None, order: Order | None = None
) -> Measure:
    """With `order`, only the rows at that end."""
    parts, home = sketch.parts, sketch.home
    if parts.periods[1:] or parts.compare or parts.sides or parts.part:
        raise sketch.refuse("compare", "share")
    if home.is_tracker and names_rows(sketch):  # "is it blocked?" is answered by showing it, whether it is or not
        keys = [it for it in parts.where if isinstance(it, Holds) and set(fields_in(it.condition)) <= set(home.label)]
        flags = (each for it in parts.where if isinstance(it, Holds) for each in fields_in(it.condition))
        shown, parts.where = [*shown, *(Property(it) for it in flags if it.column.type == "BOOLEAN")], [*keys]
    varying = sorted(
        (it for it in home.fields if it.column.distinct > 1), key=lambda it: not home.is_party(Property(it))
    )
    label = list(home.label or varying[:1] or home.fields[:1])
    if all(it.column.is_date for it in label) and not home.profile.has_readings:  # a date names nothing
        codes = (it for it in varying if home.role(it) == "id" and 2 * it.column.distinct > home.table.rows)
        label = [*islice(codes, 1), *label]
    asked: list[Value] = [it for each in shown for it in sketch.label(each)]
    asked += [it.of.row for it in parts.figures if isinstance(it.of, Quantity) and it.of.row and it.of is not sort]
    is_lookup = bool(asked) and names_rows(sketch) and not home.is_tracker
    key = sort.row if isinstance(sort, Quantity) else sort
    tested = [_subject(it, sketch) for it in parts.where]
    columns: list[Value] = [*label, *([key] if key else []), *asked]
    extras = list[Value]()
    if not is_lookup:
        columns += [it for each in tested for it in each] + ([parts.dated_by] if parts.dated_by else [])
        usual = [it for it in _usual(home) if it not in columns]
        extras = usual if home.is_tracker else usual[: max(USUAL_COLUMNS - len(set(columns)), 0)]
        columns += extras
    aliases = {sort.row: sort.alias} if isinstance(sort, Quantity) and sort.row else {}
    names = {it: sketch.written(it, aliases.get(it, "")) for it in columns}
    sketch.fields = [it for it in sketch.fields if it not in extras]  # no word asked for those
    arguments: dict[str, Any] = {"columns": list(names.values()), **scope_of(sketch, parts.where)}
    arguments["period"] = str(parts.periods[0]) if parts.periods else None
    if key:
        arguments |= {"sort": sketch.written(key), "order": order}
    if not order:
        return Measure(arguments, home.name, "details" if is_lookup or names_rows(sketch) else "listing")
    if isinstance(sort, Quantity):
        return Measure(
            arguments | {"limit": max(parts.top, RANKED_ROWS)},
            home.name,
            "ranking",
            top=parts.top or 1,
            labels=len(label),
        )
    return Measure(arguments | {"limit": parts.top or 1}, home.name, "details")


def _subject(it: Holds | Bound, sketch: Sketch) -> list[Value]:
    """What a condition tests, unless every row would show the same."""
    condition = condition_of(it, sketch)
    if not isinstance(condition, Test):
        return list(fields_in(condition))
    is_one_value = condition.operator in ("in", "blank") and len(condition.operands) < 2 and not condition.negated
    return [] if is_one_value else [condition.subject, *fields_in(*condition.operands)]


def _usual(home: Sheet) -> list[Value]:
    """What tells the most about a row."""
    if home.is_tracker:
        return [it for name in _OF_WORK for it in home.fields if it.column.name == name]
    parties = [
        it for parent in home.parents.values() if len(parent.label) == 1 or parent.is_staff for it in parent.label[:2]
    ]
    amounts = [it.row for it in worths(home)[:1] if isinstance(it.row, Field)]
    labels = [it for it in home.fields if home.role(it) == "label" and it.column.distinct > 1]
    labels.sort(key=lambda it: not home.is_party(Property(it)) and it not in home.about("status"))
    time = [home.time] if home.time else []
    return list(dict.fromkeys([*time, *amounts, *parties[:2], *labels[:3]]))
