"""Refuses a cover that uses every word, and still leaves out a part of what was asked."""

from agent.language.lexicon import lexicon
from agent.language.tokens import key
from agent.planners.builtin.clause import AGGREGATES
from agent.planners.builtin.reading.grammar.clause import Clause
from agent.planners.builtin.reading.vocabulary.senses import Property, Thing

_FUNCTIONS = frozenset({"how_many", *AGGREGATES})


def check_pairs(clause: Clause) -> None:
    """ "The number and total of" asks for two figures, and 最多 is one word though each half has a meaning."""
    units = clause.units
    roles = [lexicon().roles.get(key(it.text), set()) for it in units]
    for n in range(1, len(units)):
        is_joined = clause.plays(n, "and") and n + 1 < len(units) and not units[n - 1].sense
        has_both = clause.parts.figures[1:] and any(it.sense for it in units[:n])  # "order count and total revenue"
        if is_joined and roles[n - 1] & _FUNCTIONS and roles[n + 1] & _FUNCTIONS and not has_both:
            raise clause.refuse(n - 1, n, n + 1)
        whole = lexicon().roles.get(key(units[n - 1].text + units[n].text), set())
        if clause.is_chinese(n) and whole & {"mass", "quantity"} and not (units[n - 1].sense or units[n].sense):
            raise clause.refuse(n - 1, n)


def check_absence(clause: Clause) -> None:
    """A region with no late orders is not one that has some order which isn't late."""
    parts, home = clause.parts, clause.parts.home
    asked = (parts.noun, *(it.of for it in parts.figures))
    wider = [it for it in asked if isinstance(it, Thing | Property) and it != home.whole and not home.is_row(it)]
    if not wider or parts.rank or home.is_tracker:
        return
    counted = [it.figure.of for it in parts.bounds if it.figure and it.operator == "in" and it.limit == 0]
    if (
        Thing(home.name) in counted
        and wider[0].table == home.name
        and not (parts.states or parts.periods or parts.limits)
    ):
        raise clause.refuse(*(n for n in range(len(clause.units)) if clause.plays(n, "not")))  # each has some row
    negated = [it.table for it in parts.states if it.condition.negated]
    negated += [it.figure.of.table for it in parts.bounds if it.negated and it.figure]
    for n, unit in enumerate(clause.units):
        is_lost = bool(clause.sense(n + 1)) if unit.sense else home.name in negated  # "no" may be a value too
        if is_lost and lexicon().is_one_of("none_at_all", unit.text):
            raise clause.refuse(n)
