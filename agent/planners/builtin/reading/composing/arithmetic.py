"""Figures that are worked out from others: shares, rates, ratios, differences, and the gap to a plan."""

from dataclasses import dataclass, field

from agent.language.calendars import Period, period_around
from agent.planners.builtin.goals import Form, NotUnderstood
from agent.planners.builtin.reading.composing.figures import adds_up, count_of, formula_of, limited
from agent.planners.builtin.reading.composing.scope import condition_of
from agent.planners.builtin.reading.composing.sketch import Sketch, described
from agent.planners.builtin.reading.parts import Figure
from agent.planners.builtin.reading.vocabulary.amounts import is_money, quantity_of, units, worths
from agent.planners.builtin.reading.vocabulary.plans import is_plan, outcomes_of
from agent.planners.builtin.reading.vocabulary.senses import Property, Quantity, Thing
from agent.planners.builtin.reading.vocabulary.sheet import Sheet
from agent.planners.builtin.reading.vocabulary.tables import implied_quantity, terms_around
from agent.query.dating import date_range, grain_of
from agent.query.plan import Aggregate, Arithmetic, Constant, DatePart, Field, Value


@dataclass
class Worked:
    """A query's measures, each with its alias if it has one."""

    measures: list[tuple[Value, str]]
    form: Form = "figures"
    lead: int = 0  # the place of the one that was asked for
    having: list[str] = field(default_factory=list)


def worked_out(sketch: Sketch, figures: list[Figure]) -> Worked:
    parts = sketch.parts
    if parts.gap:
        return _against_plan(sketch, figures)
    measures = [(formula_of(it, sketch), _alias(it)) for it in figures]
    if len(measures) > 1 and (parts.part or parts.sides or parts.per):
        raise sketch.refuse("share", "rate", "compare", "ratio")
    first = measures[0][0]
    if parts.sides:
        measures = [(limited(first, (it.condition,), sketch), "") for it in parts.sides]
    if parts.part:
        if not adds_up(first):
            raise sketch.refuse("share", "rate")
        part = limited(first, tuple(condition_of(it, sketch) for it in parts.part), sketch)
        return _quotient((part, "part"), (limited(first, (), sketch), "whole"), "share")
    if parts.per:
        return _quotient(measures[0], (_divisor(sketch), ""), "each")
    if parts.says("rate") and not parts.says("growth", "rose", "fell") and len(figures) == 1:
        return _quotient(measures[0], (_base(sketch, figures[0]), ""), "share")
    is_difference = parts.says("difference", "than") or (parts.says("more", "fewer") and not parts.rank)
    if (
        len(measures) == 2
        and parts.says("share", "ratio")
        and not (is_difference or parts.compare or parts.periods[1:])
    ):
        return _quotient(*measures, "times" if parts.says("ratio") else "share")
    if len(measures) == 2 and is_difference and not (parts.compare or parts.periods[1:]):
        gap = Arithmetic("-", measures[0][0], measures[1][0])
        extra = [(Arithmetic("/", gap, measures[1][0]), "percent_difference")] * parts.says("share")
        return Worked([*measures, (gap, "difference"), *extra], "difference", 2)
    return Worked(measures)


def _alias(figure: Figure) -> str:
    is_plain = isinstance(figure.of, Quantity) and not (figure.per or figure.function not in ("", "sum"))
    return figure.of.alias if is_plain and isinstance(figure.of, Quantity) else ""


def _quotient(part: tuple[Value, str], whole: tuple[Value, str], alias: str) -> Worked:
    return Worked(
        [part, whole, (Arithmetic("/", part[0], whole[0]), alias)], "share" if part[1] == "part" else "ratio", 2
    )


