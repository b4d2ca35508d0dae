"""Completes a clause that leans on an earlier measure: "and last quarter?", "and what was its total?"."""

from collections.abc import Callable
from dataclasses import replace

from agent.catalog.linker import Span, says
from agent.planners.builtin.clause import AGGREGATES, GRAINS, QUANTITIES, RANKS, Setting
from agent.planners.builtin.goals import NotUnderstood
from agent.planners.builtin.measures import Reading, read_measure

_BREAK = Span(",", 0, 0, frozenset({"break"}))


def read_in_context(spans: list[Span], earlier: Reading | None, setting: Setting, *, continues: bool) -> Reading:
    """`continues` says that the clause is tied to the earlier one, by "and" or by standing in the same question."""
    pointing = [span for span in spans if span.plays("pronoun") and not span.plays("filler")]
    if earlier and not has_subject(spans, setting):
        return _amended(spans, earlier, setting)
    if not earlier or not (continues or pointing):
        reading = read_measure(spans, setting)
        if pointing and not (reading.goal.filters or reading.goal.group_by):
            raise NotUnderstood("unplaced_words", pointing[0].text)
        return reading
    own = read_measure(spans, setting).goal
    if not (pointing or own.filters or own.group_by or says(spans, "what", "which", *QUANTITIES)):
        return _amended(spans, earlier, setting)
    has_own_rows = own.filters or own.top
    inherited = (*(() if own.periods else ("period",)), *(() if has_own_rows else ("value", "exclude")))
    reading = read_measure([*_kept(earlier, lambda use: use.startswith(inherited)), _BREAK, *spans], setting)
    if earlier.goal.top and not has_own_rows and not own.group_by:
        if not setting.catalog.column_named(reading.clause.table, earlier.goal.group_by[0]):
            raise NotUnderstood("unplaced_words", *(span.text for span in pointing or spans))
        return replace(reading, goal=replace(reading.goal, of=earlier.goal))
    return reading


def _amended(spans: list[Span], earlier: Reading, setting: Setting) -> Reading:
    """The earlier clause, with each of its parts that the new one names taken out, and the new one added."""
    if not any(span.period or span.links or span.plays(*RANKS, *GRAINS, *AGGREGATES, "everything") for span in spans):
        raise NotUnderstood("unknown_words", *(span.text for span in spans if span.is_unknown))
    counted = [span.text for span in spans if span.plays("how_many")]
    if counted and not has_subject(spans, setting) and not says(earlier.clause.spans, "how_many"):
        raise NotUnderstood("unplaced_words", *counted)  # of the same measure, or of rows?
    replaced, goal = _replaced(spans, earlier, setting), earlier.goal
    reading = read_measure([*_kept(earlier, lambda use: use not in replaced), _BREAK, *spans], setting)
    return replace(reading, goal=replace(reading.goal, of=None if reading.goal.filters != goal.filters else goal.of))


def _replaced(spans: list[Span], earlier: Reading, setting: Setting) -> set[str]:
    """The uses of the earlier clause that the new one takes over."""
    table, goal = earlier.clause.table, earlier.goal
    negated, new_subject = says(spans, "not", "not_after"), has_subject(spans, setting)
    values = {link.name for span in spans for link in span.linked("value", table.name)}  # by their columns
    columns = {link.name for span in spans for link in span.linked("column", table.name)}
    if not negated and values & set(goal.exclude):
        raise NotUnderstood("not_a_question")  # leave this one out instead, or look at it alone?
    replaced = {"subject", "rows"} if new_subject else set()
    if not says(spans, "compare", "difference", "than"):
        replaced |= {"period" for span in spans if span.period}
        replaced |= {f"{use}:{column}" for column in values | columns for use in ("value", "exclude")}
    if negated and (says(spans, "also") or not says(spans, "follow_up")):
        replaced -= {f"exclude:{column}" for column in goal.exclude}  # it adds to what is left out
    if not values and says(spans, "everything"):
        replaced |= {use for use in earlier.clause.uses.values() if use.startswith(("value", "exclude"))}
    if not negated and values & set(goal.group_by) and not values & set(goal.filters):
        replaced |= {"group", "rank"}
    if not values and (says(spans, "by", "regularly") or (columns and not new_subject)):
        replaced.add("group")
    if says(spans, *RANKS):
        replaced.add("rank")
    return replaced


def _kept(earlier: Reading, wanted: Callable[[str], bool]) -> list[Span]:
    """Words that served no part (the, how many) go with any part that stays, since they hold the parts together."""

    def stays(n: int, span: Span) -> bool:
        if n in earlier.clause.uses:
            return wanted(earlier.clause.uses[n])
        goes_with_rank = span.plays("by", "problem", "which", "or")
        return span.plays("glue", "break", "and") or (wanted("subject") and (wanted("rank") or not goes_with_rank))

    return [span for n, span in enumerate(earlier.clause.spans) if stays(n, span)]


def has_subject(spans: list[Span], setting: Setting) -> bool:
    return any(setting.is_measure(span) or span.linked("table") for span in spans)
