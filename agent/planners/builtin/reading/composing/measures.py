"""Queries that give figures: totals, groups, rankings and changes."""

from dataclasses import replace
from typing import Any

from agent.planners.builtin.goals import Form, Measure
from agent.planners.builtin.reading.composing.arithmetic import Worked, worked_out
from agent.planners.builtin.reading.composing.changes import changes_kept, comparison, is_growth
from agent.planners.builtin.reading.composing.ends import order_of
from agent.planners.builtin.reading.composing.formulas import formula_of, is_single
from agent.planners.builtin.reading.composing.gaps import against_plan
from agent.planners.builtin.reading.composing.scope import bounded, scope_of, test_of
from agent.planners.builtin.reading.composing.sketch import Sketch
from agent.planners.builtin.reading.parts import Bound, Figure, Group
from agent.planners.builtin.reading.vocabulary.senses import Quantity
from agent.query.plan import GRAINS


def measures(sketch: Sketch, figures: list[Figure], having: list[Bound], form: Form = "figures") -> list[Measure]:
    """`having` are the thresholds that each group is tested on. There is a query for each period."""
    parts = sketch.parts
    worked = against_plan(sketch, figures) if parts.gap else worked_out(sketch, figures)
    compare, periods = comparison(sketch, has_two=len(worked.measures) > 1, is_worked=bool(worked.lead))
    groups: list[Group] = [*parts.by, *([parts.noun] if parts.noun else [])]
    if any(it.listed[0] in sketch.fields_of(*groups) for it in parts.part if not isinstance(it, Bound)):
        raise sketch.refuse("share", "rate")  # each group would be all of it or none
    growths = [it for it in parts.bounds if compare and is_growth(it)]
    tests = [
        sketch.written(test_of(it, formula_of(bounded(it, sketch), sketch), sketch))
        for it in having
        if it not in growths
    ]
    names = [sketch.written(*it) for it in worked.measures]
    by_time = bool(compare or any(isinstance(it, str) for it in (*groups, parts.per)))
    arguments: dict[str, Any] = {
        "metric": names if names[1:] else names[0],
        "group_by": sketch.groups(*groups),
        **scope_of(sketch, [it for it in parts.where if it not in (*having, *growths)], by_time=by_time),
        "compare": compare,
        "having": [*worked.having, *tests, *(changes_kept(sketch) if compare else ())],
        **_arranged(sketch, figures[0], worked, groups, is_change=bool(compare)),
    }
    if not groups:
        form = worked.form if not compare else "change" if len(names) == 1 else "figures"
    elif parts.rank and not parts.by:
        form = "ranking"
    elif arguments["having"]:
        form = "listing"
    goal = Measure(
        arguments, sketch.home.name, form, top=(parts.top or 1) * (form == "ranking"),
        labels=len(arguments["group_by"]),
        single_rows=any(is_single(it, sketch) for it in figures),
        is_typical=all(isinstance(it.of, Quantity) and it.of.usual != "sum" and not it.function for it in figures),
    )  # fmt: skip
    return [replace(goal, arguments=arguments | {"period": str(it)}) for it in periods] or [goal]


def _arranged(
    sketch: Sketch, figure: Figure, worked: Worked, groups: list[Group], *, is_change: bool
) -> dict[str, Any]:
    """The order of its groups, and their shares."""
    parts, rank = sketch.parts, sketch.parts.rank
    sort = sketch.alias(worked.measures[worked.lead][1]) if worked.lead else None
    has_shares = parts.says("share") and not (is_change or sort)
    if has_shares and not groups:
        raise sketch.refuse("share")
    arguments: dict[str, Any] = {"add": ["share"] * has_shares}
    is_judged = rank is not None and rank.plays("worst", "best") and not (parts.gap == "over" and rank.plays("worst"))
    is_reversed = parts.gap == "under" or (is_change and parts.says("fell"))
    if not rank:
        is_low = parts.says("ascending") or parts.gap == "under" or (parts.noun and parts.says("fell"))
        is_sorted = groups and not any(it in GRAINS for it in groups)
        return arguments | ({"sort": sort, "order": "lowest" if is_low else None} if is_sorted else {})
    if (parts.periods[1:] and not is_change) or (is_change and sort) or (parts.gap and is_judged):
        raise sketch.refuse_rank()
    if is_change:
        sort = "change_pct" if parts.says("share", "rate") or rank.plays("speedy") else "change"
    order = "highest" if (order_of(sketch, figure) == "highest") != is_reversed else "lowest"
    within = {"within": sketch.groups(*parts.by), "limit": parts.top or 1} if parts.by else {}
    return arguments | {"sort": sort, "order": order, **within}