def _divisor(sketch: Sketch) -> Value:
    per, time = sketch.parts.per, sketch.parts.dated_by or sketch.home.time
    if isinstance(per, Quantity):
        return formula_of(Figure(per, "sum"), sketch)
    if isinstance(per, Thing | Property):
        return count_of(per, sketch)
    if not time or not time.column.is_date or per not in ("day", "month", "quarter", "year"):
        raise NotUnderstood("unplaced_words", sketch.setting.say(per or "day"))
    if per == "day" and (time.column.type != "DATE" or time.column.grain != "day"):
        raise NotUnderstood("unplaced_words", sketch.setting.say(per))
    sketch.assumptions.append(sketch.setting.say("assume_active", sketch.setting.say(per)))
    year = DatePart("year", time)
    serial = Arithmetic("+", Arithmetic("*", year, Constant(100)), DatePart(per, time))
    return Aggregate("count_distinct", time.table, time if per == "day" else year if per == "year" else serial)


def _base(sketch: Sketch, figure: Figure) -> Value:
    """What a rate is a rate of: refunds of the amount, defects of what was made."""
    of, home = figure.of, sketch.home
    if isinstance(of, Quantity) and of.usual == "sum" and not of.whole:
        made = implied_quantity(home, "output", sketch.setting.calendar.today) or units(home)
        bases = (
            worths(home) if is_money(of) or {"refund", "discount"} & sketch.parts.concepts else [made] if made else []
        )
        bases = [it for it in bases if it.row != of.row] or _larger_namesakes(of, home)
        if bases:
            return formula_of(Figure(bases[0]), sketch)
    raise sketch.refuse("rate")


def _larger_namesakes(part: Quantity, home: Sheet) -> list[Quantity]:
    """Calls offered, for calls abandoned. Empty unless there is just one."""
    if not isinstance(part.row, Field):
        return []
    most, terms = float(part.row.column.high or 0), set(terms_around(part.row))
    others = (it for it in home.fields if it != part.row and home.role(it) == "amount")
    found = [it for it in others if terms & set(terms_around(it)) and float(it.column.high or 0) >= most]
    return [quantity_of(it, home) for it in found if len(found) == 1]


def _against_plan(sketch: Sketch, figures: list[Figure]) -> Worked:
    parts, catalog = sketch.parts, sketch.home.catalog
    named = [it.of for it in figures if isinstance(it.of, Quantity) and it.function in ("", "sum")]
    plans, others = [it for it in named if is_plan(it, catalog)], [it for it in named if not is_plan(it, catalog)]
    if (
        len(named) < len(figures)
        or len(plans) != 1
        or others[1:]
        or plans[0].table != sketch.home.name
        or parts.sides
        or parts.per
    ):
        raise NotUnderstood("not_a_question")
    if not (others := others or outcomes_of(plans[0], catalog, sketch.setting.calendar.today)):
        raise NotUnderstood("no_actuals", described(plans[0], sketch.setting))
    outcome = sketch.pick(
        {
            sketch.setting.say(
                "column_of", column=described(it, sketch.setting), table=sketch.setting.words.table(it.table)
            ): it
            for it in others
        }
    )
    _keep_to_common_dates(sketch, outcome)
    actual, plan = (formula_of(Figure(it), sketch) for it in (outcome, plans[0]))
    measures = [
        (actual, "actual"),
        (plan, "plan"),
        (Arithmetic("-", actual, plan), "variance"),
        (Arithmetic("/", actual, plan), "attained"),
    ]
    is_filter = parts.gap in ("over", "under") and parts.noun and not parts.rank
    having = [f"{sketch.alias('variance')} {'>' if parts.gap == 'over' else '<'} 0"] if is_filter else []
    return Worked(measures, "difference", 3 if parts.gap == "used" else 2, having)


def _keep_to_common_dates(sketch: Sketch, outcome: Quantity) -> None:
    """With no period named, a whole year's plan is not set against half a year's figures."""
    parts, times = sketch.parts, (sketch.home.time, sketch.home.at(outcome.table).time)
    plan, actual = (it and date_range(it.column) for it in times)
    if parts.periods or parts.limits or not (plan and actual and times[0]) or plan == actual:
        return
    grain = max((grain_of(it.column) for it in times if it), key=("day", "month", "quarter", "year").index)
    start, end = (
        period_around(max(plan.start, actual.start), grain).start,
        period_around(min(plan.end, actual.end), grain).end,
    )
    if start <= end:
        parts.periods = [Period(start, end)]
        sketch.assumptions.append(sketch.setting.say("assume_common_dates"))
