"""How tracked work stands: a sprint's progress, a status summary, who has what."""

from dataclasses import replace

from agent.planners.builtin.goals import Measure
from agent.planners.builtin.reading.composing.listings import listing, names_rows
from agent.planners.builtin.reading.composing.measures import measures
from agent.planners.builtin.reading.composing.sketch import Sketch
from agent.planners.builtin.reading.parts import Figure, Parts
from agent.planners.builtin.reading.vocabulary.senses import Holds, Property, Quantity, Thing
from agent.query.plan import Field, fields_in


def summary(sketch: Sketch) -> list[Measure]:
    """Empty if the clause asks for none."""
    parts, home = sketch.parts, sketch.home
    asks_status = parts.noun == _column(sketch, "status") and not parts.says("subject") and not parts.by
    if not home.is_tracker or names_rows(sketch) or parts.rank or parts.periods:
        if parts.says("summary") and not (home.is_tracker and names_rows(sketch)):
            raise sketch.refuse("summary")
        return []
    if (
        parts.says("who")
        and parts.says("what")
        and not (parts.figures or parts.by)
        and parts.noun in (None, Thing(home.name))
    ):
        parts.where = parts.where or [_state(sketch, "open")]
        owner = _column(sketch, "owner")
        return [listing(sketch, [], owner.field if owner else None)]
    if not (parts.says("summary") or asks_status) or any(not isinstance(it.of, Quantity) for it in parts.figures):
        return []
    is_of_project = any(
        each.column.name in ("parent_name", "name")
        for it in parts.where
        if isinstance(it, Holds)
        for each in fields_in(it.condition)
    )
    if parts.by or is_of_project:  # a project has a status of its own
        raise sketch.refuse("summary")
    figures = [Figure(Thing(home.name))]
    figures += [Figure(it) for it in [sketch.vocabulary.sense_of("point")] if isinstance(it, Quantity)]
    base = Parts(home, where=parts.where)
    status = _column(sketch, "status") or _column(sketch, "category")
    done = replace(base, part=[_state(sketch, "done")], asks={"share": "", "how_many": ""})
    goals = [it for figure in figures for it in measures(_with(sketch, done), [figure], [])]
    goals += measures(_with(sketch, replace(base, by=[status] if status else [], asks={"how_many": ""})), figures, [])
    return [*goals, listing(_with(sketch, replace(base, where=[*parts.where, _state(sketch, "at_risk")])), [])]


def _with(sketch: Sketch, parts: Parts) -> Sketch:
    return replace(sketch, parts=parts)


def _column(sketch: Sketch, name: str) -> Property | None:
    column = sketch.home.table.column(name)
    return Property(Field(sketch.home.name, column)) if column and column.distinct else None


def _state(sketch: Sketch, concept: str) -> Holds:
    found = sketch.vocabulary.sense_of(concept)
    assert isinstance(found, Holds)
    return found
