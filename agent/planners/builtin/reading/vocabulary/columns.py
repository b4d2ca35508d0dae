"""What a column can be asked about as, and by which names."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf

from agent.catalog.profiles.naming import called, subjects
from agent.catalog.profiles.stamps import read_stamp
from agent.language.lexicon import lexicon
from agent.language.thesaurus import Term, concept, splits_of, terms_of
from agent.language.tokens import key
from agent.planners.builtin.reading.vocabulary.amounts import quantity_of
from agent.planners.builtin.reading.vocabulary.names import GENERIC, MODIFIER, Name, implied, named
from agent.planners.builtin.reading.vocabulary.senses import Holds, Property, Quantity, Sense, Thing
from agent.planners.builtin.reading.vocabulary.sheet import (
    PARTIES,
    PLANS,
    TRACKER_TWINS,
    Sheet,
    asides_of,
    terms_around,
    unit_of,
)
from agent.planners.builtin.reading.vocabulary.states import flag
from agent.query.plan import Field
from connectors.text import has_han

MAX_CODES = 12  # a column of so few whole numbers may be grades
LONG_NAME = 3  # words
_NUMBERED = ("site", "region", "warehouse", "department", "room", "machine", "plant", "shift", "production_line")
_OF_WORK = {"name": ("title", 0), "parent_name": ("project", -0.8), "created": ("create", 0), "resolved": ("done", 0)}


def names_of_column(field: Field, sheet: Sheet) -> Iterator[Name]:
    column = field.column
    if sheet.is_tracker and column.name in TRACKER_TWINS:
        return
    texts = sheet.with_glossary(*called(column), *sheet.catalog.glossary.names_for(column.name)[1:])
    asides = [
        it for aside in asides_of(column) for terms in splits_of(aside) for it in terms if not it.text.isdecimal()
    ]
    owners = [
        *(it for it in sheet.main_terms if it not in sheet.figure_terms),
        *[concept("staff")] * sheet.is_staff,
        *[concept("work_item")] * sheet.is_tracker,
    ]
    for sense, cost in _senses(field, sheet):
        is_figure = isinstance(sense, Quantity)
        if is_figure:
            context = [*asides, *_what_is_planned(field, sheet)]
        else:
            context = [] if isinstance(sense, Property) and sense.only_groups else owners
        for text in texts:
            names = named(sense, text, context=context, cost=cost, is_figure=is_figure)
            yield from (_adjusted(it, field, sheet) for it in names)
        if kind := sheet.kinds.get(field):
            name = Name(sense, kind, (*[GENERIC] * len(kind[1:]), inf), sheet.terms, cost + MODIFIER)
            yield name.literally()
        if isinstance(sense, Quantity):
            yield from (*_by_unit(sense, field), *_as_the_whole(sense, field, sheet), *_by_verb(sense, field, sheet))
            yield from _as_dear(sense, field, sheet)
        yield replace(Name.exactly(sense, terms_of(column.name)).literally(), cost=cost)  # as `tables` lists it
    if sheet.is_register and field == sheet.time:
        yield from implied(Property(field), "create", "hire", "enrolment")
    if sheet.is_tracker and column.name == "owner":
        yield from implied(Property(field, only_groups=True), "staff")
    if sheet.is_tracker and column.name in _OF_WORK:
        yield from implied(Property(field), _OF_WORK[column.name][0], cost=_OF_WORK[column.name][1])


def _senses(field: Field, sheet: Sheet) -> Iterator[tuple[Sense, float]]:
    """Each with its cost."""
    column, role = field.column, sheet.role(field)
    labels = (it for it in sheet.fields if sheet.role(it) == "label")
    is_stand_in = role == "id" and any(subjects(it.column) & subjects(column) for it in labels)  # beside its name
    names_a_row = field in sheet.key or (field in sheet.label and not is_stand_in and sheet.time not in sheet.key)
    if test := flag(field):
        yield from ((Holds(sheet.name, test), 0), (Property(field, only_groups=True), 0.2))
    elif column.name in sheet.parents and role != "label" and not is_stand_in:
        yield from ((Thing(sheet.parents[column.name].name), -0.3), (Property(field), 1.3))
    elif column.is_number and role not in ("id", "time") and not _is_numbering(field):
        yield from _senses_of_figure(field, sheet)
    elif names_a_row and len(sheet.key) == 1 and not sheet.has_long_form:
        yield from ((Thing(sheet.name), 0.3 if field in sheet.key else 0.1), (Property(field), 0.9))
    else:
        yield Property(field), 0.5 * is_stand_in


def _senses_of_figure(field: Field, sheet: Sheet) -> Iterator[tuple[Sense, float]]:
    column = field.column
    if not (sheet.has_long_form and read_stamp(column.header).stamp):  # a period's column is asked about by its dates
        yield quantity_of(field, sheet), column.distinct == 1 < sheet.table.rows
    if column.type == "BIGINT" and not column.currency:
        if column.distinct <= MAX_CODES and field not in sheet.about("quantity"):
            yield Property(field, only_groups=True), 0.5
        elif not any(it.concepts for it in terms_around(field)):
            yield Property(field, only_groups=True), 1.5


def _is_numbering(field: Field) -> bool:
    """Whether its whole numbers tell stores, machines or pages apart."""
    names = (terms_of(it) for it in called(field.column) if not it.lower().endswith("s"))
    is_ordinal = any(
        lexicon().is_one_of("in_sequence", it) and not it.lower().endswith("s") for it in called(field.column)
    )
    return field.column.type == "BIGINT" and (
        is_ordinal or any(len(it) == 1 and it[0].means(*_NUMBERED) for it in names)
    )


def _what_is_planned(field: Field, sheet: Sheet) -> list[Term]:
    """The table's word for money in or out, which may be said with its budget or target."""
    words = [it for it in sheet.terms if it.means("spend", "revenue")]
    return words if words and field in sheet.about(*PLANS) else []


