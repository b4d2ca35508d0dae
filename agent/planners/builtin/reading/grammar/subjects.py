"""Reads what a clause asks about: the things that it lists or ranks, and the figures that it wants of them."""

from dataclasses import replace

from agent.planners.builtin.clause import AGGREGATES
from agent.planners.builtin.reading.grammar.clause import Clause
from agent.planners.builtin.reading.grammar.figures import Figures, read_figures, settle
from agent.planners.builtin.reading.parts import Figure, Subject
from agent.planners.builtin.reading.vocabulary.amounts import is_money
from agent.planners.builtin.reading.vocabulary.senses import Holds, Property, Quantity, Thing
from agent.planners.builtin.reading.vocabulary.sheet import PARTIES, mentions_concept
from agent.query.plan import fields_in

_ASKING = ("which", "by", "and", "how_many", "highest", "lowest")


def read_subjects(clause: Clause) -> None:
    parts = clause.parts
    _drop_modifiers(clause)
    for n in clause.free("which"):
        if not parts.noun and not clause.plays(n, "who"):
            _read_asked(clause, n)
    figures = read_figures(clause)
    if parts.rank:
        figures |= _read_ranked(clause, has_figure=bool(figures))
    elif not parts.noun and (rest := clause.subjects()):
        _read_noun(clause, rest, figures)
    for n in clause.subjects():
        _place(clause, n, figures)
    settle(clause, figures)


def _drop_modifiers(clause: Clause) -> None:
    """The "product" of "product category", in a table that has a column for each."""
    for n in clause.subjects():
        first, second = clause.subject(n), clause.sense(n + 1)
        is_kind = isinstance(second, Property) and mentions_concept(second.field.column, "category", "name")
        if is_kind and isinstance(first, Property):
            clause.pass_over(n)


def _read_asked(clause: Clause, which: int) -> None:
    parts, between = clause.parts, ("glue", "pronoun", "filler") if clause.plays(which + 1, "of") else ("classifier",)
    kind = clause.sense(clause.beside(which, 1, "classifier"))
    if group := clause.group(at := clause.beside(which, 1, *between, modifiers=True)):
        parts.noun, parts.asks["subject"] = group, clause.units[which].text
        clause.use(which, at)
    elif parts.rank and isinstance(kind, Holds):  # in "which nurse", a kind of thing stands for the things
        parts.noun, parts.asks["subject"] = Thing(kind.table), clause.units[which].text


def _read_noun(clause: Clause, rest: list[int], figures: Figures) -> None:
    if not figures:
        at = next((n for n in rest if isinstance(clause.sense(n), Thing)), rest[0])
    elif any(clause.plays(clause.beside(n, -1, "glue", *AGGREGATES, "how_many"), "by") for n in figures):
        at, clause.parts.asks["subject"] = rest[0], ""  # "customers by revenue"
    else:
        return
    clause.parts.noun = clause.subject(at)
    clause.use(at)


def _read_ranked(clause: Clause, *, has_figure: bool) -> Figures:
    """Settles what is ranked. With no figure, a second thing is what is counted."""
    parts, counted = clause.parts, Figures()
    rank = next(n for n, it in enumerate(clause.units) if it is parts.rank)
    rest = [n for n in clause.free() if clause.grain(n) or clause.subject(n)]
    is_asked = bool(parts.noun or clause.free("who", "when"))
    if not has_figure and not parts.ranks_by_date and (is_asked or rest[1:]):
        for n, subject in ((n, it) for n in _countable(clause, rank)[:1] if (it := clause.subject(n))):
            counted[n] = Figure(subject)
            clause.use(n)
            rest.remove(n)
    if not parts.noun and rest and not (counted and is_asked):
        wider = [n for n in rest if not clause.names_rows(n)] or rest
        at = next((n for n in wider if n > rank), wider[-1])
        parts.noun = clause.group(at)
        clause.use(at)
    return counted


def _countable(clause: Clause, rank: int) -> list[int]:
    """The likeliest first: "by orders", then "the most orders", which Chinese says the other way round."""
    things = clause.subjects()
    found = [n for n in things if clause.plays(n - 1, "by")]
    if clause.plays(rank, "countable"):
        found += (
            [n for n in reversed(things) if n < rank] if clause.is_chinese(rank) else [n for n in things if n > rank]
        )
    return found + [
        n for n in things if clause.parts.noun and clause.plays(rank, "worst", "best") and clause.names_rows(n)
    ]


def _place(clause: Clause, n: int, figures: Figures) -> None:
    """Finds a use for a thing or a column that is left over, if it has one."""
    parts, subject = clause.parts, clause.subject(n)
    assert subject
    states = [it for each in clause.placed.values() for it in each if isinstance(it, Holds)] + parts.sides
    is_tested = isinstance(subject, Property) and subject.field in fields_in(*(it.condition for it in states))
    is_joined = clause.plays(clause.beside(n, -1, "article", "pronoun"), "and", "break") or clause.plays(
        n - 1, "pronoun"
    )
    is_spread = clause.free("compare", "breakdown", "each") and not (parts.by or parts.noun or states or parts.compares)
    averaged = [at for at, it in figures.items() if it.function == "avg" and _adds_up(it) and not it.per]
    if is_tested and clause.plays(n - 1, "possessive"):
        return  # the mayor's departments are not the one called Mayor
    if clause.plays(n - 1, "countable") and not clause.is_chinese(n) and any(map(_is_money, figures.values())):
        return  # who sold the most boats is not who took the most money
    is_owned = bool(figures) and isinstance(subject, Property) and clause.plays(n - 1, "possessive") and not parts.rank
    if is_owned or (is_tested and (figures or not is_joined)) or any(it.per == subject for it in figures.values()):
        pass
    elif averaged and _is_averaged_over(clause, subject, states):
        figures |= {at: replace(figures[at], per=subject) for at in averaged}
    elif figures and is_spread and not clause.names_rows(n):
        parts.by.append(subject)
    elif isinstance(subject, Thing) and (clause.names_rows(n) or not is_joined):
        parts.passed.append((clause.units[n].text, subject))
    elif not figures or (parts.noun and is_joined):
        parts.shown.append(subject)
    elif subject != parts.home.whole and not (
        isinstance(subject, Property)
        and mentions_concept(subject.field.column, *PARTIES, "supplier", "staff")
        and not clause.plays(n - 1, *_ASKING)
    ):
        return
    clause.use(n)


def _is_money(figure: Figure) -> bool:
    return isinstance(figure.of, Quantity) and is_money(figure.of)


def _adds_up(figure: Figure) -> bool:
    return isinstance(figure.of, Quantity) and figure.of.usual == "sum" and not figure.of.whole


def _is_averaged_over(clause: Clause, subject: Subject, states: list[Holds]) -> bool:
    """The "order" of "average order value", if an order has several rows."""
    home = clause.parts.home
    is_chosen = any(it.table == subject.table != home.name for it in states)
    return not home.is_row(subject) and not is_chosen and (subject == home.whole or home.is_party(subject))
