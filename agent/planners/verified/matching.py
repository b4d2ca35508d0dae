"""Decides whether a question is one that was verified. A miss costs little, and a false match is a wrong answer."""

from dataclasses import dataclass, replace

from agent.catalog.linker import Span, says
from agent.planners.builtin.conversation import understand
from agent.planners.builtin.goals import Goal, Measure, NotUnderstood, Unclear
from agent.planners.builtin.grammar import leans_back
from agent.planners.builtin.lookups import asks_definition
from agent.planners.verified.candidates import candidates
from agent.planners.verified.filling import Filling
from agent.planners.verified.follow_ups import written_out
from agent.planners.verified.meanings import as_asked, is_current, meaning_of
from agent.planners.verified.question import Verified
from agent.planners.verified.terms import Term, plain_words, terms_of
from agent.results import Call
from agent.run import Run
from agent.tools.metric import QueryMetric
from audit.state.memories import Memory


@dataclass(frozen=True)
class Match:
    memory: Memory
    calls: list[Call]
    changes: int  # how many periods and values are not those of the verified question
    goals: list[Goal] | None = None  # the built-in planner's, if it reads the question as these very calls
    is_current: bool = True  # if not, its definitions or its columns have changed since


def match(run: Run) -> Match | None:
    """Of several, the one that needs the fewest changes. If those disagree, none."""
    if not run.memories.verified:
        return None
    run = written_out(run)
    near = candidates(run.question, run)
    if any(it.source in run.catalog.pending for memory in near for it in memory.mentions):
        run.await_sources()
    words = plain_words(terms_of(run.question, run.link(run.question)))
    alike = (it for it in near if it.body["plain_words"] == words or it.body["reads"] == run.question)
    found = [it for memory in alike if (it := _match(memory, run))]
    best = [it for it in found if it.changes == min(each.changes for each in found)]
    current = [it for it in best if it.is_current]
    if len(current) > 1 and len({str(meaning_of(it.calls, run)) for it in current}) > 1:
        return None
    return next(iter(current or best), None)


def _match(memory: Memory, run: Run) -> Match | None:
    verified = Verified.of(memory)
    then = as_asked(verified, run)
    old, new = (terms_of(it.question, it.link(it.question)) for it in (then, run))
    is_word_for_word = _shape(old) == _shape(new)
    if not is_word_for_word:
        old, new = _core(old), _core(new)
    if not new or _shape(old) != _shape(new) or _asks_meaning(then) != _asks_meaning(run) or not _stands_alone(run):
        return None
    filling = Filling(list(zip(old, new, strict=True)), then.calendar, verified)
    if (calls := filling.filled(verified.calls)) is None:
        return None
    found = Match(memory, calls, filling.has_other_period + len(filling.other_values))
    if not run.memories.is_visible(memory):
        return None
    if not (run.memories.usable(memory) and is_current(memory, run)):
        return replace(found, is_current=False)
    if not (meant := meaning_of(calls, run)):
        return None
    if (goals := _goals(run)) and (_calls(goals) == calls or _meant(goals, run) == meant):
        return replace(found, goals=goals)
    # After a question on refunds, "Which market is worst?" is about refunds, whatever it was verified as.
    is_whole = not run.earlier_turns or any(_may_be_subject(it.span) for it in new)
    return found if is_word_for_word and is_whole and _are_read_alike(then, run, filling) else None


def _shape(terms: list[Term]) -> list[tuple[str, str]]:
    return [(it.kind, it.same_as) for it in terms]


def _core(terms: list[Term]) -> list[Term]:
    """What it names. The order counts only beside a word that names nothing, such as "not", "from" or "before"."""
    core = [it for it in terms if not it.is_structural]
    if any(it.kind == "word" for it in core):
        return core
    return sorted(core, key=lambda it: (it.same_as, sorted({link.name for link in it.values})))


def _asks_meaning(run: Run) -> bool:
    return asks_definition(run.link(run.question), averages=False)


def _stands_alone(run: Run) -> bool:
    if not run.earlier_turns:
        return True
    spans = run.link(run.question)
    if leans_back(spans) or says((it for it in spans if not it.plays("filler")), "pronoun"):
        return False
    return _meant(_goals(replace(run, earlier_turns=[])), run) == _meant(_goals(run), run)


def _may_be_subject(span: Span) -> bool:
    return bool(span.linked("metric") or span.linked("table")) or (span.is_unknown and span.text.isalpha())


def _are_read_alike(then: Run, now: Run, filling: Filling) -> bool:
    """The built-in planner misses the verified query, but it may still see a difference between the questions."""
    old, new = _calls(_goals(then)), _calls(_goals(now))
    if not (old and new):
        return not (old or new)
    moved = filling.filled(old)
    return moved is not None and meaning_of(moved, now) == meaning_of(new, now)


def _goals(run: Run) -> list[Goal]:
    try:
        return understand(run)
    except (NotUnderstood, Unclear):
        return []


def _calls(goals: list[Goal]) -> list[Call]:
    """None at all unless each goal is a query that needs no other's result."""
    calls = [Call(QueryMetric.tool, it.arguments) for it in goals if isinstance(it, Measure) and not it.of]
    return calls if len(calls) == len(goals) else []


def _meant(goals: list[Goal], run: Run) -> list[str] | None:
    return meaning_of(_calls(goals), run)
