"""Keeps a total from taking in opposites, such as revenue and expenses that share one column of amounts."""

from agent.planners.builtin.goals import NotUnderstood
from agent.planners.builtin.reading.composing.listings import names_rows
from agent.planners.builtin.reading.composing.sketch import Sketch, described
from agent.planners.builtin.reading.vocabulary.opposites import opposites_in
from agent.planners.builtin.reading.vocabulary.plans import is_plan
from agent.planners.builtin.reading.vocabulary.senses import Holds, Property, Quantity, having
from agent.planners.builtin.reading.vocabulary.sheet import mentions_concept
from agent.query.plan import fields_in
from connectors.tables.model import Column

SIGNED_SHARE = 0.2  # of the highest amount, that the lowest lies below zero


def keep_sides_apart(sketch: Sketch) -> None:
    """The side that a word speaks of is kept. With no such word each side gets its figure, or the asker chooses."""
    parts, home = sketch.parts, sketch.home
    amounts = [it.of for it in sketch.figures if isinstance(it.of, Quantity) and not it.of.whole]
    columns = [it.column for it in fields_in(*(it.row for it in amounts)) if it.table == home.name]
    is_one_row = names_rows(sketch) and any(home.table.is_key(it.column) for it in parts.tested)
    if not ((columns or parts.flows) and (found := opposites_in(home))) or is_one_row:
        return
    if "inward" in found.sides and all(mentions_concept(it, "cost", "fee", "duration", "minute") for it in columns):
        return  # calls go both ways, and what they cost adds up
    sides = {it: Holds(home.name, having(found.field, *values)) for it, values in found.sides.items()}
    if parts.uses(found.field):
        kept = {it for each in parts.states if each.listed[0] == found.field for it in each.listed[1]}
        for side, word in parts.flows.items():
            if kept and side in sides and kept.isdisjoint(sides[side].listed[1]):
                raise NotUnderstood("unplaced_words", word)
        return
    is_signed = all(it.name in home.profile.signed or _has_both_signs(it) for it in columns)
    is_net = is_signed and not parts.flows and not any(is_plan(it, home.catalog) for it in amounts)
    # Goods that go out bring money in, so a word for money picks neither In nor Out.
    if len(parts.flows) == 1 and (side := next(iter(parts.flows))) in sides:
        parts.where = [*parts.where, sides[side]]
        sketch.assumptions.append(sketch.setting.say("assume_only", described(sides[side], sketch.setting)))
    elif is_net or home.is_row(parts.noun) or not columns:
        return
    elif parts.is_plain or (parts.gap and not (parts.rank or parts.noun)):
        parts.by = [*parts.by, Property(found.field)]
    elif len(parts.flows) > 1:
        raise NotUnderstood("unplaced_words", *parts.flows.values())
    else:
        parts.where = [*parts.where, sketch.pick_sense(list(sides.values()))]


def _has_both_signs(column: Column) -> bool:
    """A few small corrections don't show that one side is written as negative."""
    return -float(column.low or 0) > SIGNED_SHARE * float(column.high or 0)
