"""What a table is about, as far as the everyday words in its names tell."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from agent.catalog.catalog import WORK_ITEMS, Catalog
from agent.catalog.profiles.naming import called, is_named, is_named_for, spaced, subjects
from agent.catalog.profiles.profile import Profile
from agent.catalog.profiles.staff import NAMESAKES, people_in
from agent.catalog.profiles.stamps import read_stamp
from agent.language.thesaurus import Term, is_about, splits_of, terms_of
from agent.language.tokens import key, tidy
from agent.planners.builtin.reading.vocabulary.senses import Property, Thing, having
from agent.query.dating import time_of
from agent.query.joins import Joinable
from agent.query.plan import Field, Test
from connectors.tables.model import Column, Table
from connectors.tables.stored.derived import wide_form

DOCUMENTS = ("order", "invoice", "sale", "booking", "purchase", "visit", "enrolment", "job", "shipment")
PARTIES = ("customer", "member", "patient", "student", "donor", "volunteer", "tenant", "passenger", "policyholder")
TRADES = ("seller", "teacher", "doctor", "technician", "driver", "agent")
PLACES = ("site", "city", "country", "region", "plant", "warehouse", "address")
MAX_SCENARIOS = 4
# Columns of work items that are asked about by another, or as a state.
TRACKER_TWINS = ("source", "category", "story_points", "overdue", "blocked", "carried_over", "parent_key", "url")
_DIVIDING = re.compile(r"(?i)(?<=\w) (?:by|per) ")
PLANS = ("budget", "target", "forecast")


@dataclass(frozen=True, eq=False)
class Sheet:
    table: Table
    catalog: Catalog

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def is_tracker(self) -> bool:
        return self.name == WORK_ITEMS

    @cached_property
    def profile(self) -> Profile:
        return self.catalog.profile(self.table)

    @cached_property
    def reach(self) -> Joinable:
        return Joinable(self.table, self.catalog)

    @cached_property
    def time(self) -> Field | None:
        """Where the profile has no main date: the one that its title names, or the one that comes before the others."""
        if found := time_of(self.reach):
            return found
        dates = [it for it in self.fields if it.column.is_date and not mentions_concept(it.column, "birth")]
        titled = [it for it in dates if not set(self.terms).isdisjoint(terms_of(called(it.column)[0])[:1])]
        first = [
            it for it in dates if not it.column.blanks and all(_precedes(it, each) for each in dates if each != it)
        ]
        return next((it[0] for it in (titled, first) if len(it) == 1), None)

    @cached_property
    def titles(self) -> tuple[str, ...]:
        """All that it is called."""
        own = self.catalog.tables.get(wide_form(self.table), self.table)
        return tuple(dict.fromkeys(spaced(it) for it in (own.name, *own.names, *self.table.names, own.sheet) if it))

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return tuple(dict.fromkeys(it for title in self.titles for terms in splits_of(title) for it in terms))

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        return tuple(Field(self.name, it) for it in self.table.columns if it.distinct and not it.is_transcript)

    @cached_property
    def folder_terms(self) -> tuple[Term, ...]:
        """A folder called Finance says nothing of which rows are Finance's, if the rows have departments."""
        folder = PurePosixPath(self.table.file).parent.name
        return () if self.about("department", "authority") else terms_of(spaced(folder))

    @cached_property
    def kinds(self) -> dict[Field, tuple[Term, ...]]:
        """The word that all the values of a column end in, such as School, after any others that they all have."""
        found = {it: _shared_words(it.column) for it in self.fields if self.role(it) == "label"}
        return {field: it for field, it in found.items() if it and it[-1] not in self.terms}  # that one means the rows

    @cached_property
    def main_terms(self) -> list[Term]:
        """Of each of its titles, the word that says what it lists."""
        titles = (terms_of(undivided(it)) for it in self.titles)
        telling = (
            [it for it in terms if it.kinds.isdisjoint(("generic", "line")) and it.text.isalpha()] for terms in titles
        )
        return [terms[-1] for terms in telling if terms]

    @cached_property
    def figure_terms(self) -> set[Term]:
        """Those in the names of its figures, but for words such as "order" that name things."""
        fields = (it for it in self.fields if self.role(it) in ("amount", "rate", "level"))
        terms = (it for field in fields for it in terms_around(field))
        return {it for it in terms if not it.means(*DOCUMENTS, *PARTIES, "product", "staff")}

    @cached_property
    def has_periods_as_columns(self) -> bool:
        stamps = (read_stamp(it.header) for it in self.table.columns if it.is_number)
        return sum(bool(it.stamp) and not it.rest.strip() for it in stamps) > 1

    @cached_property
    def has_long_form(self) -> bool:
        return any(wide_form(it) == self.name for it in self.catalog.tables.values())

    @cached_property
    def scenarios(self) -> dict[str, Test]:
        """The rows of its budget and of its actuals, by concept, if one column says which a row is."""
        for field in (it for it in self.fields if 1 < len(it.column.values) <= MAX_SCENARIOS):
            kinds = {
                kind: value for value in field.column.values for kind in (*PLANS, "actual") if is_about(value, kind)
            }
            if "actual" in kinds and len(set(kinds.values())) > 1:
                return {kind: having(field, value) for kind, value in kinds.items()}
        return {}

    @cached_property
    def lists_customers(self) -> bool:
        """As a table of accounts does, unless it is a ledger's."""
        is_named = [it.text for it in terms_of(self.titles[0]) if "generic" not in it.kinds] == ["account"]
        return is_named and bool(self.about("industry", "segment", "plan", *PLACES))

    @cached_property
    def is_staff(self) -> bool:
        return is_named_for(self.table, ("staff",)) or self.profile.former is not None

    @cached_property
    def lists_pay(self) -> bool:
        """Whether it has a row for each person with their pay, as public bodies publish."""
        names = people_in(self.table, self.profile.roles)
        is_once_each = any(it.distinct > NAMESAKES * self.table.rows for it in names)
        return is_once_each and self.is_about("salary") and not (self.time and self.time.column.distinct > 1)

    @cached_property
    def is_register(self) -> bool:
        """Whether it lists people or things that last, so that its date says only when each began."""
        if self.profile.has_readings or (len(self.profile.key) > 1 and not self.is_about("roster")):
            return False

        has_joined = (
            self.profile.time
            and mentions_concept(self.profile.time, "hire")
            and any(self._names_its_rows(it.column) for it in self.fields)
        )
        return (
            self.is_staff
            or bool(has_joined)
            or self.lists_customers
            or self.is_about("roster")
            or any(it.means(*PARTIES, *TRADES, "product", "supplier") for it in self.main_terms[:1])
        )

    @cached_property
    def lists_events(self) -> bool:
        """Whether its rows are things that happened, so that one person or firm may have many of them."""
        is_dated = any(it.column.is_date for it in (*self.fields, *self.document.fields))
        return is_dated and not (self.is_register or self.lists_pay or self.is_tracker)

    @cached_property
    def parents(self) -> dict[str, "Sheet"]:
        """The tables that its rows point to, by the column that points."""
        relations = (it for it in self.catalog.profiler.relations(self.table) if len(it.columns) == 1)
        return {it.columns[0]: Sheet(self.catalog.tables[it.other], self.catalog) for it in relations}

    @cached_property
    def document(self) -> "Sheet":
        """The order or invoice that its rows are lines of, or else itself."""
        found = (it for it in self.parents.values() if it.is_about(*DOCUMENTS) or is_named(it.table, "document"))
        return next(found, self) if not self.profile.time else self

    @cached_property
    def key(self) -> tuple[Field, ...]:
        """Of the things that it is named for."""
        names = self.profile.counted.key if self.profile.counted else self.profile.key
        return tuple(it for it in self.fields if it.column.name in names)

    @cached_property
    def label(self) -> tuple[Field, ...]:
        """The columns that say which of its things a row is: their names if they have any, and else their key."""
        if self.is_tracker:
            return tuple(it for it in self.fields if it.column.name in ("key", "name"))
        labels = [it for it in self.fields if self.role(it) == "label" and it.column.values]
        person = [it for part in ("first_name", "last_name") for it in labels if mentions_concept(it.column, part)]
        names = [it for it in labels if self._names_its_rows(it.column)]
        if not (names or person or self.profile.time) or (self.is_register and not names and not person):
            names = [it for it in labels if self.table.is_key(it.column) and not it.column.blanks][:1]
        if not (found := tuple(names[:1] or person)):
            return self.key
        is_unique = any(self.table.is_key(it.column) for it in found)
        return found if is_unique or len(self.key) != 1 else (*found, *self.key)

    @cached_property
    def whole(self) -> Thing | Property:
        """What its rows are lines of, or else the rows themselves."""
        spanning = [it for it in self.profile.things if it.has_lines and len(it.key) == 1]
        if self.document is not self or self.profile.counted or not spanning:
            return Thing(self.document.name)
        return Property(next(it for it in self.fields if it.column.name == spanning[0].key[0]))

    def at(self, table: str) -> "Sheet":
        return self if table == self.name else Sheet(self.catalog.tables[table], self.catalog)

    def is_row(self, subject: object) -> bool:
        """Whether each of its rows is one of those."""
        if isinstance(subject, Thing):
            return subject.table == self.name and (subject.as_lines or not self.profile.counted)
        if not isinstance(subject, Property) or subject.table != self.name or self.profile.counted:
            return False
        is_named_as_table = key(subject.field.column.name) == key(self.name) and self.table.is_key(subject.field.column)
        return is_named_as_table or (subject.field,) == self.key

    def is_party(self, subject: object) -> bool:
        """Whether it stands for people or firms."""
        if isinstance(subject, Thing):
            sheet = self.at(subject.table)
            is_named = any(it.means(*PARTIES, "staff") for it in sheet.main_terms)
            return is_named or sheet.is_staff or sheet.lists_pay or sheet.lists_customers
        names = called(subject.field.column) if isinstance(subject, Property) else ()
        telling = [it for name in names[:1] for it in terms_of(name) if "generic" not in it.kinds]
        return bool(telling) and telling[-1].means(*PARTIES, "staff")

    def field(self, name: str) -> Field:
        """One that it is known to have."""
        return next(Field(self.name, it) for it in self.table.columns if it.name == name)

    def is_scenario(self, field: Field) -> bool:
        return any(it.subject == field for it in self.scenarios.values())

    def with_glossary(self, *names: str) -> list[str]:
        return list(dict.fromkeys(spaced(other) for name in names for other in self.catalog.glossary.names_for(name)))

    def role(self, field: Field) -> str:
        return self.profile.roles[field.column.name]

    def is_about(self, *concepts: str) -> bool:
        return any(it.means(*concepts) for it in self.terms)

    def about(self, *concepts: str) -> list[Field]:
        """Its columns whose names hold a word for one of the concepts, and none that makes them something else."""
        if concepts not in self._about:
            named = (it for it in self.fields if mentions_concept(it.column, *concepts))
            self._about[concepts] = [it for it in named if not _is_altered(it, concepts)]
        return list(self._about[concepts])

    @cached_property
    def _about(self) -> dict[tuple[str, ...], list[Field]]:
        return {}

    def numbers(self, *concepts: str) -> list[Field]:
        return [it for it in self.about(*concepts) if it.column.is_number and self.role(it) not in ("id", "time")]

    def dates(self, *concepts: str) -> list[Field]:
        return [it for it in self.fields if it.column.is_date and mentions_concept(it.column, *concepts)]

    def _names_its_rows(self, column: Column) -> bool:
        def is_own(it: Term) -> bool:
            is_shared = any(it.distance(each) is not None for each in self.terms)
            return is_shared or "generic" in it.kinds or it.means("name") or it.text in ("full", "company")

        is_name = mentions_concept(column, "name") or any(is_named_for(self.table, it) for it in subjects(column))
        is_distinct = 2 * column.distinct > self.table.rows
        return is_name and is_distinct and any(all(map(is_own, terms_of(it))) for it in called(column))


