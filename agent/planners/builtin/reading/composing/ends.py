"""Which end of a ranking is asked for."""

from agent.language.lexicon import lexicon
from agent.planners.builtin.reading.composing.sketch import Sketch, described
from agent.planners.builtin.reading.parts import Figure
from agent.planners.builtin.reading.vocabulary.amounts import is_selling
from agent.planners.builtin.reading.vocabulary.senses import Holds, Quantity, Thing
from agent.query.plan import Order


def order_of(sketch: Sketch, figure: Figure) -> Order:
    """ "Worst" goes by the metric's settings, then by what its name plainly implies, and else the asker chooses."""
    parts, say, rank = sketch.parts, sketch.setting.say, sketch.parts.rank
    assert rank
    order: Order = "highest" if rank.plays("highest", "more", "latest") else "lowest"
    is_judged = rank.plays("worst", "best") or parts.says("problem")
    if is_judged and (high_is_bad := _high_is_bad(sketch, figure)) is not None:
        order = "highest" if high_is_bad == rank.plays("worst", "highest", "more") else "lowest"
    elif is_judged:
        order = sketch.pick({say("direction_highest"): "highest", say("direction_lowest"): "lowest"})
    if is_judged or parts.says("assumed_metric"):
        name = _metric(figure) or described(figure.of, sketch.setting)
        direction = say(f"direction_{order}")
        sketch.assumptions.append(say("assume_direction", word=rank.text.lower(), direction=direction, metric=name))
    return order


def _metric(figure: Figure) -> str:
    return (
        figure.of.metric
        if isinstance(figure.of, Thing)
        else figure.of.name
        if isinstance(figure.of, Quantity) and figure.of.whole
        else ""
    )


def _high_is_bad(sketch: Sketch, figure: Figure) -> bool | None:
    parts, of = sketch.parts, figure.of
    if parts.gap == "over":
        return True
    metric = sketch.home.catalog.metrics.get(_metric(figure))
    names = [of.name, of.alias] if isinstance(of, Quantity) else [of.table]
    names += [*metric.synonyms, _metric(figure)] if metric else []
    # "Late orders" are bad whatever orders are, so the conditions have a say too.
    conditions = [described(it, sketch.setting) for it in (*parts.where, *parts.part) if isinstance(it, Holds)]
    is_failure = lexicon().hinted("bad", *conditions) or not {"overdue", "leave", "cancelled"}.isdisjoint(
        parts.concepts
    )
    bad, good = (lexicon().hinted(hint, *names) for hint in ("bad", "good"))
    good |= not bad and (
        is_selling(sketch.home)
        or not {"revenue", "sell", "profit", "score", "on_time", "salary"}.isdisjoint(parts.concepts)
    )
    if metric and metric.worse and not (metric.worse == "lower" and is_failure):
        return metric.worse == "higher"
    if is_failure and not isinstance(of, Quantity):
        return True
    if bad != good and not (good and is_failure):
        return bad
    return True if not good and (parts.says("problem") or (parts.rank and parts.rank.plays("severe"))) else None
