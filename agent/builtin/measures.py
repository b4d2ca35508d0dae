"""Reads a clause as a measure. Every span has to be put to use, or the clause is not understood."""

from dataclasses import dataclass, replace
from typing import Literal

from agent.builtin.clause import AGGREGATES, GRAINS, QUANTITIES, RANKS, WEAK, Clause, Setting
from agent.builtin.conditions import Values, read_periods, read_values
from agent.builtin.goals import Measure, NotUnderstood, Unclear, choose
from agent.builtin.subjects import Subject, read_subjects
from agent.language.lexicon import lexicon
from agent.language.linker import Span, says
from connectors.text import has_han, stems

Order = Literal["highest", "lowest"]
MAX_TOP = 24
HARMLESS = (*WEAK, *QUANTITIES, "what", "what_is", "and", "compare", "breakdown", "ascending")


@dataclass(frozen=True)
class Reading:
    goal: Measure
    clause: Clause


def read_measure(spans: list[Span], setting: Setting) -> Reading:
    """Tries each table that the clause touches, and keeps the one that accounts for all of it."""
    catalog = setting.catalog
    touched = dict.fromkeys(link.table for span in spans for link in span.links if link.table)
    readings: list[Reading] = []
    failures, unclear = list[tuple[int, int, NotUnderstood]](), list[Unclear]()
    for name in touched or (catalog.tables if len(catalog.tables) == 1 else ()):
        clause = Clause(spans, catalog.tables[name], setting)
        try:
            readings += [Reading(goal, clause) for goal in _read(clause)]
        except NotUnderstood as failure:
            failures.append((-len(clause.uses), len(failures), failure))
        except Unclear as doubt:
            unclear += [doubt] if _worth_asking(doubt, Clause(spans, clause.table, setting)) else []
    if unclear and not any(it.goal.metric in catalog.metrics for it in readings):
        raise unclear[0]
    if not readings:
        # Words that nothing knows explain the failure best.
        used = min(failures)[2] if failures else NotUnderstood("not_a_question")
        unknown = [span.text for span in spans if span.is_unknown]
        raise NotUnderstood("unknown_words", *unknown) if unknown and used.template != "unknown_words" else used
    readings = [it for it in readings if it.goal.metric in catalog.metrics] or readings
    readings = [it for it in readings if not it.clause.assumptions] or readings
    return choose({it.goal.metric: it for it in readings}, setting.chosen, setting.say("which_measure"))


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
    periods, date_column = read_periods(clause)
    filters, exclude = read_values(clause)
    rank, top = _read_rank(clause)
    groups = _read_groups(clause, ranked=rank is not None)
    compared = [column for column, values in filters.items() if len(values) > 1]
    if not (
        clause.free("sum", "avg") and not clause.free("compare", "difference", "than", "by") and rank is None
    ) or _each(clause):
        groups += [column for column in compared if column not in groups and not (groups and rank is not None)]
    for n in clause.free():  # a column's name beside its own values says nothing more
        if (
            (column := clause.column(n))
            and column.name in (*filters, *exclude)
            and not clause.spans[n].linked("metric")
        ):
            clause.use(f"value:{column.name}", n)
    difference = _read_difference(clause, max(1, len(periods)) * _figures(groups, filters))
    if rank is None and (comparatives := clause.free("more", "fewer")) and compared and clause.free("which", "or"):
        rank, top = comparatives[0], 1
        clause.use("rank", rank, *clause.free("which", "or"))
    if rank is not None and not groups:
        rank, top = _extreme(clause, rank), 0
    if rank is not None and (len(groups) != 1 or len(periods) > 1 or len(filters.get(groups[0], ())) == 1):
        raise clause.refuse(rank)
    averaged = clause.free("avg", "median")
    subjects = read_subjects(clause, grouped=bool(groups), rank=rank, filtered=bool(filters or periods))
    if averaged and (per := [n for n, span in enumerate(clause.spans) if span.plays("per", "regularly")]):
        # "Average per week" is a total divided by weeks, which is not the average row.
        if not all(clause.uses.get(n + 1) == "rows" for n in per):
            raise clause.refuse(*averaged, *per)
        clause.use("subject", *per)
    _account_for_the_rest(clause, subjects, rank, has_period=bool(periods))
    goal = Measure("", tuple(groups), filters, exclude, periods, top=top, difference=difference)
    if date_column and date_column != clause.setting.catalog.time_column(clause.table):
        goal = replace(goal, date_column=date_column.name)
    elif (periods or set(groups) & set(GRAINS)) and not clause.setting.catalog.time_column(clause.table):
        dates = {column.name: column.name for column in clause.table.columns if column.is_date}
        if dates:
            goal = replace(goal, date_column=choose(dates, clause.setting.chosen, clause.setting.say("which_date")))
    return [_with_subject(goal, subject, clause, rank) for subject in subjects]


