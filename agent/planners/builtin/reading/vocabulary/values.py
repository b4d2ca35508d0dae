"""Values that a question names in other words or by only a part, and words that it wants found in free text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from agent.catalog.profiles.naming import called, spaced
from agent.catalog.profiles.roles import year_offset
from agent.language.calendars import Calendar, Period, whole_months
from agent.language.lexicon import lexicon
from agent.language.periods import find_periods
from agent.language.thesaurus import is_about, other_names_of_countries, splits_of, term, terms_of
from agent.language.tokens import Key, key, tidy
from agent.planners.builtin.reading.vocabulary.names import Name, implied
from agent.planners.builtin.reading.vocabulary.senses import Holds, having
from agent.planners.builtin.reading.vocabulary.sheet import DOCUMENTS, PARTIES, TRACKER_TWINS, Sheet, mentions_concept
from agent.planners.builtin.reading.vocabulary.states import flag
from agent.query.plan import Constant, Either, Field, Test
from connectors.tables.model import Column
from connectors.text import has_han

FEW_VALUES, MAX_VALUE_WORDS = 60, 4  # more or longer ones are names, which have no other words
MAX_NAMESAKES, MANY_VALUES = 25, 2000
SENTENCE_WORDS = 6  # values that are longer on average are no names
# Words for whole kinds of things and figures. That a value holds one says nothing.
_KINDS = (
    *PARTIES,
    *DOCUMENTS,
    "staff",
    "product",
    "revenue",
    "spend",
    "cost",
    "price",
    "worth",
    "profit",
    "margin",
    "payment",
)


def cost_of_value(field: Field, sheet: Sheet) -> float | None:
    """How unlikely it is that a word which stands in the column is meant as its value. None if it never is."""
    if sheet.is_scenario(field) or (sheet.is_tracker and field.column.name in ("source", "category", "tracker")):
        return None
    if sheet.is_tracker:  # a key names its own item, and a person owns items more often than they report them
        return {"parent_key": 1, "name": 0.6, "reporter": 0.6}.get(field.column.name, 0)
    return 1.5 * bool(flag(field))


def holding(field: Field, value: str, sheet: Sheet) -> Holds:
    """A deal is won or lost on the day that it closes."""
    closed = sheet.dates("done") if is_about(value, "won", "lost") else []
    return Holds(sheet.name, having(field, value), next(iter(closed), None))


def names_of_values(field: Field, sheet: Sheet) -> Iterator[Name]:
    """By other words for them. The linker finds those that are named as they stand."""
    column, cost = field.column, cost_of_value(field, sheet)
    is_tracked = sheet.is_tracker and column.name in (*TRACKER_TWINS, "name")
    if cost is None or column.distinct > FEW_VALUES or sheet.role(field) != "label" or flag(field) or is_tracked:
        return
    own = [it for name in called(column) for it in terms_of(name)]
    countries = other_names_of_countries() if mentions_concept(column, "country") else {}
    for value in column.values:
        sense = holding(field, value, sheet)
        if other := countries.get(key(value)):
            yield replace(Name.exactly(sense, terms_of(other)), cost=0.3)
        if value.upper() in ("F", "M") and mentions_concept(column, "gender"):
            yield from implied(sense, "female" if value.upper() == "F" else "male")
        for terms in splits_of(spaced(value)) if key(value) not in lexicon().roles else ():
            extras = [it for it in terms[1:] if it in own or not it.kinds.isdisjoint(("suffix", "linking"))]
            extras += [it for it in terms[:1] if it.means("done") and any(each.means("won", "lost") for each in terms)]
            if 0 < len(terms) <= MAX_VALUE_WORDS:
                name = replace(Name.exactly(sense, terms), cost=0.1 + cost).omitting_at(0.3, extras.__contains__)
                # Which statuses are still open is worked out from all of them.
                yield name.without(
                    "open", "unpaid", "create", "work", "supplier", *["salary"] * is_about(value, "revenue")
                )


def within(sheet: Sheet, period: Period, calendar: Calendar) -> Iterator[Holds]:
    """In a table with no dates, the labels such as "Q2 2025" that make up the period."""
    for field in sheet.fields if not sheet.time else ():
        values = field.column.values if field.column.distinct <= FEW_VALUES else ()
        found = {value: it[0].period for value in values if len(it := find_periods(tidy(value), calendar)) == 1}
        inside = {value: it for value, it in found.items() if period.holds(it)}
        if len(found) == len(values) and sum(it.days for it in inside.values()) == period.days:
            yield Holds(sheet.name, having(field, *inside))


def month_numbers(sheet: Sheet) -> Field | None:
    """The column for the month, where the year and the month are two columns of numbers."""
    year = sheet.time
    if not (year and year.column.is_number and year in sheet.fields) or lexicon().hinted("fiscal", year.column.header):
        return None
    found = [it for it in sheet.fields if _numbers_months(it.column)]
    return found[0] if len(found) == 1 else None


def in_months(sheet: Sheet, period: Period) -> Iterator[Holds]:
    """In such a table, the rows of some whole months of one year."""
    year, month, first = sheet.time, month_numbers(sheet), period.start
    months = range(first.month, period.end.month + 1)
    if year and month and 0 < len(months) < 12 and period == whole_months(first.year, first.month, len(months)):
        tests = having(year, first.year - year_offset(year.column)), having(month, *months)
        yield Holds(sheet.name, Either((tests,)))


def _numbers_months(column: Column) -> bool:
    is_named = any("month" in lexicon().roles.get(key(it), ()) for it in called(column))
    return is_named and column.type == "BIGINT" and 1 <= int(column.low or 0) <= int(column.high or 0) <= 12


def with_part(sheet: Sheet, fields: Sequence[Field], words: Key) -> Iterator[Holds]:
    """In each of those columns of names, all the values that hold the words."""
    asked, wanted = term(words), f" {' '.join(words)} "
    if (
        asked.kinds
        or asked.means(*_KINDS)
        or any(it.root == asked.root for it in sheet.main_terms)  # then the whole table is meant
        or len(asked.text) < (2 if has_han(asked.text) else 3)
        or asked.text.isdecimal()
    ):
        return
    is_titled = any(wanted in text for _, text in _spaced(sheet.titles))
    for field in fields:
        found = [(value, text) for value, text in _spaced(field.column.values) if wanted in text]
        # "Not paid" is no kind of "paid".
        is_altered = any(
            "altering" in term((it,)).kinds for _, text in found for it in text.partition(wanted)[0].split()
        )
        # A word of the title that only happens to stand inside some names says which table is meant.
        is_by_chance = is_titled and not any(text.startswith(wanted) or text.endswith(wanted) for _, text in found)
        kind, said = sheet.kinds.get(field, ()), terms_of(" ".join(words))
        if is_by_chance or (said[-1:] == kind[-1:] and {*kind, *sheet.terms}.issuperset(said)):
            continue
        if 0 < len(found) <= MAX_NAMESAKES and not is_altered and len(found) < max(field.column.distinct, 2):
            # A long Chinese name may have a word put into it, and still be one of the kind.
            ends = (f" {' '.join(words[:-2])} ", f" {' '.join(words[-2:])} ") if has_han(wanted) and words[4:] else ()
            alike = [value for value, text in _spaced(field.column.values) if ends and all(it in text for it in ends)]
            yield Holds(sheet.name, having(field, *dict.fromkeys([*(value for value, _ in found), *alike])))


def run_together(sheet: Sheet, fields: Sequence[Field]) -> dict[Key, list[Holds]]:
    """Their values by how they read with no spaces, since one person's Mill Brook is another's Millbrook."""
    found = defaultdict[Key, list[Holds]](list)
    for field in (it for it in fields if it.column.distinct <= MANY_VALUES):
        for value in (it for it in field.column.values if it.isascii() and it.replace(" ", "").isalpha()):
            found[key(value.replace(" ", ""))].append(Holds(sheet.name, having(field, value)))
    return dict(found)


def mentioning(sheet: Sheet, text: str) -> Holds | None:
    """The rows whose remarks or description hold the text."""
    fields = [it for it in sheet.fields if _is_prose(it, sheet)]
    tests = [Test(it, "contains", (Constant(text),)) for it in fields]
    return Holds(sheet.name, Either(tuple((it,) for it in tests)) if tests[1:] else tests[0]) if tests else None


def _is_prose(field: Field, sheet: Sheet) -> bool:
    if sheet.is_tracker:
        return field.column.name == "name"
    return bool(field.column.values) and (sheet.role(field) == "text" or mentions_concept(field.column, "note"))


def holds_names(field: Field, sheet: Sheet) -> bool:
    column = field.column
    if (
        sheet.role(field) != "label"
        or field in sheet.about("status")
        or not column.values
        or len(column.values) < column.distinct
    ):
        return False
    if sheet.is_tracker:
        return column.name in ("owner", "reporter", "parent_name", "project", "labels", "components")
    sample: Sequence[str] = column.values[:20]
    return not _is_prose(field, sheet) and sum(it.count(" ") for it in sample) < SENTENCE_WORDS * len(sample)


@lru_cache(maxsize=512)
def _spaced(values: tuple[str, ...]) -> list[tuple[str, str]]:
    return [(it, f" {' '.join(key(it))} ") for it in values]
