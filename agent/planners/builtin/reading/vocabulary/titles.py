"""The names that a table itself gives: to its things, to an amount that has no name of its own, and to metrics."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import pairwise
from math import inf
from typing import Literal

from agent.catalog.profiles.things import FIGURES
from agent.language.lexicon import lexicon
from agent.language.thesaurus import Term, splits_of, terms_of
from agent.planners.builtin.reading.vocabulary.amounts import is_selling, is_spending, quantity_of, units, worths
from agent.planners.builtin.reading.vocabulary.names import GENERIC, MODIFIER, Name, implied, named
from agent.planners.builtin.reading.vocabulary.senses import Quantity, Thing
from agent.planners.builtin.reading.vocabulary.sheet import DOCUMENTS, PLANS, Sheet, terms_around, undivided
from agent.query.formulas import MeasureReader
from agent.query.kinds import ADDITIVE, counts_rows, kind_of
from agent.query.plan import Aggregate, Declared
from connectors.tables.stored.derived import wide_form

DECLARED = -0.5  # what the settings declare comes before what is inferred


def names_of_table(sheet: Sheet) -> Iterator[Name]:
    thing = Thing(sheet.name)
    for name, sense in metrics_of(sheet).items():
        for text in sheet.with_glossary(name, *sheet.catalog.metrics[name].synonyms):
            yield replace(Name.exactly(sense, terms_of(text)).literally(), cost=DECLARED)
            yield from named(sense, text, cost=-0.1, is_figure=True)
    if sheet.is_tracker:
        yield from (
            *implied(thing, "work_item", cost=-0.3),
            *implied(thing, "work", cost=0.5),
            *named(thing, sheet.name),
        )
        return
    if sheet.is_staff or sheet.lists_pay:
        yield from implied(thing, "staff", cost=-0.4)
    if _lists_transactions(sheet):
        yield from implied(thing, "payment", *["order"] * is_selling(sheet), cost=1.4)
        for word in ("transaction", *["purchase"] * is_spending(sheet)):
            yield replace(Name.exactly(thing, terms_of(word)).literally(), cost=1.4, is_inferred=True)
    if sheet.lists_customers:
        yield from implied(thing, "customer")
    if len(sheet.key) == 1 and not sheet.time and sheet.numbers("price"):
        yield from implied(thing, "product", "service", cost=0.5)
    is_figure = _is_named_for_a_figure(sheet)
    is_measured = sheet.profile.has_readings and any(sheet.role(it) in FIGURES for it in sheet.fields)
    is_paperwork = any(it.means("contract") for it in sheet.main_terms)  # "rentals", for rental agreements
    if not (is_figure or sheet.profile.things):  # "bookings", for a table of booking payments
        yield from (
            replace(Name.exactly(thing, (it,)), cost=0.6)
            for it in sheet.terms
            if it.means(*DOCUMENTS) or (is_paperwork and not it.kinds)
        )
    for title in sheet.with_glossary(*sheet.titles, *map(undivided, sheet.titles)):
        for it in map(_shortened, _of_things(sheet, undivided(title), 0.6 * is_figure + 0.6 * is_measured)):
            yield it.without(*PLANS)
            if sheet.folder_terms:
                yield replace(it, context=sheet.folder_terms).literally()
        for amount in _unnamed_amounts(sheet):
            yield from _of_tally(amount, title) if wide_form(sheet.table) else ()
            yield from (it.without("sale") for it in named(amount, _undated(title), cost=0.1 if is_figure else 0.8))


def metrics_of(sheet: Sheet) -> dict[str, Thing | Quantity]:
    """Those that the settings declare on it. One that counts its rows is a word for them."""
    found = dict[str, Thing | Quantity]()
    for name, metric in ((name, it) for name, it in sheet.catalog.metrics.items() if it.table == sheet.name):
        formula = Declared(name, sheet.name, metric.sql)
        plain = as_aggregate(formula, sheet)
        row, where = (plain.of, plain.where) if plain and "count" not in plain.function else (None, ())
        usual: Literal["sum", "avg"] = "sum" if kind_of(formula) in ADDITIVE else "avg"
        quantity = Quantity(sheet.name, name, row, usual, formula, where)
        found[name] = Thing(sheet.name, name) if counts_rows(metric.sql) else quantity
    return found


def what_is_sold(sheet: Sheet) -> Iterator[Term]:
    """Each row of Boat Sales is one boat, if it has a price and no quantity, and no column speaks of boats."""
    if sheet.profile.has_readings or sheet.profile.things or units(sheet) or not sheet.numbers("price"):
        return
    in_columns = {it for field in sheet.fields for it in terms_around(field)}
    for word, main in pairwise(terms_of(sheet.titles[0])):
        is_plain = word.text.isalpha() and not (word.kinds or word.concepts - {"vehicle"} or word in in_columns)
        if is_plain and main.means("sale"):
            yield word


def as_aggregate(metric: Declared, sheet: Sheet) -> Aggregate | None:
    """If it is exactly one, and the same on any day."""
    is_dated = "current_date" in metric.sql.lower()
    return None if is_dated else MeasureReader(sheet.catalog, date.min, lambda test: test).plain(metric)


def _of_things(sheet: Sheet, title: str, cost: float) -> Iterator[Name]:
    thing, names = (
        Thing(sheet.name),
        [it for text in (title, _undated(title)) for it in named(Thing(sheet.name), text, cost=cost)],
    )
    if sheet.profile.things and not sheet.profile.counted:  # the lines of orders are not orders
        yield from (it.omitting_at(inf, lambda term: "generic" not in term.kinds) for it in names)
        return
    yield from (it.omitting_at(GENERIC, _is_line) if it.terms[1:] else it for it in names)
    if len(terms := terms_of(title)) > 1 and not terms[-1].kinds.isdisjoint(("line", "listing")):
        yield replace(Name.exactly(thing, terms[:-1]), cost=cost + GENERIC)


def _shortened(name: Name) -> Name:
    """Nobody says all of a long title, so leaving out many of its words costs no more than leaving out two."""
    count = name.omitting.count(MODIFIER)
    return replace(name, omitting=tuple(2 * it / count if it == MODIFIER and count > 2 else it for it in name.omitting))


def _of_tally(amount: Quantity, title: str) -> Iterator[Name]:
    """The words in a long title that say what its figures count: the 旅客人數 of 各車站旅客人數按月統計."""
    for terms in splits_of(title):
        for counted, word in pairwise(terms):
            if lexicon().is_one_of("counted_as", word.text):
                yield Name(amount, (counted, word), (MODIFIER, GENERIC), cost=0.1)


def _lists_transactions(sheet: Sheet) -> bool:
    """Whether each row is one sum that changed hands: no line of an order, and no summary of a period."""
    profile = sheet.profile
    is_single = not (profile.things or profile.has_readings or sheet.about("quantity", "product"))
    is_event = profile.time is not None and profile.time.is_date and profile.time.grain == "day"
    has_trace = bool(sheet.about("status", "sale", "payment"))  # such as a transaction number
    is_listed = is_spending(sheet) and (has_trace or sheet.is_about("sale", "payment"))
    return is_single and is_event and (is_listed or (has_trace and is_selling(sheet)))


def _is_named_for_a_figure(sheet: Sheet) -> bool:
    """Then it lists no things of that name: a table of sales is asked about for their amount."""
    is_summary = sheet.profile.has_readings and not sheet.figure_terms.isdisjoint(sheet.terms)
    is_money = any(it.means("revenue", "spend", "budget", "target", "salary", "price") for it in sheet.main_terms)
    return is_money or is_summary or bool(wide_form(sheet.table))


def _unnamed_amounts(sheet: Sheet) -> list[Quantity]:
    """Those that go by their table's name, as the amount in a table of expenses does."""
    has_own_plan = any(it.means(*PLANS) and (sheet.scenarios or it in sheet.figure_terms) for it in sheet.terms)
    if has_own_plan or sheet.is_register:
        return []
    amounts = [it for it in sheet.fields if sheet.role(it) in ("amount", "level") and it not in sheet.about("quantity")]
    is_summary = wide_form(sheet.table) or sheet.is_about(*PLANS, "actual", "revenue", "spend")
    return worths(sheet) or [quantity_of(it, sheet) for it in amounts if is_summary and len(amounts) == 1]


def _is_line(term: Term) -> bool:
    return "line" in term.kinds


def _undated(title: str) -> str:
    return re.sub(r"(?i)\b(?:fy)?\d+\b\s*年?度?|\d+年度?", " ", title)
