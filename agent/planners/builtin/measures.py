"""Reads a clause as a measure. Every span has to be put to use, or the clause is not understood."""

from dataclasses import dataclass, replace

from agent.catalog.catalog import Catalog
from agent.catalog.linker import Span, says
from agent.planners.builtin.clause import AGGREGATES, GRAINS, QUANTITIES, WEAK, Clause, Setting
from agent.planners.builtin.conditions import Values, read_periods, read_values
from agent.planners.builtin.goals import Measure, NotUnderstood, Unclear, choose
from agent.planners.builtin.groups import read_groups
from agent.planners.builtin.ranks import Order, order_of, read_as_extreme, read_rank
from agent.planners.builtin.subjects import Subject, read_subjects
from agent.query.kinds import counts_rows
from connectors.tables.model import Column, Table
from connectors.text import has_han, stems

HARMLESS = (*WEAK, *QUANTITIES, "what", "what_is", "and", "compare", "breakdown", "ascending")


@dataclass(frozen=True)
class Reading:
    goal: Measure
    clause: Clause


def read_measure(spans: list[Span], setting: Setting) -> Reading:
    """Tries each table that the clause touches, and keeps the one that accounts for all of it."""
    catalog = setting.catalog
    readings: list[Reading] = []
    failures, unclear = list[tuple[int, NotUnderstood]](), list[Unclear]()
    for name in _tables_meant(spans, catalog):
        clause = Clause(spans, catalog.tables[name], setting)
        try:
            readings += [Reading(goal, clause) for goal in _read(clause)]
        except NotUnderstood as failure:
            failures.append((len(clause.uses), failure))
        except Unclear as doubt:
            if _worth_asking(doubt, Clause(spans, clause.table, setting)):
                unclear.append(doubt)
    if unclear and not any(it.goal.metric in catalog.metrics for it in readings):
        raise unclear[0]
    if not readings:
        # Words that nothing knows explain the failure best; then the table that made use of the most.
        furthest = max(failures, key=lambda it: it[0])[1] if failures else NotUnderstood("not_a_question")
        unknown = [span.text for span in spans if span.is_unknown]
        strays = [it.text for it in spans if not it.roles and {link.kind for link in it.links} == {"term"}]
        if strays and not unknown:
            raise NotUnderstood("only_in_glossary", *strays)
        raise NotUnderstood("unknown_words", *unknown) if unknown and furthest.template != "unknown_words" else furthest
    readings = [it for it in readings if it.goal.metric in catalog.metrics] or readings
    foremost = catalog.foremost(it.clause.table.name for it in readings)
    readings = [it for it in readings if it.clause.table.name in foremost]
    readings = [it for it in readings if not it.clause.assumptions] or readings
    return choose({it.goal.metric: it for it in readings}, setting.chosen, setting.say("which_measure"))


def _tables_meant(spans: list[Span], catalog: Catalog) -> list[str]:
    """A part or an old version is meant only by a name that its successor doesn't share, or by a metric of its own."""

    def is_named(table: Table) -> bool:
        own = (it for it in spans if it.linked("table", table.name) or it.linked("metric", table.name))
        return any(
            not it.linked("table", table.successor) and not it.period and not it.linked("value", table.successor)
            for it in own
        )

    touched = dict.fromkeys(link.table for span in spans for link in span.links if link.table)
    if not touched and len(foremost := catalog.foremost(catalog.tables)) == 1:
        return foremost
    return [name for name in touched if not catalog.tables[name].successor or is_named(catalog.tables[name])]


def _worth_asking(doubt: Unclear, clause: Clause) -> bool:
    """Whether the clause would be understood once the asker had chosen."""
    setting = replace(clause.setting, chosen=clause.setting.chosen | {doubt.options[0]})
    try:
        return bool(_read(Clause(clause.spans, clause.table, setting)))
    except NotUnderstood:
        return False
    except Unclear as further:
        return further.options != doubt.options and _worth_asking(further, Clause(clause.spans, clause.table, setting))


def _read(clause: Clause) -> list[Measure]:
    periods, named_date = read_periods(clause)
    filters, exclude = read_values(clause)
    rank, top = read_rank(clause)
    groups = read_groups(clause, ranked=rank is not None)
    compared = [column for column, values in filters.items() if len(values) > 1]
    if _keeps_values_apart(clause, groups, rank):
        groups += [column for column in compared if column not in groups]
    _use_column_names(clause, {*filters, *exclude})
    difference = _read_difference(clause, max(1, len(periods)) * _figures(groups, filters))

    # "Which has more, A or B?" ranks the two.
    if rank is None and (comparatives := clause.free("more", "fewer")) and compared and clause.free("which", "or"):
        rank, top = comparatives[0], 1
        clause.use("rank", rank, *clause.free("which", "or"))
    if rank is not None and not groups and read_as_extreme(clause, rank):
        rank, top = None, 0
    if rank is not None and (len(groups) != 1 or len(periods) > 1 or len(filters.get(groups[0], ())) == 1):
        raise clause.refuse(rank)

    averaged = clause.free("avg", "median")
    subjects = read_subjects(clause, grouped=bool(groups), rank=rank, filtered=bool(filters or periods))
    if rank is not None and _counts_one_each(clause, subjects[0], groups[0]):
        raise NotUnderstood("no_measure", clause.spans[rank].text)
    if averaged:
        _use_per_row(clause, averaged)
    _account_for_the_rest(clause, subjects[0], rank, has_period=bool(periods))
    date_column = _date_column(clause, named_date, is_needed=bool(periods or set(groups) & set(GRAINS)))
    goal = Measure(
        "", clause.table.name, tuple(groups), filters, exclude, periods, date_column, top=top, difference=difference
    )
    return [_with_subject(goal, subject, clause, rank) for subject in subjects]


