"""Lays a clause that leans on the last query over it: "and last quarter?", "break that down by region"."""

from dataclasses import replace

from agent.planners.builtin.goals import NotUnderstood
from agent.planners.builtin.reading.parts import Bound, Figure, Group, Parts, Restriction
from agent.planners.builtin.reading.vocabulary.senses import Holds, Property, Quantity, Thing
from agent.planners.builtin.reading.vocabulary.sheet import Sheet
from agent.query.plan import Field, Test, fields_in

_COMPARING = ("compare", "difference", "than")
# What a clause asked of its own figure, and so what goes when that is replaced.
_OF_FIGURE = ("how_many", "how_much", "quantity", "yielding", "trading", "share", "rate", "ratio", "length", "distinct")
_PASSING = ("pronoun", "follow_up", "also", "everything")


def amended(earlier: Parts, new: Parts) -> Parts:
    """The earlier parts, with each that the new clause names taken out, and the new ones put in."""
    if not _says_something(new):
        raise NotUnderstood("not_a_question")
    old = _moved(earlier, new.home)
    parts = replace(old, asks={role: it for role, it in old.asks.items() if role not in _PASSING})
    parts = _with_time(_with_conditions(_with_shape(_with_figures(parts, new), new), new), new)
    asks = {
        role: it
        for role, it in new.asks.items()
        if role not in ("what", "which") or new.says("subject") or not parts.figures
    }
    return replace(
        parts, asks=parts.asks | asks, passed=new.passed, read_as=[*new.read_as, *(it for it in old.read_as if _holds(parts, it.sense))],
        concepts=old.concepts | new.concepts,
    )  # fmt: skip


def inheriting(earlier: Parts, new: Parts, *, of_winner: bool) -> Parts:
    """A new question that points back keeps the earlier dates, and its conditions unless it has its own."""
    has_own_rows = any(isinstance(it, Holds) for it in new.where) or new.rank
    where = (
        []
        if has_own_rows or of_winner
        else [_restriction(it, new.home) for it in earlier.where if isinstance(it, Holds)]
    )
    is_dated = new.periods or new.limits
    return replace(
        new,
        where=[*where, *new.where],
        periods=new.periods if is_dated else earlier.periods,
        limits=new.limits if is_dated else earlier.limits,
    )


def _says_something(new: Parts) -> bool:
    named = (
        new.figures,
        new.function,
        new.noun,
        new.shown,
        new.by,
        new.per,
        new.where,
        new.part,
        new.sides,
        new.periods,
        new.limits,
        new.compare,
        new.rank,
        new.dated_by,
    )
    return any(named) or new.says("everything", "share", "how_many", "list", "who", "ascending", "subject")


def _with_figures(parts: Parts, new: Parts) -> Parts:
    is_counting = new.says("how_many") and not new.figures and any(isinstance(it.of, Quantity) for it in parts.figures)
    is_listing = new.says("list", "who") and not (new.figures or new.noun or new.by or new.rank or new.where)
    asks = {role: it for role, it in parts.asks.items() if role not in _OF_FIGURE}
    if new.figures or (isinstance(new.noun, Thing) and new.noun.metric):
        figures = new.figures or [Figure(new.noun)]  # type: ignore[arg-type]
        is_added = new.says("also", "compare") and not new.gap
        noun = parts.noun if parts.rank or parts.says("subject") else None
        return replace(
            parts,
            figures=[*parts.figures * is_added, *figures],
            noun=noun,
            part=new.part,
            per=new.per,
            gap=new.gap,
            function="",
            asks=asks,
        )
    if is_counting or is_listing:
        counted = next((it.of for it in parts.figures if not isinstance(it.of, Quantity)), parts.noun)
        asks = {role: it for role, it in asks.items() if role not in ("list", "which", "who", "subject")}
        return replace(
            parts,
            figures=[],
            noun=counted or Thing(parts.home.name),
            where=[*parts.where, *parts.part],
            part=[],
            by=[] if is_listing else parts.by,
            asks=asks,
        )
    if new.says("how_many"):
        parts = replace(
            parts, asks={role: it for role, it in parts.asks.items() if role not in ("list", "which", "who", "subject")}
        )
    if new.function:
        return replace(
            parts,
            figures=[replace(it, function=new.function) for it in parts.figures],
            function="" if parts.figures else new.function,
        )
    if new.says("share") and not (
        new.part
        or parts.part
        or parts.by
        or (parts.noun and parts.figures)
        or parts.periods[1:]
        or parts.compare
        or parts.gap
        or parts.figures[1:]
    ):
        return replace(
            parts, where=parts.where[:-1], part=parts.where[-1:]
        )  # "as a percentage", of what it was cut from
    return replace(parts, part=new.part or parts.part, per=new.per or parts.per)


