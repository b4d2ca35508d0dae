"""Splits a question into clauses, and makes a goal of each."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from agent.catalog.catalog import WORK_ITEMS
from agent.catalog.linker import Span, says
from agent.language.thesaurus import is_about
from agent.planners.builtin.clause import QUANTITIES, RANKS, WEAK, Setting
from agent.planners.builtin.goals import Define, Goal, Measure, NotUnderstood
from agent.planners.builtin.lookups import asks_definition, read_lookup, read_status, term_asked_about
from agent.planners.builtin.open_questions import read_open_question
from agent.planners.builtin.reading.reader import Reader, Reading
from agent.planners.builtin.why import read_why

_STATES = ("overdue", "blocked", "open", "in_progress", "at_risk", "unassigned", "done", "unpaid", "out_of_stock")
_NARROWING = ("not", "only", "choice", "what", *QUANTITIES)
_HEADS = ("what", "which", "who", "why", "what_is", "how_long", *QUANTITIES, "define", "status", "fixing")


@dataclass(frozen=True)
class Context:
    """What the clauses before this one established."""

    last: Goal | None = None
    measure: Reading | None = None


def read_question(spans: list[Span], text: str, context: Context, setting: Setting) -> tuple[list[Goal], Context]:
    if len(spans) > 2 and spans[0].plays("greeting") and spans[1].plays("break") and not spans[0].links:
        spans = spans[2:]
    if goal := read_open_question(spans, text, context.last, setting):
        return [goal], Context(goal)
    clauses = split_clauses(spans)
    if term := term_asked_about(spans, text):
        clauses = [term]
    try:
        return _read_clauses(clauses, text, context, setting)
    except NotUnderstood as failure:
        if len(clauses) < 2 or failure.words:
            raise
        return _read_clauses([spans], text, context, setting)  # the pause may have been only a pause


def _read_clauses(
    clauses: list[list[Span]], text: str, context: Context, setting: Setting
) -> tuple[list[Goal], Context]:
    goals: list[Goal] = []
    for clause in clauses:
        is_bare = all(span.plays(*WEAK, *QUANTITIES, "and", "what", "what_is") for span in clause)
        has_counted = context.measure and context.measure.parts.says("how_many")
        if goals and is_bare and not (has_counted and says(clause, "how_much")):
            continue  # "and how many?" is already part of the answer
        found, context = _read_clause(clause, text, context, setting, continues=bool(goals) or leans_back(clause))
        goals = [it for it in goals if not any(_shows_more(each, it) for each in found)]
        goals += [goal for goal in found if goal not in goals]
    if not goals:
        raise NotUnderstood("not_a_question")
    return goals, context


def _shows_more(new: Goal, old: Goal) -> bool:
    """Whether it lists the same rows with other columns, as "and who owns it?" does."""
    if not (isinstance(new, Measure) and isinstance(old, Measure) and "columns" in old.arguments):
        return False
    has_all = set(old.arguments["columns"]) <= set(new.arguments.get("columns", ()))
    return has_all and new.arguments | {"columns": []} == old.arguments | {"columns": []}


def leans_back(spans: list[Span]) -> bool:
    return says(spans, "follow_up") or bool(spans and spans[0].plays("and"))


def split_clauses(spans: list[Span]) -> list[list[Span]]:
    """A comma or an "and" starts a new clause only between two stretches that each ask something."""
    pieces: list[list[Span]] = [[]]
    for span in spans:
        if span.plays("break", "and") and not span.links and pieces[-1]:
            pieces.append([])
        pieces[-1].append(span)
    clauses = [pieces[0]] if spans else []
    for piece in pieces[1:]:
        asks = says(piece, *_HEADS, "project")
        points_back = any(span.plays("pronoun", "topic", "fixing") and not span.plays("filler") for span in piece)
        has_asked = any(span.plays(*_HEADS, *RANKS) for span in clauses[-1] if not span.plays("filler"))
        has_content = any(span.links or not span.roles or span.plays("define", "project") for span in clauses[-1])
        if has_content and (has_asked or points_back) and asks and not _only_trails(piece, clauses[-1]):
            clauses.append(piece)
        else:
            clauses[-1] += piece
    return clauses


def _only_trails(piece: list[Span], before: list[Span]) -> bool:
    """Whether the question word at the end belongs to a list that began before it, as it does in Chinese."""
    began_asking = says(before, *_HEADS)
    return not began_asking and piece[0].plays("and") and not says(piece, "pronoun", "topic", "fixing", "what", "which")


def _read_clause(
    spans: list[Span], text: str, context: Context, setting: Setting, *, continues: bool
) -> tuple[list[Goal], Context]:
    if says(spans, "why"):
        counting = replace(setting, wants_figure=True)
        read = partial(_read_measures, text=text, context=context, setting=counting, continues=continues)
        if says(spans, *RANKS):  # "why do people cancel most often?" may ask for a column of reasons
            with suppress(NotUnderstood):
                return read(spans)
        return [read_why(spans, context.last, lambda rest: read(rest)[0])], Context()
    failure = NotUnderstood("not_a_question")
    if _may_be_for_tables(spans):
        try:
            return _read_measures(spans, text, context, setting, continues=continues)
        except NotUnderstood as refusal:
            failure = refusal
    if statuses := read_status(spans, text, context.last, setting, continues=continues):
        return [*statuses], Context(statuses[-1], context.measure)
    if continues and isinstance(context.last, Define) and not says(spans, *_HEADS):
        if not context.last.definition:
            raise failure
        spans = [*spans, Span("", len(text), len(text), frozenset({"define"}))]
    try:
        goal = read_lookup(spans, text, context.last, setting, failure)
    except NotUnderstood:
        if closed := _out_of_reach(spans):
            return [Measure({"metric": it}) for it in closed], Context(Measure({"metric": closed[0]}))
        raise
    return [goal], Context(goal, context.measure if goal.of else None)


def _may_be_for_tables(spans: list[Span]) -> bool:
    """Unless it asks how a named project stands, or what a word means. "What's overdue?" does neither."""
    if any(it.linked("project") for it in spans) and says(spans, "status", "detail") and not says(spans, *QUANTITIES):
        return False
    words = (it.text for it in spans if not it.links or it.linked("column", WORK_ITEMS))
    asks_for_a_state = not says(spans, "define") and any(is_about(it, *_STATES) for it in words)
    return asks_for_a_state or not asks_definition(spans, averages=False)


def _read_measures(
    spans: list[Span], text: str, context: Context, setting: Setting, *, continues: bool
) -> tuple[list[Goal], Context]:
    is_fresh = not isinstance(context.last, Measure) and not (context.last and context.last.of)
    earlier = None if is_fresh and not has_subject(spans, setting) else context.measure
    if isinstance(context.last, Measure) and not context.last.table and continues and not has_subject(spans, setting):
        return [context.last], context  # a follow-up on a metric that is out of reach is out of reach too
    closed: list[Goal] = [Measure({"metric": name}) for name in _out_of_reach(spans)]
    if closed and not any(span.is_unknown or span.plays("project", "status", "fixing", "optional") for span in spans):
        # Whatever else the clause lists is still answered.
        others = [span for span in spans if not _out_of_reach([span])]
        with suppress(NotUnderstood):
            if says(spans, "and") and any(map(setting.is_measure, others)):
                return [*Reader(setting).read(others, text).goals, *closed], Context()
        return closed, Context(closed[-1])
    reader, story = Reader(setting, earlier, continues), _story(spans)
    reading = reader.read(spans[len(story) + bool(story) :], text)
    told = [setting.say("assume_story", text[story[0].start : story[-1].end])] if story else []
    return [replace(it, assumptions=(*it.assumptions, *told)) for it in reading.goals], Context(reading.goal, reading)


def _story(spans: list[Span]) -> list[Span]:
    """What the asker says of themselves before a pause, as in "I'm off to a meeting, what were sales?"."""
    pause = next((n for n, it in enumerate(spans[:-1]) if it.plays("break")), 0)
    story = spans[:pause]
    could_matter = any(it.links or it.period or it.number or it.plays(*_NARROWING) for it in story)
    could_matter |= any(it.plays("glue") and after.is_unknown for it, after in pairwise(story))
    return (
        story if story and story[0].plays("asker") and any(it.is_unknown for it in story) and not could_matter else []
    )


def has_subject(spans: list[Span], setting: Setting) -> bool:
    return any(setting.is_measure(span) or span.linked("table") for span in spans)


def _out_of_reach(spans: list[Span]) -> list[str]:
    metrics = [span.linked("metric") for span in spans if span.linked("metric")]
    return list(dict.fromkeys(links[0].name for links in metrics if not any(link.table for link in links)))
