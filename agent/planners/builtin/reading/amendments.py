"""Lays a clause over the parts of the last query: "and last quarter?", "break that down by region"."""

from dataclasses import replace

from agent.planners.builtin.goals import NotUnderstood
from agent.planners.builtin.reading.lattice.units import CHANGING
from agent.planners.builtin.reading.parts import Bound, Group, Parts, Restriction
from agent.planners.builtin.reading.vocabulary.senses import Holds, Property, Thing
from agent.planners.builtin.reading.vocabulary.sheet import Sheet
from agent.query.plan import Field, Test, fields_in

_COMPARING = ("compare", "difference", "than")
_OF_FIGURE = (
    "asking",
    "classifier",
    "rows",
    "how_many",
    "how_much",
    "quantity",
    "yielding",
    "trading",
    "share",
    "rate",
    "ratio",
    "length",
    "distinct",
)
_OF_LIST = ("list", "which", "who", "subject")


def amended(earlier: Parts, new: Parts) -> Parts:
    """The earlier parts, with each that the new clause names taken out, and the new ones put in."""
    if replace(new, asks={}, concepts=frozenset()) == Parts(new.home) and not new.says(
        "everything", "share", "how_many", "how_much", "ascending", "list", "who"
    ):
        raise NotUnderstood("not_a_question")
    parts = _moved(earlier, new.home)
    parts.forget(
        "pronoun", "follow_up", "also", "everything", "each", "combined", "or", "breakdown", "overview", "who_is"
    )
    for edit in (_edit_figures, _edit_shape, _edit_conditions, _edit_time):
        edit(parts, new)
    if not (parts.by or parts.noun):
        parts.forget("ascending")
    is_idle = ("what", "which") if parts.figures and not new.says("subject") else ()  # the "what" of "what about"
    parts.asks |= {role: it for role, it in new.asks.items() if role not in is_idle}
    senses = [*(it.of for it in parts.figures), *parts.where, *parts.part, *parts.by, parts.noun]
    read_as = [*new.read_as, *(it for it in parts.read_as if it.sense in senses)]
    parts.flows = new.flows or earlier.flows
    return replace(parts, passed=new.passed, read_as=read_as, concepts=parts.concepts | new.concepts)


def moved_condition(it: Restriction, home: Sheet) -> Restriction:
    """On another table's rows, by a join or by a column of the same name."""
    if isinstance(it, Holds) and it.table in home.reach.paths:
        return it
    if isinstance(it, Holds) and isinstance(test := it.condition, Test) and isinstance(test.subject, Field):
        field = _moved_field(test.subject, home)
        return replace(it, table=field.table, condition=replace(test, subject=field), date=None)
    raise NotUnderstood("not_a_question")


def _edit_figures(parts: Parts, new: Parts) -> None:
    is_listing = new.says("list", "who") and not (new.noun or new.by or new.rank or new.where)
    if new.figures:
        parts.forget(*_OF_FIGURE)
        parts.noun = parts.noun if parts.rank or parts.says("subject") else None
        parts.figures = [*parts.figures, *new.figures] if new.says("also", "compare") and not new.gap else new.figures
        parts.part, parts.per, parts.gap, parts.function = new.part, new.per, new.gap, ""
    elif is_listing or (new.says("how_many") and parts.amounts):  # the rows behind the figure
        parts.forget(*_OF_FIGURE, *_OF_LIST)
        counted = (it.of for it in parts.figures if isinstance(it.of, Thing | Property))
        parts.noun = next(counted, parts.noun) or Thing(parts.home.name)
        parts.figures, parts.where, parts.part, parts.by = (
            [],
            [*parts.where, *parts.part],
            [],
            [] if is_listing else parts.by,
        )
    elif _asks_what_they_come_to(parts, new):
        parts.forget(*_OF_FIGURE, *_OF_LIST)
        bounded = [replace(it.figure, function=new.function) for it in parts.bounds if it.figure]
        parts.figures, parts.noun, parts.function = bounded[:1], None, "" if bounded else new.function
        parts.asks["how_much"] = next(iter(new.word("how_much", "combined", "quantity", "what")), "")
    elif new.function:
        parts.function = "" if parts.figures else new.function
        parts.figures = [replace(it, function=new.function) for it in parts.figures]
    elif new.says("share") and not (
        new.part or parts.part or parts.by or parts.rank or parts.compares or parts.gap or parts.figures[1:]
    ):
        parts.where, parts.part = parts.where[:-1], parts.where[-1:]  # "as a percentage" of what it was cut from
    else:
        parts.forget(*(_OF_LIST if new.says("how_many") else ()))
        parts.part, parts.per = new.part or parts.part, new.per or parts.per


def _asks_what_they_come_to(parts: Parts, new: Parts) -> bool:
    """One count, or a list of rows, has no total or average. So that of what the rows are worth is meant."""
    rows = (None, Thing(parts.home.name), parts.home.whole)
    is_of_rows = parts.noun in rows and all(it.of in rows for it in parts.figures)
    has_several = parts.by or parts.rank or parts.part or parts.per or parts.sides or parts.compares
    has_several = has_several or any(it.alternatives for it in parts.states)
    has_amount = parts.says("how_much", "yielding") and not parts.says("how_many")
    asks_more = new.says("everything", "how_many") or new.per or new.by or new.where or new.periods
    is_asked = new.says("how_much") or (new.function and not asks_more)
    return bool(is_asked and is_of_rows and not (has_several or has_amount or parts.function))