def _read_rank(clause: Clause) -> tuple[int | None, int]:
    words = clause.free(*RANKS)
    if not words:
        return None, 0
    # "Top 3 by most ..." says one thing twice; "highest and lowest" asks for two.
    if len({role for n in words for role in RANKS if clause.plays(n, role)}) > 1:
        raise clause.refuse(*words)
    counts = [
        m for n in words for m in (n + 1, n - 1, clause.beside(n, 1)) if m in clause.free() and clause.spans[m].number
    ]
    counts += [n + 1 for n in clause.free("which") if n + 1 in clause.free() and clause.spans[n + 1].number]
    top = (clause.spans[counts[0]].number or 1) if counts else 1
    # 前三個月 is "the first three months" or "the last three", never the three highest.
    is_dates = len(words) == 1 and len(clause.spans[words[0]].text) == 1 and bool(clause.free(*GRAINS))
    if is_dates:
        raise clause.refuse(words[0])
    if top > MAX_TOP:
        raise clause.refuse(counts[0])
    clause.use("rank", *words, *counts[:1])
    return words[0], top


def _read_groups(clause: Clause, *, ranked: bool) -> list[str]:
    groups: dict[int, str] = {}
    time = clause.setting.catalog.time_column(clause.table)
    for n in clause.free():
        span, column, before = clause.spans[n], clause.column(n), clause.beside(n, -1)
        grain = next((it for it in GRAINS if span.plays(it)), None) if not column or column == time else None
        is_measure = span.linked("metric") or (column and column.is_number and not lexicon().hinted("id", column.name))
        # A column of whole numbers after "by" is a code, when something else is being measured.
        is_code = (
            column
            and column.type == "BIGINT"
            and clause.plays(before, "by")
            and not ranked
            and not clause.plays(before, "per")
        )
        if (
            is_code
            and not span.linked("metric")
            and any(clause.setting.is_measure(it) for it in clause.spans if it is not span)
        ):
            is_measure = False
        if not (grain or column) or (is_measure and not grain):
            continue
        continues = clause.plays(before, "and") and before is not None and before - 1 in groups
        introduced = clause.plays(before, "by") or (ranked and clause.plays(before, "which")) or continues
        if introduced or span.plays("regularly") or clause.plays(n + 1, "breakdown"):
            groups[n] = grain or (column.name if column else "")
            clause.use("group", n, before if introduced else None)
    loose = {n: it.name for n in clause.free() if (it := clause.column(n)) and not it.is_number and not it.is_date}
    taken = {use.partition(":")[2] for use in clause.uses.values()}
    if len(set(loose.values())) > 1:
        loose = {n: name for n, name in loose.items() if name not in taken}
    elif not ranked:
        loose = {n: name for n, name in loose.items() if name not in taken and clause.free("compare", "breakdown")}
    if not groups and len(set(loose.values())) == 1:
        groups = {n: name for n, name in loose.items() if not clause.spans[n].linked("metric")}
        clause.use("group", *groups)
    if not groups and ranked:
        groups = {
            n: grain for n in clause.free() for grain in GRAINS if clause.plays(n, grain) and not clause.column(n)
        }
        clause.use("group", *groups)
    for n, name in groups.items():
        if any(link.partial for link in clause.spans[n].linked("column", clause.table.name)):
            clause.assume(n, name)
    return list(dict.fromkeys(groups.values()))


def _each(clause: Clause) -> bool:
    return says(clause.spans, "each")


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


def _extreme(clause: Clause, rank: int) -> int | None:
    """With nothing to rank, "the highest price" is a column's maximum."""
    column = clause.column(clause.beside(rank, 1)) or clause.column(clause.beside(rank, -1))
    if not (column and column.is_number and clause.plays(rank, "highest", "lowest")) or (
        clause.free("which", "who") and not clause.free("what")
    ):
        return rank
    if list(clause.uses.values()).count("rank") > 1 or clause.plays(rank, "frequent"):
        return rank
    role = "max" if clause.plays(rank, "highest") else "min"
    clause.spans = [
        replace(span, roles=frozenset({role})) if n == rank else span for n, span in enumerate(clause.spans)
    ]
    del clause.uses[rank]
    return None