def _counts_one_each(clause: Clause, subject: Subject, group: str) -> bool:
    """Ranking a column that never repeats by its number of rows ties them all."""
    column, metric = clause.table.column(group), clause.setting.catalog.metrics.get(subject.metric)
    is_count = counts_rows(metric.sql) if metric else subject.metric.startswith("count(")
    return is_count and column is not None and column.distinct == clause.table.rows


def _keeps_values_apart(clause: Clause, groups: list[str], rank: int | None) -> bool:
    """Whether "A and B" asks for a figure for each, and not for one figure over both."""
    if rank is not None:
        return not groups
    combines = clause.free("sum", "avg") and not clause.free("compare", "difference", "than", "by")
    return says(clause.spans, "each") or not combines


def _use_column_names(clause: Clause, limited: set[str]) -> None:
    """A column's name beside its own values says nothing more."""
    for n in clause.free():
        if (column := clause.column(n)) and column.name in limited and not clause.spans[n].linked("metric"):
            clause.use(f"value:{column.name}", n)


def _use_per_row(clause: Clause, averaged: list[int]) -> None:
    """An average per week is a total divided by weeks, which is not the average row."""
    per = [n for n, span in enumerate(clause.spans) if span.plays("per", "regularly")]
    if not all(clause.uses.get(n + 1) == "rows" for n in per):
        raise clause.refuse(*averaged, *per)
    clause.use("subject", *per)


def _date_column(clause: Clause, named: Column | None, *, is_needed: bool) -> str | None:
    """None for the table's usual one."""
    if named and named != clause.time and is_needed:
        return named.name
    dates = {column.name: column.name for column in clause.table.columns if column.is_date}
    if is_needed and dates and not clause.time:
        return choose(dates, clause.setting.chosen, clause.setting.say("which_date"))
    return None


def _figures(groups: list[str], filters: Values) -> int:
    """How many figures a period has; 0 if that depends on the data."""
    return len(filters.get(groups[0], [])) if len(groups) == 1 else 0 if groups else 1


def _read_difference(clause: Clause, figures: int) -> bool:
    comparatives = clause.free("more", "fewer")
    words = clause.free("difference") + (comparatives if clause.free("than", *QUANTITIES, "compare") else [])
    if not words:
        return False
    if figures != 2:
        raise clause.refuse(*words, *clause.free("than"))
    clause.use("difference", *words, *clause.free("than", "by"))
    return True


def _account_for_the_rest(clause: Clause, subject: Subject, rank: int | None, *, has_period: bool) -> None:
    """Refuses the clause if a span is left that could change the answer."""
    own_words = {word for name in (clause.table.name, *subject.names) for word in stems(name)}

    def is_harmless(n: int, span: Span) -> bool:
        # The verb that the table or measure is named for: "booked" for bookings.
        is_own_verb = span.is_loose and span.text.isalpha() and not has_han(span.text)
        return (
            (span.plays(*HARMLESS) and not _joins_nothing(clause, n))
            or (span.plays("magnitude") and clause.plays(n + 1, "glue") and not subject.metric.startswith("count"))
            or (
                span.plays("now")
                and (has_period or not clause.time or clause.profile.former is not None or subject.is_closing)
            )
            or (span.plays("by") and not span.plays("per") and _orders_or_spreads(clause, n, rank))
            or (span.plays("problem", "which", "or") and rank is not None)
            or (span.plays("sum") and not span.plays(*AGGREGATES[:-1]) and "subject" in clause.uses.values())
            or (is_own_verb and set(stems(span.text)) <= own_words)
        )

    if left := [n for n in clause.free() if not is_harmless(n, clause.spans[n])]:
        raise clause.refuse(*left)


def _joins_nothing(clause: Clause, n: int) -> bool:
    """A Chinese "and" with nothing after it is a piece of some name that we don't know."""
    word = clause.spans[n].text
    return len(word) == 1 and has_han(word) and clause.plays(n, "and") and clause.plays(n + 1, "glue")


def _orders_or_spreads(clause: Clause, n: int, rank: int | None) -> bool:
    """Whether "by" leads a value or the measure of a ranking, or "each" just asks for the figures apart."""
    if clause.spans[n].plays("each") or clause.uses.get(clause.beside(n, 1) or -1, "").startswith("value"):
        return True
    leads_subject = clause.uses.get(clause.beside(n, 1, ("glue", "how_many")) or -1) in ("subject", "rows")
    return leads_subject and (rank is not None or "group" in clause.uses.values())


def _with_subject(goal: Measure, subject: Subject, clause: Clause, rank: int | None) -> Measure:
    say, assumptions = clause.setting.say, list(clause.assumptions)
    order: Order | None = "lowest" if clause.free("ascending") else None
    if rank is not None:
        order = order_of(clause, rank, subject)
        if clause.plays(rank, "worst", "best") or subject.assumed_for is not None or clause.free("problem"):
            word, direction = clause.spans[rank].text.lower(), say(f"direction_{order}")
            assumptions.append(say("assume_direction", word=word, direction=direction, metric=subject.metric))
    return replace(
        goal, metric=subject.metric, order=order, single_rows=subject.single_rows, assumptions=tuple(assumptions)
    )
