"""Settles whether listed values, and what follows "per", are groups or go into a formula."""

from dataclasses import replace

from agent.planners.builtin.reading.composing.sketch import Sketch
from agent.planners.builtin.reading.lattice.units import Unit
from agent.planners.builtin.reading.parts import Figure, Parts
from agent.planners.builtin.reading.vocabulary.senses import Holds, Property, Quantity, Thing
from agent.planners.builtin.reading.vocabulary.sheet import DOCUMENTS
from agent.query.plan import Field, Test, fields_in


def settle_alternatives(sketch: Sketch) -> None:
    """Two values are the sides of a difference or a ratio, if one is asked for. Otherwise each gets its figure."""
    parts = sketch.parts
    if _asks_for_arithmetic(parts):
        for it in (it for it in parts.states if len(it.alternatives) == 2):
            parts.sides, parts.where = list(it.alternatives), [each for each in parts.where if each is not it]
    elif parts.sides:
        _list_sides(parts)
    for field in (it.listed[0] for it in parts.states if it.alternatives):
        if isinstance(field, Field):
            _spread(sketch, Property(field))


def settle_per(sketch: Sketch) -> None:
    """A figure per order is divided by the orders, and one per region is grouped by the regions."""
    parts, per = sketch.parts, sketch.parts.per
    if per is None or isinstance(per, Quantity):
        return
    if sketch.home.is_row(per) and parts.amounts and all(it.row for it in parts.amounts):
        averages = (
            replace(it, function=it.function or "avg") if isinstance(it.of, Quantity) else it for it in parts.figures
        )
        parts.per, parts.figures = None, list(averages)
    elif _divides(sketch):
        parts.function, parts.figures = (
            "",
            [replace(it, function="") if it.function == "avg" else it for it in parts.figures],
        )
    else:
        parts.per, parts.by = None, [per, *parts.by]


def settle_leavers(sketch: Sketch) -> None:
    """Only those who have left have a reason for it, whatever stands in the others' cells."""
    parts, home = sketch.parts, sketch.home
    reasons = [Property(it) for it in home.about("reason") if it.column.name in home.profile.about_leaving]
    if any(it in (*parts.by, parts.noun) for it in reasons) and not parts.part:
        left = sketch.vocabulary.sense_of("leave")
        parts.where = [*parts.where, left] if isinstance(left, Holds) and left not in parts.where else parts.where


def _asks_for_arithmetic(parts: Parts) -> bool:
    is_gap = parts.says("more", "fewer") and not parts.says("which", "or", "who")
    is_share = parts.says("share") and len(parts.sides) == 2 and not parts.says("compare")
    return (parts.says("difference", "than", "ratio") or is_gap or is_share) and not parts.compares


def _list_sides(parts: Parts) -> None:
    """If they are single values of one column, it is grouped by."""
    field, values = parts.sides[0].listed[0], [it.listed[1] for it in parts.sides]
    if isinstance(field, Field) and all(it.listed[0] == field for it in parts.sides) and {*map(len, values)} == {1}:
        both = Holds(field.table, Test(field, "in", tuple(it[0] for it in values)), alternatives=tuple(parts.sides))
        parts.where, parts.sides, parts.asks["each"] = [*parts.where, both], [], ""


def _spread(sketch: Sketch, column: Property) -> None:
    """A figure for each value, unless a word such as "combined" asks for one over all of them."""
    parts = sketch.parts
    if parts.says("more", "fewer") and not (parts.rank or parts.compares):  # "which has more, A or B?"
        end = "highest" if parts.says("more") else "lowest"
        parts.rank = Unit(parts.word("more", "fewer")[0], 0, 0, roles=frozenset({end, "countable"}))
        parts.forget("more", "fewer", "than")
    if parts.rank:
        if (
            isinstance(parts.noun, Thing)
            and sketch.home.is_row(parts.noun)
            and parts.rank.plays("countable")
            and not parts.says("subject")
        ):
            parts.figures, parts.noun = parts.figures or [Figure(parts.noun)], None
        parts.noun = parts.noun or column
        return
    has_figure = parts.figures or parts.says("how_many", "how_much", "quantity", "compare", "rate")
    is_apart = parts.says("each", "compare") or not parts.says("or", "combined")
    if has_figure and is_apart and column not in (*parts.by, parts.noun):
        parts.by = [*parts.by, column]


def _divides(sketch: Sketch) -> bool:
    parts, home, per, amounts = sketch.parts, sketch.home, sketch.parts.per, sketch.parts.amounts
    is_averaged = "avg" in (parts.function, *(it.function for it in parts.figures))
    if home.is_row(per) or (is_averaged and not amounts):
        return True
    is_level = any(home.at(field.table).role(field) == "level" for it in amounts for field in fields_in(it.row))
    if home.is_staff or is_level or any(it.usual != "sum" for it in amounts) or any(it.per for it in parts.figures):
        return False
    is_document = per == home.whole or (isinstance(per, Thing) and home.at(per.table).is_about(*DOCUMENTS))
    return is_document or (is_averaged and isinstance(per, str)) or (home.is_party(per) and bool(amounts))
