"""Which periods a question about a change compares."""

from agent.language.calendars import Period, shifted
from agent.language.figures import Figure as Amount
from agent.planners.builtin.goals import NotUnderstood
from agent.planners.builtin.reading.composing.sketch import Sketch
from agent.planners.builtin.reading.lattice.units import CHANGING
from agent.planners.builtin.reading.parts import Bound
from agent.query.plan import GRAINS

_COMPARING = (*CHANGING, "compare", "difference", "than", "more", "fewer", "ratio")


def comparison(sketch: Sketch, *, has_two: bool, is_worked: bool) -> tuple[str | None, list[Period]]:
    """What `compare` takes, and the periods to ask for.

    `has_two` says that there are several figures to compare anyway, and `is_worked` that one is made of the others.
    """
    parts, periods = sketch.parts, sketch.parts.periods
    if len(periods) == 2 and parts.says(*_COMPARING):
        earlier, later = sorted(periods, key=lambda it: it.start)
        return str(earlier), [later]
    has_two = has_two or bool(parts.by or parts.noun or periods[2:])
    if parts.compare or parts.says(*CHANGING) or (parts.says("difference") and not has_two):
        return _with_the_one_before(sketch)
    if (parts.says(*_COMPARING) and not has_two) or (parts.says("difference", "than", "ratio") and not is_worked):
        raise sketch.refuse(*_COMPARING)
    return None, periods


def is_growth(bound: Bound) -> bool:
    return isinstance(bound.limit, Amount) and bound.limit.scale < 1 and not bound.figure


def changes_kept(sketch: Sketch) -> list[str]:
    """What `having` takes for "which stores grew", and for "by more than 10%"."""
    parts, sign = sketch.parts, -1 if sketch.parts.says("fell") else 1
    limits = [(it.operator, it.limit.value) for it in parts.bounds if is_growth(it) and isinstance(it.limit, Amount)]
    if not limits and parts.noun and parts.says("rose", "fell") and not parts.rank:
        return [f"change {'<' if sign < 0 else '>'} 0"]
    return [f"change_pct * {sign} {operator} {limit}" for operator, limit in limits]


def _with_the_one_before(sketch: Sketch) -> tuple[str, list[Period]]:
    parts, periods, today = sketch.parts, sketch.parts.periods, sketch.setting.calendar.today
    if periods[1:] or parts.limits:
        raise sketch.refuse(*CHANGING)
    if not parts.compare:
        if periods and parts.says("compare", "than"):  # the period is the other side, and this side is not named
            raise sketch.refuse("compare", "than")
        sketch.assumptions.append(sketch.setting.say("assume_previous"))
    step = parts.step or "year"
    is_longer = parts.step and periods and periods[0].days > 1.5 * shifted(today, step, 0).days
    if any(it in GRAINS for it in (*parts.by, parts.noun)) or (periods and not is_longer):
        return parts.compare or "previous", periods
    if not (parts.noun or parts.by):  # each month or year against the one before
        parts.by = [step]
        return parts.compare or "previous", periods
    if not parts.step or is_longer:
        raise NotUnderstood("no_period", *parts.word(*CHANGING, "difference"))
    return parts.compare, [shifted(today, step, -1)]