def undivided(title: str) -> str:
    """ "Sales" for "Sales by customer", which lists no customers."""
    return _DIVIDING.split(title)[0]


def asides_of(column: Column) -> list[str]:
    """What stands in brackets in its header."""
    return re.findall(r"\(([^()]*)", tidy(column.header))


def terms_around(field: Field) -> list[Term]:
    """The words of a column's name, and of what stands in brackets after it."""
    column = field.column
    texts = (*called(column), *asides_of(column), column.unit, column.currency)
    return [it for text in texts for terms in splits_of(text) for it in terms]


def unit_of(field: Field) -> str:
    """Such as "kg", or "USD/kg" for a price."""
    last = [it.text for it in terms_of(called(field.column)[0])[1:][-1:] if "unit" in it.kinds]
    given = [*asides_of(field.column)[-1:], field.column.unit, *last, field.column.currency]
    return next((it for it in given if it and not any(map(str.isdigit, it))), "").replace(" per ", "/")


def mentions_concept(column: Column, *concepts: str) -> bool:
    return any(is_about(it, *concepts) for it in called(column))


def _shared_words(column: Column) -> tuple[Term, ...]:
    if column.blanks or not 1 < len(column.values) == column.distinct:
        return ()
    first, *others = column.values
    shared = terms_of(first)[1:]
    for other in others:
        if not shared or not "".join(key(other)).endswith(shared[-1].text):
            return ()
        shared = tuple(it for it in shared if it.text in "".join(key(other)))
    return shared if shared[-1].text.isalpha() and shared[-1].kinds.isdisjoint(("generic", "unit")) else ()


def _precedes(one: Field, other: Field) -> bool:
    ends = ((one.column.low, other.column.low), (one.column.high, other.column.high))
    return all((ours or "") <= (theirs or "") for ours, theirs in ends)


def _is_altered(field: Field, concepts: tuple[str, ...]) -> bool:
    terms = (it for name in called(field.column) for it in terms_of(name))
    return any("altering" in it.kinds and not it.means(*concepts) for it in terms)
