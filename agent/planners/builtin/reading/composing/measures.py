"""Queries that give figures: totals, groups, rankings and changes."""

from dataclasses import replace
from typing import Any

from agent.language.calendars import Period, shifted
from agent.language.figures import Figure as Amount
from agent.planners.builtin.goals import Form, Measure, NotUnderstood
from agent.planners.builtin.reading.composing.arithmetic import Worked, worked_out
from agent.planners.builtin.reading.composing.figures import formula_of, is_single
from agent.planners.builtin.reading.composing.ranks import order_of
from agent.planners.builtin.reading.composing.scope import bounded, scope_of, test_of
from agent.planners.builtin.reading.composing.sketch import Sketch
from agent.planners.builtin.reading.parts import Bound, Figure, Group
from agent.planners.builtin.reading.vocabulary.senses import Quantity
from agent.query.plan import GRAINS, Order

_CHANGING = ("growth", "rose", "fell")
_COMPARING = (*_CHANGING, "compare", "difference", "than", "more", "fewer", "ratio")


def measures(sketch: Sketch, figures: list[Figure], having: list[Bound], form: Form = "figures") -> list[Measure]:
    """`having` are the thresholds that each group is tested on. There is a query for each period."""
    parts = sketch.parts
    worked = worked_out(sketch, figures)
    compare, periods = _comparison(sketch, worked)
    groups: list[Group] = [*parts.by, *([parts.noun] if parts.noun else [])]
    growths = [it for it in parts.where if compare and _is_growth(it)]
    where = [it for it in parts.where if it not in (*having, *growths)]
    names = [sketch.written(*it) for it in worked.measures]
    arguments: dict[str, Any] = {"metric": names if names[1:] else names[0], "group_by": sketch.groups(*groups)}
    arguments |= scope_of(
        sketch, where, by_time=bool(compare or any(isinstance(it, str) for it in (*groups, parts.per)))
    )
    tests = [sketch.written(test_of(it, formula_of(bounded(it, sketch), sketch), sketch)) for it in having]
    arguments |= {"compare": compare, "having": [*worked.having, *tests, *_changes_kept(sketch, compare, growths)]}
    if parts.says("share") and not (compare or worked.lead):
        if not groups:
            raise sketch.refuse("share")
        arguments["add"] = ["share"]
    lead = sketch.alias(worked.measures[worked.lead][1]) if worked.lead else None
    if parts.rank:
        arguments |= _ranked(sketch, figures[0], lead, compare)
        form = "figures" if "within" in arguments else "ranking"
    elif groups and not any(it in GRAINS for it in groups):
        is_low = parts.says("ascending") or parts.gap == "under" or (parts.noun and parts.says("fell"))
        arguments |= {"sort": lead, "order": "lowest" if is_low else None}
    if form == "figures" and arguments["having"]:
        form = "listing"
    if not groups:
        form = "change" if compare and len(figures) == 1 and not worked.lead else "figures" if compare else worked.form
    single = any(is_single(it, sketch) for it in figures)
    is_typical = all(isinstance(it.of, Quantity) and it.of.usual != "sum" and not it.function for it in figures)
    goal = Measure(
        arguments,
        sketch.home.name,
        form,
        (parts.top or 1) * (form == "ranking"),
        len(arguments["group_by"]),
        worked.lead,
        single,
        is_typical,
    )
    return [replace(goal, arguments=arguments | {"period": str(it)}) for it in periods] or [goal]


def _comparison(sketch: Sketch, worked: Worked) -> tuple[str | None, list[Period]]:
    """What `compare` takes, and the periods to ask for."""
    parts, periods = sketch.parts, sketch.parts.periods
    has_grain = any(it in GRAINS for it in (*parts.by, parts.noun))
    if len(periods) == 2 and parts.says(*_COMPARING):
        earlier, later = sorted(periods, key=lambda it: it.start)
        return str(earlier), [later]
    has_two = worked.lead or worked.measures[1:] or parts.by or parts.noun or periods[2:]
    is_change = parts.compare or parts.says(*_CHANGING) or (parts.says("difference") and not has_two)
    if not is_change:
        if (parts.says(*_COMPARING) and not has_two) or (parts.says("difference", "than", "ratio") and not worked.lead):
            raise sketch.refuse(*_COMPARING)
        return None, periods
    if periods[1:] or parts.limits:
        raise sketch.refuse(*_CHANGING)
    if not parts.compare:
        if (
            periods
            and periods[0] == shifted(sketch.setting.calendar.today, "year", -1)
            and parts.says("compare", "than")
        ):
            raise sketch.refuse("compare", "than")  # last year is the other side, and this side is not named
        sketch.assumptions.append(sketch.setting.say("assume_previous"))
    step, today = parts.step or "year", sketch.setting.calendar.today
    is_longer = parts.step and periods and periods[0].days > 1.5 * shifted(today, step, 0).days
    if not has_grain and (is_longer or not periods):
        if parts.noun or parts.by:
            if not parts.step or is_longer:
                raise NotUnderstood("no_period", *parts.word(*_CHANGING, "difference"))
            return parts.compare, [shifted(today, step, -1)]
        parts.by = [step]
    return parts.compare or "previous", periods


def _is_growth(it: object) -> bool:
    return isinstance(it, Bound) and isinstance(it.limit, Amount) and it.limit.scale < 1 and not it.figure


def _changes_kept(sketch: Sketch, compare: str | None, growths: list[Any]) -> list[str]:
    """ "Which stores grew", and "by more than a tenth"."""
    parts = sketch.parts
    sign = -1 if parts.says("fell") else 1
    if growths:
        return [f"change_pct * {sign} {it.operator} {it.limit.value}" for it in growths]
    is_filter = compare and parts.noun and parts.says("rose", "fell") and not parts.rank
    return [f"change {'<' if sign < 0 else '>'} 0"] if is_filter else []


def _ranked(sketch: Sketch, figure: Figure, lead: str | None, compare: str | None) -> dict[str, Any]:
    parts = sketch.parts
    assert parts.rank
    if parts.periods[1:] and not compare:
        raise NotUnderstood("unplaced_words", parts.rank.text)
    order: Order
    if parts.gap and parts.rank.plays("worst", "best"):
        raise NotUnderstood("unplaced_words", parts.rank.text)
    order = order_of(sketch, figure)
    if parts.gap == "under" or (compare and parts.says("fell")):
        order = "lowest" if order == "highest" else "highest"
    if compare and lead:
        raise NotUnderstood("unplaced_words", parts.rank.text)
    sort = (
        ("change_pct" if parts.says("share", "rate") or parts.rank.plays("speedy") else "change") if compare else lead
    )
    within = {"within": sketch.groups(*parts.by), "limit": parts.top or 1} if parts.by else {}
    return {"sort": sort, "order": order, **within}
