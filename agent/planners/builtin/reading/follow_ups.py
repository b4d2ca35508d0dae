"""Decides how a clause leans on the last query: it edits it, asks about its winner, or only keeps its scope."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from agent.planners.builtin.clause import QUANTITIES
from agent.planners.builtin.goals import Measure, NotUnderstood
from agent.planners.builtin.reading.amendments import amended, moved_condition
from agent.planners.builtin.reading.parts import Bound, Parts
from agent.planners.builtin.reading.vocabulary.senses import Quantity, Thing


@dataclass(frozen=True)
class Earlier:
    parts: Parts
    goal: Measure
    continues: bool  # the clause is tied to it, by "and" or by standing in the same question


class Completed(NamedTuple):
    parts: Parts
    of: Measure | None = None  # the ranking whose winner they are about
    cost: float = 0


def in_context(parts: Parts, earlier: Earlier | None) -> Completed:
    points_back = parts.says("pronoun")
    if not earlier:
        if points_back and not (
            parts.where or parts.by or parts.rank or parts.part or parts.gap or parts.says("subject")
        ):
            raise NotUnderstood("unplaced_words", *parts.word("pronoun"))
        return Completed(parts)
    is_tied = earlier.continues or points_back
    if parts.stands_alone:
        return _after(parts, earlier) if is_tied else Completed(parts)
    is_new = parts.home.is_tracker and parts.says("what") and not is_tied  # "what is blocked?"
    if earlier.parts.home.name == parts.home.name and not is_new:
        return _over(parts, earlier)
    if is_tied:
        raise NotUnderstood("not_a_question")
    return Completed(parts, cost=1)


def _over(parts: Parts, earlier: Earlier) -> Completed:
    """A clause with no subject of its own."""
    asks_more = (parts.shown or parts.by or parts.noun) and not (parts.rank or parts.states or parts.says("breakdown"))
    if earlier.goal.top and parts.says("pronoun") and asks_more:
        return Completed(amended(replace(earlier.parts, rank=None, top=0, noun=None), parts), earlier.goal)
    return Completed(amended(earlier.parts, parts), None if parts.states else earlier.goal.of)


def _after(parts: Parts, earlier: Earlier) -> Completed:
    """A whole question that is tied to the earlier one."""
    has_own_rows, points_back = parts.where or parts.by, parts.says("pronoun")
    is_of_winner = points_back or (not parts.rank and parts.says("what", *QUANTITIES))
    if earlier.goal.top and is_of_winner and not has_own_rows:
        return Completed(_inheriting(earlier.parts, parts), earlier.goal)
    if points_back or has_own_rows or parts.rank or parts.says("subject"):
        return Completed(_inheriting(earlier.parts, parts))
    return Completed(amended(earlier.parts, parts), earlier.goal.of)


def _inheriting(earlier: Parts, new: Parts) -> Parts:
    """It keeps the earlier dates, and the earlier conditions too unless it has its own."""
    keeps = not (new.states or new.rank) or new.says("of_those")
    where = [moved_condition(it, new.home) for it in earlier.states if keeps]
    if keeps and earlier.bounds and new.says("pronoun", "of_those"):
        where += _bounds_on_rows(earlier, new)
    dated = new if new.periods or new.limits else earlier
    return replace(new, where=[*where, *new.where], periods=dated.periods, limits=dated.limits)


def _bounds_on_rows(earlier: Parts, new: Parts) -> list[Bound]:
    """A threshold on each customer's total would become one on each row, so that can't be carried over."""
    named = [earlier.noun, *(it.of for it in earlier.figures if not isinstance(it.of, Quantity))]
    is_of_rows = not earlier.by and all(it in (None, Thing(earlier.home.name)) for it in named)
    if not is_of_rows or earlier.home.name != new.home.name or new.by or new.says("subject"):
        raise NotUnderstood("unplaced_words", *new.word("pronoun", "of_those"))
    return earlier.bounds
