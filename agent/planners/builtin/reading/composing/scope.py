"""The arguments that say which rows and dates a query covers."""

from datetime import date
from typing import Any

from agent.language.figures import Figure as Amount
from agent.planners.builtin.goals import NotUnderstood
from agent.planners.builtin.reading.composing.implied import worth
from agent.planners.builtin.reading.composing.sketch import Sketch
from agent.planners.builtin.reading.parts import Bound, Figure, Restriction
from agent.planners.builtin.reading.vocabulary.senses import Holds, Quantity
from agent.query.dating import time_of
from agent.query.plan import Condition, Constant, Field, Test, Value, fields_in
from connectors.tables.stored.derived import wide_form

MAX_AGE = 100


def scope_of(sketch: Sketch, restrictions: list[Restriction], *, by_time: bool = False) -> dict[str, Any]:
    """Without the period itself. `by_time` says that the query goes by dates even if it has none."""
    arguments: dict[str, Any] = {"filters": {}, "exclude": {}, "where": []}
    conditions = [condition_of(it, sketch) for it in restrictions]
    if time := _time(sketch, by_time):
        sketch.fields.append(time)
        conditions += [
            _limit(time, operator, it.start if operator == "<" else it.end) for operator, it in sketch.parts.limits
        ]
        if time.column.blanks and time != sketch.home.time and not (sketch.parts.periods or sketch.parts.limits):
            conditions.append(Test(time, "blank", negated=True))
        if time != time_of(sketch.home.reach) and (sketch.parts.periods or by_time):
            arguments["date_column"] = sketch.column(time)
    for it in conditions:
        listed = arguments["exclude" if it.negated else "filters"]
        if (
            isinstance(it, Test)
            and (values := _values(it))
            and isinstance(it.subject, Field)
            and sketch.column(it.subject) not in listed
        ):
            listed[sketch.column(it.subject)] = values
        else:
            arguments["where"].append(sketch.written(it))
    return arguments


def condition_of(it: Restriction, sketch: Sketch) -> Condition:
    """As each row is tested."""
    if isinstance(it, Holds):
        return it.condition
    figure = bounded(it, sketch)
    if not isinstance(figure.of, Quantity) or not figure.of.row or figure.function or figure.of.where:
        raise NotUnderstood("not_a_question")
    if figure.of.table not in sketch.home.reach.paths:
        raise NotUnderstood("unplaced_words", figure.of.name)
    return test_of(it, figure.of.row, sketch)


def on_groups(sketch: Sketch, *, has_figure: bool, is_counting: bool = False) -> list[Bound]:
    """The thresholds that are on a group's total, and not on each row."""
    parts, home, found = sketch.parts, sketch.home, list[Bound]()
    is_grouped = not home.is_row(parts.noun) and any(it and not home.is_row(it) for it in (parts.noun, *parts.by))
    named = [*(thing for _, thing in parts.passed), *(it.of for it in parts.figures)]
    for it in (it for it in parts.where if isinstance(it, Bound)):
        of = it.figure.of if it.figure else None
        is_aggregate = it.figure and (it.figure.function or not isinstance(of, Quantity) or not of.row)
        is_a_cell = isinstance(of, Quantity) and (of.table != home.name or (is_counting and of.usual != "sum"))
        is_of_row = is_a_cell or isinstance(it.limit, Quantity | int) or it.operator == "in"
        if is_grouped and (is_aggregate or (not is_of_row and (of in named or not has_figure))):
            found.append(it)
        elif not is_of_row and home.whole in named and not home.is_row(home.whole):
            raise NotUnderstood("not_a_question")  # it is on whole orders, and the figure is over their lines
    return found


def bounded(it: Bound, sketch: Sketch) -> Figure:
    """The figure that it tests. "Orders over 500" means their amount, and "staff over 50" their age."""
    if it.figure:
        return it.figure
    assert isinstance(it.limit, Amount)
    if it.limit.scale < 1 or it.limit.unit:
        raise NotUnderstood("no_measure", str(it.limit.number))
    is_age = sketch.home.is_register and it.limit.value < MAX_AGE
    if is_age and (age := sketch.vocabulary.quantity_of("age")):
        return Figure(age)
    return Figure(worth(sketch, str(it.limit.value)))


def test_of(it: Bound, subject: Value, sketch: Sketch) -> Test:
    limit = it.limit
    if isinstance(limit, Quantity):
        if not limit.row:
            raise NotUnderstood("unplaced_words", limit.name)
        return Test(subject, it.operator, (limit.row,), it.negated)
    value = _in_own_unit(limit, subject, sketch) if isinstance(limit, Amount) else limit
    return Test(subject, it.operator, (Constant(value),), it.negated)


def _in_own_unit(amount: Amount, subject: Value, sketch: Sketch) -> int | float:
    """A column may hold 12% as 12 or as 0.12, and a million as 1,000 thousands."""
    columns = [it.column for it in fields_in(subject)]
    value = -amount.value if amount.is_negative else amount.value
    if amount.scale < 1 and len(columns) == 1 and not columns[0].percent and float(columns[0].high or 0) > 1:
        if sketch.home.at(fields_in(subject)[0].table).role(fields_in(subject)[0]) != "rate":
            raise NotUnderstood("no_measure", f"{amount.number:g}%")
        value *= 100
    scale = max((it.scale for it in columns), default=1)
    value = round(value / scale, 9)
    return int(value) if value == int(value) else value


def _values(test: Test) -> list[str]:
    is_listed = test.operator == "in" and isinstance(test.subject, Field) and not test.subject.column.is_number
    values = [it.value for it in test.operands if isinstance(it, Constant)] if is_listed else []
    return [str(it).lower() if isinstance(it, bool) else str(it) for it in values]


def _limit(time: Field, operator: Any, day: date) -> Test:
    if time.column.is_number and (day.month, day.day) != ((1, 1) if operator == "<" else (12, 31)):
        raise NotUnderstood("only_years", time.table)
    return Test(time, operator, (Constant(day if time.column.is_date else day.year),))


def _time(sketch: Sketch, by_time: bool) -> Field | None:
    """The date that the query goes by, if it goes by any."""
    parts, home = sketch.parts, sketch.home
    if not (parts.periods or parts.limits or by_time):
        return None
    if parts.dated_by:
        return parts.dated_by
    states = [it for it in (*parts.where, *parts.part) if isinstance(it, Holds)]
    if dated := [it.date for it in states if it.date and it not in parts.part]:
        return dated[0]
    if present := [it for it in states if it.is_present]:
        raise NotUnderstood("past_state", sketch.setting.words.condition(present[0].condition))
    if home.is_register and not home.profile.is_time_declared:
        raise NotUnderstood("past_state", sketch.setting.words.table(home.name))
    if home.time:
        if not time_of(home.reach):
            sketch.assumptions.append(sketch.setting.say("assume_date", sketch.setting.words.value(home.time)))
        return home.time
    if dates := {sketch.setting.words.value(it): it for it in home.fields if it.column.is_date}:
        return sketch.pick(dates)
    if home.has_periods_as_columns or wide_form(home.table):
        raise NotUnderstood("periods_as_columns", wide_form(home.table) or home.name)
    raise NotUnderstood("no_dates", sketch.setting.words.table(home.name))
