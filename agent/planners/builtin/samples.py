"""Questions to offer the asker. Each is read first, and offered only if it is read as it was meant."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from agent.catalog.catalog import WORK_ITEMS
from agent.catalog.narrowing import MANY_TABLES
from agent.catalog.profiles.likely_metrics import likely_metrics
from agent.catalog.profiles.naming import called, ends_in, is_called
from agent.language.calendars import shifted
from agent.language.lexicon import lexicon
from agent.language.tokens import key
from agent.planners.builtin.conversation import understand
from agent.planners.builtin.goals import Measure, NotUnderstood, Scan, Status, Unclear
from agent.query.dating import date_range, grain_of
from agent.query.plan import GRAINS
from agent.run import Run
from agent.tools.scan.subjects import dividers, main_tables, subject_of
from agent.tools.scan.surprise import MIN_HISTORY
from connectors.tables.model import Column, Table
from connectors.text import has_han, mentions

TRIED_TABLES = 6
TABLES = 3
LONGEST_NAME = 60

Wordings = tuple[type, list[str]]  # the goal that is meant, and ways to ask for it


def samples(run: Run) -> Iterator[str]:
    """The best first, and the first three of different kinds."""
    main = [it for it in main_tables(run.catalog, run.today) if it.name != WORK_ITEMS]
    tables = sorted(main, key=lambda it: _is_in_another_language(it, run))[:TRIED_TABLES]
    tables = tables[:TABLES] if _is_large(run) else tables
    each = (list(_understood(_about(it, run), run)) for it in tables)
    measured = (it for it in each if it)
    first = next(measured, [])
    yield from first[:2]
    yield from _understood(_status(run), run)
    yield from first[2:]
    yield from (it[:2][-1] for it in islice(measured, TABLES - 1))
    if any(_has_history(it, run) for it in tables):
        yield from _understood([(Scan, [run.say(it)]) for it in ("example_briefing", "example_unusual")], run)


def _is_large(run: Run) -> bool:
    """Then each question is slow to read, and a bare column's name fits too many tables to be worth trying."""
    return len(run.catalog.tables) > MANY_TABLES


def _is_in_another_language(table: Table, run: Run) -> bool:
    """A question about such a table would be half in each language."""
    is_chinese = 2 * sum(has_han(it.name) for it in table.columns) > len(table.columns)
    is_named = any(it.table == table.name for it in run.catalog.metrics.values())
    return is_chinese != (run.language == "zh") and not is_named


def _understood(wordings: Iterable[Wordings], run: Run) -> Iterator[str]:
    for goal, questions in wordings:
        yield from islice((it for it in questions if _is_read_as(goal, it, run)), 1)


def _is_read_as(goal: type, question: str, run: Run) -> bool:
    try:
        goals = understand(replace(run, question=question, earlier_turns=[]))
    except (NotUnderstood, Unclear):
        return False
    return len(goals) == 1 and isinstance(goals[0], goal)


def _about(table: Table, run: Run) -> Iterator[Wordings]:
    say, words, measures = run.say, run.words, _measures(table, run)
    time = run.catalog.profile(table).time
    covers = date_range(time) if time and grain_of(time) in ("day", "month") else None
    last_month = shifted(run.today, "month", -1)
    total = "example_last_month" if covers and covers.holds(last_month) else "example_total"
    count = [say("example_count", table=words.table(table.name))]
    yield Measure, [say(total, measure=it) for it in measures] + count
    columns = [words.name(it.column.name) for it in dividers(table, run.catalog) if it.column.distinct < table.rows]
    yield Measure, [say("example_rank", column=column, measure=it) for it in measures for column in columns[:3]]
    if covers and covers.days > 2 * last_month.days:
        yield Measure, [say("example_trend", measure=it) for it in measures[1:2] + measures[:1]]


def _measures(table: Table, run: Run) -> list[str]:
    """In words. A column is tried with its table's name too, in case another table has one like it."""
    say, words, catalog = run.say, run.words, run.catalog
    if declared := [words.name(name, *it.synonyms) for name, it in catalog.metrics.items() if it.table == table.name]:
        return declared[:3]
    likely = [it for it in likely_metrics(table, catalog.profile(table)) if it.function != "count"]
    roles = catalog.profile(table).roles
    plain = [it for it in likely if len(it.columns) == 1 and roles[it.columns[0]] != "level"]
    columns = {it.name: it for it in table.columns}
    plain = [it for it in plain if not _only_numbers_things(columns[it.columns[0]])]
    plain = [it for it in plain if _is_money(columns[it.columns[0]])] or plain
    named = [(f"example_{it.function}", words.name(it.columns[0])) for it in plain[:2]]
    said = [name if mentions(name, say(kind, "")) else say(kind, name) for kind, name in named]
    placed = [say("column_of", column=it, table=words.table(table.name)) for it in said]
    if _is_large(run):
        return placed[:1]
    things = words.table(table.name)
    return [*said, *placed, *[say("count_things", things)] * (has_han(things) or things.endswith("s"))]


def _only_numbers_things(column: Column) -> bool:
    """As Week, Page and Seat Number do. Nobody wants their total."""
    name = called(column)[0]
    is_calendar = not lexicon().roles.get(key(name), set()).isdisjoint(GRAINS) and not name.lower().endswith("s")
    return is_calendar or name.lower() in lexicon().phrases["numbering"] or ends_in(column, "number_word")


def _is_money(column: Column) -> bool:
    return bool(column.currency) or is_called(column, "money", "price", "moved", "whole_amount")


def _status(run: Run) -> Iterator[Wordings]:
    projects = run.catalog.projects
    names = (it for it in projects[:20] if projects.count(it) == 1 and len(it) <= LONGEST_NAME)
    yield Status, [run.say("example_status", it) for it in islice(names, 3)]


def _has_history(table: Table, run: Run) -> bool:
    subject = subject_of(table, run.catalog)
    if not subject or not (covers := date_range(subject.time.column)):
        return False
    grain = grain_of(subject.time.column)
    return (
        covers.start
        <= shifted(min(covers.end, run.today), "month" if grain == "day" else grain, -MIN_HISTORY - 2).start
    )
