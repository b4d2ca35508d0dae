"""Splits a question into clauses, and makes a goal of each."""

from dataclasses import dataclass

from agent.catalog.linker import Span, says
from agent.planners.builtin.clause import QUANTITIES, RANKS, WEAK, Setting
from agent.planners.builtin.follow_ups import has_subject, read_in_context
from agent.planners.builtin.goals import Define, Explain, Goal, Measure, NotUnderstood
from agent.planners.builtin.lookups import asks_definition, read_lookup, read_status, term_asked_about
from agent.planners.builtin.measures import Reading

_HEADS = ("what", "which", "who", "why", "what_is", "how_long", *QUANTITIES, "define", "status", "fixing")


@dataclass(frozen=True)
class Context:
    """What the clauses before this one established."""

    last: Goal | None = None
    measure: Reading | None = None


def read_question(spans: list[Span], text: str, context: Context, setting: Setting) -> tuple[list[Goal], Context]:
    if len(spans) > 2 and spans[0].plays("greeting") and spans[1].plays("break") and not spans[0].links:
        spans = spans[2:]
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
        if goals and all(span.plays(*WEAK, *QUANTITIES, "and", "what", "what_is") for span in clause):
            continue  # "and how many?" is already part of the answer
        found, context = _read_clause(clause, text, context, setting, continues=bool(goals) or leans_back(clause))
        goals += [goal for goal in found if goal not in goals]
    if not goals:
        raise NotUnderstood("not_a_question")
    return goals, context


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
        return [_read_why(spans, context, setting, continues=continues)], Context()
    failure = NotUnderstood("not_a_question")
    names_project = any(span.linked("project") for span in spans) and says(spans, "status", "detail")
    if not names_project and not asks_definition(spans, averages=False):
        try:
            return _read_measures(spans, context, setting, continues=continues)
        except NotUnderstood as refusal:
            failure = refusal if refusal.words else failure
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
            return [Measure(name) for name in closed], Context(Measure(closed[0]))
        raise
    return [goal], Context(goal, context.measure if goal.of else None)


def _read_why(spans: list[Span], context: Context, setting: Setting, *, continues: bool) -> Explain:
    """What is left without the words for "why" and for a direction is read as a measure."""
    ways = {"up": ("went_up", "more"), "down": ("went_down", "fewer")}
    words = [it for it in spans if it.plays("why", "markedly", "than", "difference", *ways["up"], *ways["down"])]
    words = [it for it in words if all(link.partial for link in it.links)]
    rest, expected = [it for it in spans if it not in words], [way for way in ways if says(words, *ways[way])]
    if len(expected) > 1 or not (has_subject(rest, setting) or context.measure):
        raise NotUnderstood("cannot_explain")
    if sum(bool(it.period) for it in rest) == 2:
        rest.append(Span("", rest[-1].end, rest[-1].end, frozenset({"compare"})))
    goal, *more = _read_measures(rest, context, setting, continues=continues)[0]
    if more or not isinstance(goal, Measure) or goal.group_by or goal.of or goal.single_rows or len(goal.periods) > 2:
        raise NotUnderstood("cannot_explain")
    periods = sorted(map(str, goal.periods), reverse=True)
    if says(words, "than"):  # "lower in May than in June" is a rise
        if len(periods) < 2:
            raise NotUnderstood("cannot_explain")
        expected = (
            expected
            if periods[0] == str(goal.periods[0])
            else [way for way in ways if expected and way not in expected]
        )
    arguments = {
        "metric": goal.metric,
        "filters": goal.filters,
        "exclude": goal.exclude,
        "date_column": goal.date_column,
    }
    arguments |= dict(zip(("period", "compare"), periods, strict=False)) | {"expected": next(iter(expected), None)}
    return Explain({name: it for name, it in arguments.items() if it}, goal.table, goal.assumptions)


def _read_measures(
    spans: list[Span], context: Context, setting: Setting, *, continues: bool
) -> tuple[list[Goal], Context]:
    goals: list[Goal] = []
    is_fresh = not isinstance(context.last, Measure) and not (context.last and context.last.of)
    earlier, after = None if is_fresh and not has_subject(spans, setting) else context.measure, context
    for single in _one_measure_each(spans, setting):
        closed = _out_of_reach(single)
        is_plain = not any(span.is_unknown or span.plays("project", "status", "fixing", "optional") for span in single)
        if closed and is_plain:
            goals += [Measure(name) for name in closed]
            after = Context(goals[-1])
        elif (
            isinstance(context.last, Measure) and not context.measure and continues and not has_subject(single, setting)
        ):
            goals.append(context.last)  # a follow-up on a metric that is out of reach is out of reach too
        else:
            reading = read_in_context(single, earlier, setting, continues=continues)
            goals.append(reading.goal)
            after = Context(reading.goal, reading)
    # A follow-up to "income and spending" would have to amend both.
    return goals, after if len(goals) == 1 else Context()


def _one_measure_each(spans: list[Span], setting: Setting) -> list[list[Span]]:
    """Makes "income and spending by region" into one clause for each measure."""
    for first, span in enumerate(spans):
        listed, end = [first] if setting.is_measure(span) else [], first + 1
        while listed and end < len(spans) and spans[end].plays("and", "break"):
            while end < len(spans) and spans[end].plays("and", "break", "glue", "filler"):
                end += 1
            if end < len(spans) and setting.is_measure(spans[end]):
                listed.append(end)
                end += 1
        if len(listed) > 1 and not says(spans, *RANKS, "difference", "than"):
            return [[*spans[:first], spans[n], *spans[listed[-1] + 1 :]] for n in listed]
    return [spans]


def _out_of_reach(spans: list[Span]) -> list[str]:
    metrics = [span.linked("metric") for span in spans if span.linked("metric")]
    return list(dict.fromkeys(links[0].name for links in metrics if not any(link.table for link in links)))