def _with_shape(parts: Parts, new: Parts) -> Parts:
    """What it is ranked or grouped by."""
    noun = (
        None
        if isinstance(new.noun, Thing)
        and (new.noun.metric or ((new.noun == parts.noun or parts.home.whole == new.noun) and not new.rank))
        else new.noun
    )
    if new.rank:
        is_top_only = new.rank.plays("top") and parts.rank
        noun = noun or parts.noun or (parts.by[-1] if parts.by else None)
        by = new.by or ([] if new.noun or not parts.noun else parts.by)
        return replace(parts, rank=parts.rank if is_top_only else new.rank, top=new.top or parts.top, noun=noun, by=by)
    if new.by:
        is_ranked = parts.rank is not None
        kept = parts.by if new.says("also", "further") else []
        return replace(
            parts,
            by=[*kept, *new.by],
            rank=None,
            top=0,
            noun=None if is_ranked else parts.noun,
            asks={k: v for k, v in parts.asks.items() if k not in ("subject", "list", "which", "who")},
        )
    if noun and parts.by and not parts.noun:
        return replace(parts, by=[noun])
    if noun and not parts.figures and not parts.rank and not new.says("subject"):
        return replace(parts, shown=[*new.shown, noun]) if not isinstance(noun, str) else parts
    return replace(parts, noun=noun or parts.noun, shown=new.shown or parts.shown)


def _with_conditions(parts: Parts, new: Parts) -> Parts:
    kept, added = list(parts.where), [*new.where, *new.sides]
    if new.says("everything") and not added:
        kept = []
    for it in (it for it in added if isinstance(it, Holds)):
        same = [each for each in kept if isinstance(each, Holds) and _fields(each) == _fields(it)]
        if not it.condition.negated and any(each.condition.negated for each in same):
            raise NotUnderstood("not_a_question")  # leave this one out instead, or look at it alone?
        if new.says(*_COMPARING) and len(same) == 1 and not new.sides:
            return replace(parts, where=[each for each in kept if each not in same], sides=[same[0], it])
        adds_to_exclusions = it.condition.negated and (new.says("also") or not new.says("follow_up"))
        kept = [each for each in kept if each not in same or adds_to_exclusions]
        if (
            not it.condition.negated
            and not same
            and not it.alternatives
            and isinstance(it.condition, Test)
            and len(it.condition.operands) == 1
        ):
            parts = _ungrouped(parts, it)
    for it in (it for it in new.where if isinstance(it, Bound)):
        kept = [
            each
            for each in kept
            if not (isinstance(each, Bound) and each.operator[0] == it.operator[0] and it.figure in (None, each.figure))
        ]
    grouped = {it.field for it in new.by if isinstance(it, Property)}
    kept = [
        it for it in kept if not (isinstance(it, Holds) and not it.condition.negated and set(_fields(it)) <= grouped)
    ]
    bounded = next((it.figure for it in parts.where if isinstance(it, Bound)), next(iter(parts.figures), None))
    where = [replace(it, figure=it.figure or bounded) if isinstance(it, Bound) else it for it in new.where]
    return replace(parts, where=[*kept, *where], sides=new.sides or parts.sides)