def _account_for_the_rest(clause: Clause, subjects: list[Subject], rank: int | None, *, has_period: bool) -> None:
    dated = clause.setting.catalog.time_column(clause.table) is not None
    own_words = {word for name in (clause.table.name, *subjects[0].names) for word in stems(name)}
    left = []
    for n in clause.free():
        span = clause.spans[n]
        is_harmless = (
            (span.plays(*HARMLESS) and not _joins_nothing(clause, n))
            or (span.plays("magnitude") and clause.plays(n + 1, "glue") and not subjects[0].metric.startswith("count"))
            or (span.plays("now") and (has_period or not dated))
            or (span.plays("by") and (not span.plays("per")) and _orders_or_spreads(clause, n, rank))
            or (span.plays("problem", "which", "or") and rank is not None)
            or (span.plays("sum") and not span.plays(*AGGREGATES[:-1]) and "subject" in clause.uses.values())
            # The verb that the table or measure is named for: "booked" for bookings.
            or (span.is_loose and not has_han(span.text) and span.text.isalpha() and set(stems(span.text)) <= own_words)
        )
        left += [] if is_harmless else [n]
    if left:
        raise clause.refuse(*left)


def _joins_nothing(clause: Clause, n: int) -> bool:
    """A Chinese "and" with nothing after it is a piece of some name that we don't know."""
    return (
        len(clause.spans[n].text) == 1
        and clause.plays(n, "and")
        and clause.plays(n + 1, "glue")
        and has_han(clause.spans[n].text)
    )


def _orders_or_spreads(clause: Clause, n: int, rank: int | None) -> bool:
    """Whether "by" leads a value or the measure of a ranking, or "each" just asks for the figures apart."""
    if clause.spans[n].plays("each") or clause.uses.get(clause.beside(n, 1) or -1, "").startswith("value"):
        return True
    return clause.uses.get(clause.beside(n, 1, ("glue", "how_many")) or -1) in ("subject", "rows") and (
        rank is not None or "group" in clause.uses.values()
    )


def _with_subject(goal: Measure, subject: Subject, clause: Clause, rank: int | None) -> Measure:
    say, assumptions = clause.setting.say, list(clause.assumptions)
    order: Order | None = "lowest" if clause.free("ascending") else None
    if rank is not None:
        order = _order(clause, rank, subject)
        if clause.plays(rank, "worst", "best") or subject.assumed_for is not None or clause.free("problem"):
            word, direction = clause.spans[rank].text.lower(), say(f"direction_{order}")
            assumptions.append(say("assume_direction", word=word, direction=direction, metric=subject.metric))
    return replace(
        goal, metric=subject.metric, order=order, single_rows=subject.single_rows, assumptions=tuple(assumptions)
    )


def _order(clause: Clause, rank: int, subject: Subject) -> Order:
    has_problem = bool(clause.free("problem"))
    if not clause.plays(rank, "worst", "best") and not has_problem:
        return "highest" if clause.plays(rank, "highest", "more") else "lowest"
    metric = clause.setting.catalog.metrics.get(subject.metric)
    # "Late orders" are bad whatever orders are, so the conditions have a say too.
    conditions = [clause.spans[n].text for n, use in clause.uses.items() if use.startswith("value")]
    bad, good = (lexicon().hinted(hint, *subject.names) for hint in ("bad", "good"))
    if metric and metric.worse and not (metric.worse == "lower" and lexicon().hinted("bad", *conditions)):
        high_is_bad = metric.worse == "higher"
    elif bad != good and not (good and lexicon().hinted("bad", *conditions)):
        high_is_bad = bad
    elif not good and (has_problem or clause.plays(rank, "severe")):
        high_is_bad = True
    else:
        say = clause.setting.say
        ends: dict[str, Order] = {say("direction_highest"): "highest", say("direction_lowest"): "lowest"}
        return choose(
            ends, clause.setting.chosen, say("which_end", word=clause.spans[rank].text, metric=subject.metric)
        )
    return "highest" if high_is_bad == clause.plays(rank, "worst", "highest", "more") else "lowest"