def _adjusted(name: Name, field: Field, sheet: Sheet) -> Name:
    if sheet.is_staff:  # what someone earns is not what the company does
        name = name.without("revenue", "sell")
    elif sheet.numbers("spend") or not sheet.is_about("salary"):  # and a firm's income is nobody's pay
        name = name.without("salary") if field in sheet.about("revenue") else name
    own = [it for it in name.terms if not it.kinds and not it.means("staff", "date")]
    if isinstance(name.sense, Thing) and name.sense.table != sheet.name and own:  # "rep" for a rep's staff number
        return name.omitting_at(1, lambda it: it.means("staff")).omitting_at(inf, own[-1].__eq__)
    if not field.column.is_date or len(name.terms) == 1:
        return name
    # "Shipped" can stand for a shipped date, and "date" alone only for the main one.
    costs = [0.4 if it.means("date") else GENERIC if "generic" in it.kinds else MODIFIER for it in name.terms]
    if field != sheet.time and MODIFIER in costs:
        costs[max(n for n, it in enumerate(costs) if it == MODIFIER)] = inf
    return replace(name, omitting=tuple(costs))


def _as_the_whole(quantity: Quantity, field: Field, sheet: Sheet) -> Iterator[Name]:
    """Beside 人口男 and 人口女, the column 人口計 is what 人口 means."""
    words = key(called(field.column)[0])
    if words in lexicon().keys_of("all_parts") and sheet.numbers("male") and sheet.numbers("female"):
        people = (it for it in sheet.terms if it.means(*PARTIES, "staff", "population"))  # only the title says of whom
        rest = [it for it in sheet.terms if it.means("headcount")][:1] or [concept("headcount")]
        yield from (Name(quantity, (it, *rest), (inf, 0), cost=-0.5, is_inferred=True) for it in people)
    others = [key(called(it.column)[0]) for it in sheet.fields if it != field and it.column.is_number]
    for stem in (words[: -len(it)] for it in lexicon().keys_of("all_parts") if words[-len(it) :] == it):
        if stem and stem not in others and sum(it[: len(stem)] == stem for it in others) > 1:
            yield from named(quantity, ("" if has_han(stem[0]) else " ").join(stem), cost=-0.1, is_figure=True)


def _by_verb(quantity: Quantity, field: Field, sheet: Sheet) -> Iterator[Name]:
    """A long header, such as Sold In The 4 Weeks To 3 May, goes by the verb that it alone begins with."""
    terms = terms_of(called(field.column)[0])
    if len(terms) <= LONG_NAME or any("altering" in it.kinds for it in terms):
        return
    verb = terms[0]
    is_its_own = not any(verb in terms_around(it) for it in sheet.fields if it != field)
    if is_its_own and "trading" in lexicon().roles.get(key(verb.text), ()):
        yield replace(Name.exactly(quantity, (verb,)), cost=0.3, is_inferred=True)


def _as_dear(quantity: Quantity, field: Field, sheet: Sheet) -> Iterator[Name]:
    """Where nothing has a price and each row is one thing, the expensive ones are those that cost much."""
    if sheet.numbers("cost", "price", "quantity") == [field] == sheet.numbers("cost") and not sheet.about("supplier"):
        names = (Name.exactly(quantity, terms_of(it)).literally() for it in lexicon().phrases["dear"])
        yield from (replace(it, cost=0.6, is_inferred=True) for it in names)


def _by_unit(quantity: Quantity, field: Field) -> Iterator[Name]:
    """In "how many kilos" the unit stands for a weight, and in "how much a kilo" for the price of one."""
    unit, _, per = unit_of(field).partition("/")
    for text in [f"{word} {per}" for word in lexicon().phrases["for_one"]] if per else [unit]:
        is_vague = lexicon().roles.get(key(text), set()) & {"share", "rate"} or lexicon().is_one_of("any_money", text)
        if key(text) and not is_vague:
            yield replace(Name.exactly(quantity, terms_of(text)), cost=0.6)
