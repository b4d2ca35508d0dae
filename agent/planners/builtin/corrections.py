"""Narrows the last query by a correction such as "that's wrong, only count paid orders"."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from agent.catalog.linker import Span
from agent.catalog.profiles.naming import spaced
from agent.language.lexicon import language_of
from agent.language.wording.voice import Voice
from agent.memory.lessons import Lesson, lesson_in
from agent.planners.builtin.clause import Setting
from agent.planners.builtin.goals import Goal, Measure, NotUnderstood
from agent.planners.builtin.grammar import Context, read_question
from agent.planners.builtin.reading.reader import Reader
from agent.planners.builtin.reading.vocabulary.senses import Holds
from agent.query.notation import notation
from agent.query.plan import Condition, Either, Query, fields_in

Link = Callable[[str], list[Span]]


def counts_for(lesson: Lesson, last_tables: Sequence[str], link: Link) -> list[str]:
    """Questions that count the rows which a lesson speaks of. A bare value is looked for in the last tables first."""
    say = Voice(language_of(lesson.meaning) or "en", "agent.memory")
    names_table = any(it.linked("table") for it in link(lesson.meaning))
    tables = [lesson.words] if lesson.words else [*map(spaced, () if names_table else last_tables), ""]
    return [say("count_of", rows=lesson.meaning, table=it) for it in tables]


def conditions_for(lesson: Lesson, count: Query) -> tuple[Condition, ...]:
    """Empty unless that count picks its rows by conditions alone."""
    where = () if len(count.sources) > 1 or count.period or count.having else count.sources[0].where
    if lesson.form != "without" or not where:
        return where
    return (replace(where[0], negated=not where[0].negated) if len(where) == 1 else Either((where,), negated=True),)


def narrowed(message: str, before: Context, setting: Setting, link: Link) -> tuple[list[Goal], Context] | None:
    """None unless it corrects a measure's rows. What was measured stays, whatever nouns the correction holds."""
    lesson, earlier = lesson_in(message), before.measure
    if not (lesson and lesson.corrects and lesson.form in ("only", "without")):
        return None
    if not (earlier and isinstance(before.last, Measure) and not before.last.of):
        return None
    if not (where := _conditions(lesson, before.last.table, setting, link)):
        return None
    # "No, only France" takes the place of Germany.
    replaced = {it.column.name for it in fields_in(*(it for it in where if not it.negated))}

    def edited(goal: Measure) -> Measure:
        filters = {name: it for name, it in goal.filters.items() if name.rpartition(".")[2] not in replaced}
        written = [*goal.arguments.get("where", ()), *(notation(it, setting.calendar.today) for it in where)]
        return replace(goal, arguments=goal.arguments | {"filters": filters, "where": written})

    dropped = [
        it for it in earlier.parts.states if any(each.column.name in replaced for each in fields_in(it.listed[0]))
    ]
    added = [Holds(fields_in(it)[0].table, it) for it in where]
    parts = replace(earlier.parts, where=[*(it for it in earlier.parts.where if it not in dropped), *added])
    reading = replace(earlier, goals=tuple(map(edited, earlier.goals)), parts=parts)
    return [*reading.goals], Context(reading.goal, reading)


def _conditions(lesson: Lesson, table: str, setting: Setting, link: Link) -> tuple[Condition, ...]:
    for question in counts_for(lesson, [table], link):
        try:
            goals, _ = read_question(link(question), question, Context(), setting)
        except NotUnderstood:
            continue
        count = Reader(setting).planned(goals[0]) if len(goals) == 1 and isinstance(goals[0], Measure) else None
        if count and (where := conditions_for(lesson, count)):
            return where
    return ()
