"""What a sum of money needs though nobody says so: one currency, and no payments that failed."""

from agent.language.thesaurus import asked_term
from agent.language.tokens import key
from agent.planners.builtin.reading.composing.sketch import Sketch, is_fixed
from agent.planners.builtin.reading.vocabulary.amounts import is_selling, worths
from agent.planners.builtin.reading.vocabulary.senses import Holds, Property, Quantity, Thing, having
from agent.planners.builtin.reading.vocabulary.states import negation
from agent.query.currencies import currencies_of


def keep_currencies_apart(sketch: Sketch) -> None:
    """A plain figure is given for each currency. The query itself refuses to rank or divide across them."""
    parts = sketch.parts
    if not parts.is_plain:
        return
    for figure in (it.of for it in sketch.figures if isinstance(it.of, Quantity)):
        for _, field in currencies_of(figure.row, sketch.home.catalog):
            if (currency := Property(field)) not in parts.by and not is_fixed(sketch, currency):
                parts.by = [*parts.by, currency]


def leave_out_failures(sketch: Sketch) -> None:
    """A payment that failed brought in nothing, so it is no part of sales unless the question goes by the status."""
    parts, home, statuses = sketch.parts, sketch.home, sketch.home.about("status")
    rows = {it.of.row if isinstance(it.of, Quantity) and not it.of.whole else None for it in sketch.figures}
    if not (rows and is_selling(home) and rows <= {it.row for it in worths(home)}):
        return
    if is_fixed(sketch, Thing(home.name)) or any(map(parts.uses, statuses)):
        return
    for status in statuses:
        if failed := [it for it in status.column.values if asked_term(key(it)).means("failed")]:
            parts.where = [*parts.where, Holds(home.name, negation(having(status, *failed)))]
            sketch.implied_filters.add(status)