def _edit_shape(parts: Parts, new: Parts) -> None:
    """What it is ranked or grouped by."""
    is_same = isinstance(new.noun, Thing) and new.noun in (parts.noun, parts.home.whole) and not new.rank
    noun = None if is_same else new.noun
    if new.rank:
        by = new.by or (parts.by if parts.noun and not new.noun else [])
        parts.noun, parts.by = noun or parts.noun or (parts.by[-1] if parts.by else None), by
        parts.rank = parts.rank if parts.rank and new.rank.text == parts.rank.text else new.rank
        parts.top = new.top or parts.top
    elif new.by:
        parts.forget(*_OF_LIST)
        parts.by = [*parts.by, *new.by] if new.says("also", "further") else new.by
        parts.noun, parts.rank, parts.top = None if parts.rank else parts.noun, None, 0
    elif noun and parts.by and not parts.noun:
        parts.by = [noun]
    elif noun and not isinstance(noun, str) and not (parts.figures or parts.rank or new.says("subject")):
        parts.shown = [*new.shown, noun]
    else:
        parts.noun, parts.shown = noun or parts.noun, new.shown or parts.shown


def _edit_conditions(parts: Parts, new: Parts) -> None:
    bounded = next((it.figure for it in parts.bounds), next(iter(parts.figures), None))
    if new.says("everything") and not (new.where or new.sides):
        is_bare = not (parts.where or parts.rank or new.by or new.periods or new.figures)  # only groups are left to go
        parts.where, parts.by = [], [] if is_bare else parts.by
    for it in (*new.states, *new.sides):
        same = [each for each in parts.states if _fields(each) == _fields(it)]
        if not it.condition.negated and any(each.condition.negated for each in same):
            raise NotUnderstood("not_a_question")  # leave this one out instead, or look at it alone?
        if not (it.condition.negated and (new.says("also") or not new.says("follow_up"))):  # or it adds to those
            parts.where = [each for each in parts.where if each not in same]
        if new.says(*_COMPARING) and len(same) == 1 and not new.sides:
            parts.sides = [same[0], it]
            return
        if not same and len(it.listed[1]) == 1:
            _ungroup(parts, it)
    grouped = {it.field for it in new.by if isinstance(it, Property)}
    kept = [it for it in parts.where if not _is_replaced(it, new, grouped)]
    added = [replace(it, figure=it.figure or bounded) if isinstance(it, Bound) else it for it in new.where]
    parts.where, parts.sides = [*kept, *added], new.sides or parts.sides


def _is_replaced(it: Restriction, new: Parts, grouped: set[Field]) -> bool:
    """A threshold by a new one on the same side, and a value by a breakdown of its column."""
    if isinstance(it, Bound):
        return any(each.operator[0] == it.operator[0] and each.figure in (None, it.figure) for each in new.bounds)
    return not it.condition.negated and set(_fields(it)) <= grouped


def _ungroup(parts: Parts, value: Holds) -> None:
    """One value of what was grouped by is wanted alone."""

    def is_same(group: Group | None) -> bool:
        label = parts.home.at(group.table).label if isinstance(group, Thing) else ()
        return group == Property(field := _fields(value)[0]) or field in label

    parts.by = [it for it in parts.by if not is_same(it)]
    if parts.rank and is_same(parts.noun):
        parts.noun, parts.rank, parts.top = None, None, 0


def _edit_time(parts: Parts, new: Parts) -> None:
    parts.dated_by, parts.compare, parts.step = (
        new.dated_by or parts.dated_by,
        new.compare or parts.compare,
        new.step or parts.step,
    )
    if new.says(*_COMPARING) and len(new.periods) == 1:
        _compare_with(parts, new)
    elif new.periods or new.limits:
        if parts.periods[1:] and not new.periods[1:]:
            parts.forget(*_COMPARING, *CHANGING)
        parts.periods, parts.limits = new.periods, new.limits


def _compare_with(parts: Parts, new: Parts) -> None:
    refusal, (other,) = NotUnderstood("unplaced_words", *new.word(*_COMPARING)), new.periods
    if len(parts.periods) != 1:
        raise refusal
    (own,) = parts.periods
    if own == other:  # "last month", and then "against the month before"
        parts.compare = "previous"
    elif max(own.days, other.days) <= 1.5 * min(own.days, other.days):
        parts.periods, parts.compare = [own, other], ""
    elif other.days >= 365 and other.start.year == own.start.year - 1:
        parts.compare = "year_before"
    else:
        raise refusal


def _moved(parts: Parts, home: Sheet) -> Parts:
    """A copy, with the same conditions and groups on the rows of that table."""
    parts = replace(parts, asks=dict(parts.asks))
    if parts.home.name == home.name:
        return parts
    noun = _moved_group(parts.noun, home) if parts.noun and (parts.rank or parts.says("subject")) else None
    where, by = [moved_condition(it, home) for it in parts.where], [_moved_group(it, home) for it in parts.by]
    return replace(parts, home=home, where=where, by=by, noun=noun, dated_by=None, shown=[], passed=[])


def _moved_group(group: Group, home: Sheet) -> Group:
    return Property(_moved_field(group.field, home)) if isinstance(group, Property) else group


def _moved_field(field: Field, home: Sheet) -> Field:
    name, paths = field.column.name, home.reach.paths
    found = (
        [field] if field.table in paths else [home.at(it).field(name) for it in paths if home.at(it).table.column(name)]
    )
    if not found:
        raise NotUnderstood("unplaced_words", name)
    return found[0]


def _fields(it: Holds) -> list[Field]:
    return list(dict.fromkeys(fields_in(it.condition)))
