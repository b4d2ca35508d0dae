"""Sets what happened against a budget or a target."""

from agent.language.calendars import Period, period_around
from agent.planners.builtin.goals import NotUnderstood
from agent.planners.builtin.reading.composing.arithmetic import Worked
from agent.planners.builtin.reading.composing.formulas import formula_of
from agent.planners.builtin.reading.composing.sketch import Sketch, described
from agent.planners.builtin.reading.parts import Figure
from agent.planners.builtin.reading.vocabulary.plans import is_plan, outcomes_of
from agent.planners.builtin.reading.vocabulary.senses import Quantity
from agent.query.dating import date_range, grain_of
from agent.query.plan import GRAINS, Arithmetic, Constant


def against_plan(sketch: Sketch, figures: list[Figure]) -> Worked:
    parts, catalog = sketch.parts, sketch.home.catalog
    named = [it.of for it in figures if isinstance(it.of, Quantity) and it.function in ("", "sum")]
    plans, others = [it for it in named if is_plan(it, catalog)], [it for it in named if not is_plan(it, catalog)]
    is_pair = len(named) == len(figures) and len(plans) == 1 and not others[1:]
    if not is_pair or plans[0].table != sketch.home.name or parts.sides or parts.per:
        raise NotUnderstood("not_a_question")
    if not (others := others or outcomes_of(plans[0], catalog, sketch.setting.calendar.today)):
        raise NotUnderstood("no_actuals", described(plans[0], sketch.setting))
    outcome = sketch.pick_sense(others)
    _keep_to_common_dates(sketch, outcome)
    actual, plan = (formula_of(Figure(it), sketch) for it in (outcome, plans[0]))
    gaps = [
        (Arithmetic("-", actual, plan), "variance"),
        (Arithmetic("/", Arithmetic("*", Constant(100), actual), plan), "attained"),
    ]
    is_filter = parts.gap in ("over", "under") and parts.noun and not parts.rank
    having = [f"{sketch.alias('variance')} {'>' if parts.gap == 'over' else '<'} 0"] if is_filter else []
    return Worked([(actual, "actual"), (plan, "plan"), *gaps], "difference", 3 if parts.gap == "used" else 2, having)


def _keep_to_common_dates(sketch: Sketch, outcome: Quantity) -> None:
    """With no period named, a whole year's plan is not set against half a year's figures."""
    parts = sketch.parts
    times = [it.column for it in (sketch.home.time, sketch.home.at(outcome.table).time) if it]
    covered = {it for it in map(date_range, times) if it}
    if parts.periods or parts.limits or len(covered) < 2:
        return
    grain = max(map(grain_of, times), key=GRAINS.index)
    start = period_around(max(it.start for it in covered), grain).start
    if start <= (end := period_around(min(it.end for it in covered), grain).end):
        parts.periods = [Period(start, end)]
        sketch.assumptions.append(sketch.setting.say("assume_common_dates"))
