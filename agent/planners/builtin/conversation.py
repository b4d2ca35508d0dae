"""Reads a question in its thread. Earlier questions are read again each time, under the asker's present access."""

from dataclasses import dataclass, replace
from datetime import date

from agent.catalog.linker import Span
from agent.language.tokens import key, tidy
from agent.planners.builtin.clause import WEAK, Setting
from agent.planners.builtin.corrections import narrowed
from agent.planners.builtin.goals import Goal, NotUnderstood, Status, Unclear
from agent.planners.builtin.grammar import Context, has_subject, leans_back, read_question
from agent.run import Run
from connectors.outcomes import Kind
from connectors.text import mentions


@dataclass(frozen=True)
class _Exchange:
    """A question as it was finally read, with the replies that settled it."""

    question: str = ""
    today: date = date.min
    before: Context = Context()  # noqa: RUF009
    preferred: frozenset[str] = frozenset()  # a choice made once holds for the thread
    chosen: frozenset[str] = frozenset()
    result: list[Goal] | NotUnderstood | Unclear | None = None
    after: Context = Context()  # noqa: RUF009


def understand(run: Run) -> list[Goal]:
    exchange, options = _Exchange(), tuple[str, ...]()
    for turn in run.history:
        exchange, options = _advance(exchange, options, turn.question, turn.today, run), turn.options
    result = _advance(exchange, options, run.question, run.today, run).result
    if isinstance(result, Exception):
        raise result
    return result or []


def _advance(last: _Exchange, options: tuple[str, ...], question: str, today: date, run: Run) -> _Exchange:
    picked = _pick(run.link(question), question, options, run) if options else None
    afresh = _Exchange(question, today, last.after, last.preferred)
    if picked is None:
        return _read(afresh, run)
    if isinstance(last.result, NotUnderstood):
        # These were only offered, so a new question that shares their words picks none.
        nearest, names_data = list(last.result.nearest().values()), any(it.links for it in run.link(question))
        if len(nearest) != len(options) or (names_data and key(picked) != key(question)):
            return _read(afresh, run)
        reading = nearest[options.index(picked)]
        return replace(last, result=list(reading.goals), after=Context(reading.goal, reading))
    if isinstance(last.result, Unclear):
        # The reply may be in another language than the question was, so it stands for an option by position.
        again = _read(last, run).result
        same = again.options if isinstance(again, Unclear) and len(again.options) == len(options) else options
        return _read(replace(last, chosen=last.chosen | {picked, same[options.index(picked)]}), run)
    goals = last.result or []
    statuses = [goal for goal in goals if isinstance(goal, Status)]
    if not statuses:
        return _read(afresh, run)
    # Where two projects share a name, the option ends with the key that tells them apart.
    project = Status(name=picked if picked in run.catalog.projects else picked.rpartition(" · ")[2])
    goals = [project if goal in statuses else goal for goal in goals] if len(statuses) == 1 else [project]
    return replace(last, result=goals, after=replace(last.after, last=project))


def _read(exchange: _Exchange, run: Run) -> _Exchange:
    has_documents = any(Kind.DOCUMENTS in it.kinds for it in run.sources.listed.values())
    calendar = replace(run.calendar, today=exchange.today)
    setting = Setting(run.catalog, run.say, calendar, exchange.chosen, has_documents, set(exchange.preferred))
    spans = run.link(exchange.question, calendar)
    earlier = exchange.before.measure
    if earlier and earlier.parts.periods and (leans_back(spans) or not has_subject(spans, setting)):
        # After "Q2 2021", "and Q3?" stays in that year, and "the previous quarter" counts back from it.
        period = earlier.parts.periods[0]
        year = period.fiscal_year or period.start.year
        calendar = replace(calendar, year=year, fiscal=bool(period.fiscal_year), anchor=period.start)
        spans = run.link(exchange.question, calendar)
    try:
        corrected = narrowed(exchange.question, exchange.before, setting, run.link)
        goals, after = corrected or read_question(spans, tidy(exchange.question), exchange.before, setting)
    except (NotUnderstood, Unclear) as stopped:
        kept = run.memories.choice_among(stopped.options) if isinstance(stopped, Unclear) else None
        if kept and kept not in exchange.chosen:
            return _read(replace(exchange, chosen=exchange.chosen | {kept}), run)
        # Nothing carries past a question that wasn't read: a follow-up would be laid over an older one.
        return replace(exchange, result=stopped, after=Context())
    return replace(exchange, result=goals, after=after, preferred=frozenset(setting.preferred))


def _pick(spans: list[Span], reply: str, options: tuple[str, ...], run: Run) -> str | None:
    if exact := [option for option in options if key(option) == key(reply)]:
        return exact[0]
    words = [span for span in spans if not span.plays(*WEAK, "choice", "project")] or spans[-1:]
    fits = [
        option for option in options if all(any(mentions(option, name) for name in _names(span, run)) for span in words)
    ]
    if len(words) == 1 and (not fits or words[0].text.isdecimal()):
        positions = [n for n, role in enumerate(("first", "second", "third"), 1) if words[0].plays(role)]
        position = len(options) if words[0].plays("last") else positions[0] if positions else words[0].number
        if position and position <= len(options):
            return options[position - 1]
    return fits[0] if len(fits) == 1 else None


def _names(span: Span, run: Run) -> list[str]:
    linked = [link.value or link.name for link in span.links if not link.partial]
    return [*run.catalog.glossary.names_for(span.text), *linked]