def _ungrouped(parts: Parts, it: Holds) -> Parts:
    """One value of what was grouped by is wanted alone."""

    def is_same(group: Group | None) -> bool:
        fields = (
            parts.home.at(group.table).label
            if isinstance(group, Thing)
            else (group.field,)
            if isinstance(group, Property)
            else ()
        )
        return _fields(it)[0] in fields

    parts = replace(parts, by=[each for each in parts.by if not is_same(each)])
    return replace(parts, noun=None, rank=None, top=0) if parts.rank and is_same(parts.noun) else parts


def _with_time(parts: Parts, new: Parts) -> Parts:
    parts = replace(
        parts,
        dated_by=new.dated_by or parts.dated_by,
        compare=new.compare or parts.compare,
        step=new.step or parts.step,
    )
    if not (new.periods or new.limits):
        return parts
    if new.says(*_COMPARING) and len(new.periods) == 1:
        if len(parts.periods) != 1:
            raise NotUnderstood("unplaced_words", *new.word(*_COMPARING))
        lengths = sorted(it.days for it in (*parts.periods, *new.periods))
        if lengths[1] > 1.5 * lengths[0]:
            if new.periods[0].start.year != parts.periods[0].start.year - 1 or new.periods[0].days < 365:
                raise NotUnderstood("unplaced_words", *new.word(*_COMPARING))
            return replace(parts, compare="year_before")
        return replace(parts, periods=list(dict.fromkeys([*parts.periods, *new.periods])), compare="")
    asks = {
        role: it
        for role, it in parts.asks.items()
        if role not in (*_COMPARING, "growth", "rose", "fell") or not parts.periods[1:] or new.periods[1:]
    }
    return replace(parts, periods=new.periods, limits=new.limits, asks=asks)


def _moved(parts: Parts, home: Sheet) -> Parts:
    """The same conditions and groups, on another table's rows."""
    if parts.home.name == home.name:
        return parts
    noun = _group(parts.noun, home) if parts.noun and (parts.rank or parts.says("subject")) else None
    where = [_restriction(it, home) for it in parts.where]
    return replace(
        parts,
        home=home,
        where=where,
        by=[_group(it, home) for it in parts.by],
        noun=noun,
        dated_by=None,
        shown=[],
        passed=[],
    )


def _group(group: Group, home: Sheet) -> Group:
    return Property(_field(group.field, home)) if isinstance(group, Property) else group


def _restriction(it: Restriction, home: Sheet) -> Restriction:
    if isinstance(it, Holds) and it.table in home.reach.paths and not _namesake(it, home):
        return it
    if isinstance(it, Holds) and isinstance(test := it.condition, Test) and isinstance(test.subject, Field):
        field = _field(test.subject, home)
        return replace(it, table=field.table, condition=replace(test, subject=field), date=None)
    raise NotUnderstood("not_a_question")


def _namesake(it: Holds, home: Sheet) -> bool:
    return (
        it.table != home.name
        and all(
            home.table.column(each.column.name) and home.role(Field(home.name, each.column)) == "label"
            for each in _fields(it)
        )
        and len(home.reach.paths[it.table][0][0].many) > 1
    )


def _field(field: Field, home: Sheet) -> Field:
    if field.table in home.reach.paths:
        return field
    found = [
        Field(table, column) for table in home.reach.paths if (column := home.at(table).table.column(field.column.name))
    ]
    if not found:
        raise NotUnderstood("unplaced_words", field.column.name)
    return found[0]


def _fields(it: Holds) -> list[Field]:
    return list(dict.fromkeys(fields_in(it.condition)))


def _holds(parts: Parts, sense: object) -> bool:
    return sense in (*(it.of for it in parts.figures), *parts.where, *parts.part, *parts.by, parts.noun)
