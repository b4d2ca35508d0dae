"""Figures that are worked out from others: shares, rates, ratios and differences."""

from dataclasses import dataclass, field
from functools import partial, reduce

from agent.language.lexicon import lexicon
from agent.language.thesaurus import is_about
from agent.planners.builtin.goals import Form, NotUnderstood
from agent.planners.builtin.reading.composing.formulas import count_of, formula_of, limited
from agent.planners.builtin.reading.composing.scope import condition_of
from agent.planners.builtin.reading.composing.sketch import Sketch
from agent.planners.builtin.reading.parts import Figure
from agent.planners.builtin.reading.vocabulary.amounts import is_money, quantity_of, units, worths
from agent.planners.builtin.reading.vocabulary.senses import Property, Quantity, Thing
from agent.planners.builtin.reading.vocabulary.sheet import Sheet, terms_around, unit_of
from agent.query.kinds import ADDITIVE, kind_of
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
    measures = [(formula_of(it, sketch), _alias(it)) for it in figures]
    if len(measures) > 1 and (parts.part or parts.sides or parts.per):
        raise sketch.refuse("share", "rate", "compare", "ratio")
    first = measures[0][0]
    if parts.sides:
        measures = [(limited(first, (it.condition,), sketch), "") for it in parts.sides]
    if parts.part:
        if kind_of(first) not in (*ADDITIVE, "distinct"):
            raise sketch.refuse("share", "rate")
        part = limited(first, tuple(condition_of(it, sketch) for it in parts.part), sketch)
        return _quotient((part, "part"), (limited(first, (), sketch), "whole"), "share")
    if parts.per:
        return _quotient(measures[0], (_divisor(sketch), ""), "each")
    if parts.says("rate") and not parts.says("growth", "rose", "fell") and len(figures) == 1:
        return _quotient(measures[0], (_base(sketch, figures[0]), ""), "share")
    is_difference = parts.says("difference", "than") or (parts.says("more", "fewer") and not parts.rank)
    if len(measures) == 2 and parts.says("share", "ratio") and not (is_difference or parts.compares):
        return _quotient(measures[0], measures[1], "times" if parts.says("ratio") else "share")
    if len(measures) == 2 and is_difference and not parts.compares:
        gap = Arithmetic("-", measures[0][0], measures[1][0])
        extra = [(Arithmetic("/", gap, measures[1][0]), "percent_difference")] * parts.says("share")
        return Worked([*measures, (gap, "difference"), *extra], "difference", 2)
    if _are_added_up(sketch, figures):
        total = reduce(partial(Arithmetic, "+"), (it for it, _ in measures))
        return Worked([*measures, (total, "together")], lead=len(measures))
    return Worked(measures)


def _are_added_up(sketch: Sketch, figures: list[Figure]) -> bool:
    """As "A and B combined" asks, if they are amounts of one kind."""
    parts = sketch.parts
    sums = [it.of for it in figures if isinstance(it.of, Quantity) and it.function in ("", "sum")]
    kinds = {
        (it.table, is_money(it), is_about(it.name, "revenue"), unit_of(it.row))
        for it in sums
        if isinstance(it.row, Field)
    }
    are_alike = len(kinds) == 1 and all(it.usual == "sum" and not it.whole for it in sums)
    is_asked = any(lexicon().is_one_of("added_up", it) for it in parts.word("combined"))
    is_of_values = any(it.alternatives for it in parts.states)  # then it is those that are combined
    return is_asked and are_alike and 1 < len(sums) == len(figures) and not (is_of_values or parts.compares)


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
        made = sketch.vocabulary.quantity_of("output") or units(home)
        bases = worths(home) if is_money(of) or sketch.parts.is_about("refund", "discount") else [made] if made else []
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
