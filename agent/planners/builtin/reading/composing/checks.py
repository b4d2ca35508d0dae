"""Checks that a query bears out the words which it made no direct use of, and says what it assumed."""

from agent.language.lexicon import lexicon
from agent.language.thesaurus import is_about, terms_of
from agent.language.tokens import lowered
from agent.planners.builtin.goals import Measure, NotUnderstood
from agent.planners.builtin.reading.composing.sketch import Sketch, described
from agent.planners.builtin.reading.parts import Figure
from agent.planners.builtin.reading.vocabulary.amounts import MONEY
from agent.planners.builtin.reading.vocabulary.senses import Echo, Holds, Quantity, Thing
from agent.planners.builtin.reading.vocabulary.sheet import mentions_concept, terms_around
from agent.query.plan import Field, fields_in
from connectors.text import has_han

_LENGTHS = ("duration", "hour", "minute", "day", "tenure", "night", "downtime", "distance")


def check_words(sketch: Sketch, goals: list[Measure]) -> None:
    """Raises `NotUnderstood`."""
    parts, tables = sketch.parts, _tables_used(sketch)
    for word, it in parts.passed:
        if not (_is_echoed(it, sketch, tables) if isinstance(it, Echo) else _is_used(it, sketch, tables)):
            raise NotUnderstood("unplaced_words", word)
    has_several = parts.by or parts.noun or parts.per or parts.sides or parts.shown or parts.gap or parts.compares
    has_rows = bool({"columns", "group_by"} & {name for name, it in goals[0].arguments.items() if it})
    is_in_place = {
        "breakdown": has_rows or has_several or parts.figures[1:] or goals[1:] or parts.says("overview"),
        "ascending": has_rows,
        "each": has_several or parts.figures[1:] or goals[1:],
        "length": _has_length(sketch),
        "list": has_several or "columns" in goals[0].arguments or not parts.amounts or parts.says("any"),
        "now": parts.periods or _is_standing(sketch),
        "closing": parts.periods and not parts.function and _are_levels(sketch),
        "ratio": "metric" in goals[0].arguments and (has_several or parts.figures[1:] or parts.part),
        "when": "columns" in goals[0].arguments or isinstance(parts.noun, str),
    }
    for role in (role for role, it in is_in_place.items() if parts.says(role) and not it):
        raise sketch.refuse(role)
    if parts.says("how_many") and _misreads_time_taken(sketch):
        raise sketch.refuse("how_many")


def assumptions_of(sketch: Sketch, goals: list[Measure]) -> tuple[str, ...]:
    home, setting = sketch.home, sketch.setting
    for unit in sketch.parts.read_as:
        if unit.sense and not (home.is_tracker and isinstance(unit.sense, Holds | Thing)):
            sketch.assume(unit.text, described(unit.sense, setting))
    # Whether cancelled rows count is the asker's call, so a total says that it has them.
    is_total = "metric" in goals[0].arguments and any(not it.whole for it in sketch.parts.amounts)
    said_of = {*sketch.fields} - sketch.implied_filters
    for status in home.document.about("status") if is_total and not home.is_tracker else ():
        ended = [it for it in status.column.values if is_about(it, "cancelled", "refund", "return")]
        if ended and status not in said_of:
            said = setting.say("assume_included", column=setting.words.value(status), values=setting.say.join(ended))
            sketch.assumptions.append(said)
    return tuple(dict.fromkeys(sketch.assumptions))


def _tables_used(sketch: Sketch) -> set[str]:
    home, paths = sketch.home, sketch.home.reach.paths
    tables = {home.name, home.document.name, *(it.table for it in sketch.fields)}
    tables |= {join.relation.other for it in tables if it in paths for join in paths[it][0]}
    return tables | {parent.name for it in sketch.fields if (parent := home.at(it.table).parents.get(it.column.name))}


def _is_used(thing: Thing, sketch: Sketch, tables: set[str]) -> bool:
    """Every row is some customer's, so a word for them changes nothing."""
    home = sketch.home
    is_customer = thing.table in home.reach.paths and home.is_party(thing) and not home.at(thing.table).is_staff
    return thing.table in tables or is_customer


def _is_echoed(echo: Echo, sketch: Sketch, tables: set[str]) -> bool:
    term, home, fields = echo.term, sketch.home, sketch.fields
    is_count = not any(isinstance(it.of, Quantity) for it in sketch.figures)
    is_amount = term.means(*MONEY, "tax") or (has_han(term.text) and is_about(term.text[-1], "worth"))
    if is_count and is_amount and not sketch.parts.says("how_many"):
        return False  # a word for money is no idle word beside a count
    if is_count and term.means("day", "hour", "minute") and sketch.parts.says("how_many", "quantity"):
        fields = [it for it in fields if not it.column.is_date]  # that rows have dates doesn't make them days
    if term.means("monthly", "yearly"):  # that the rows are dated by month doesn't make a figure monthly
        fields, tables = [it for it in fields if not it.column.is_date], set()
    terms = [
        *(it for field in fields for it in terms_around(field)),
        *(it for name in tables for it in home.at(name).terms),
    ]
    names = lowered(" ".join([home.name, *(it.column.name for it in fields)]))
    is_in_days = term.means("day") and any(it.unit == "day" for it in sketch.parts.amounts)
    return (
        is_in_days or (has_han(term.text) and term.text in names) or any(term.distance(it) is not None for it in terms)
    )


def _misreads_time_taken(sketch: Sketch) -> bool:
    """Days that something takes are no count of rows, and the "after" of "days to pay after billing" is no test."""
    parts = sketch.parts
    compared = [ends for it in parts.states if len(ends := set(fields_in(it.condition))) > 1]
    if parts.amounts:
        return any(set(fields_in(it.row)) in compared for it in parts.amounts if it.unit == "day")
    is_taken = not parts.bounds and any(lexicon().cued("takes_time", it) for it in parts.word("yielding"))
    has_days = any("day" in it.concepts and it.text.endswith("s") for it in parts.read_as)
    return has_days and bool(compared or is_taken)


def _has_length(sketch: Sketch) -> bool:
    figures: list[Figure | None] = [*sketch.figures, *(it.figure for it in sketch.parts.bounds)]
    for quantity in (it.of for it in figures if it and isinstance(it.of, Quantity)):
        terms = [*terms_of(quantity.name), *(it for field in fields_in(quantity.row) for it in terms_around(field))]
        if quantity.unit in ("day", "age") or any(it.means(*_LENGTHS) for it in terms):
            return True
    return False


def _are_levels(sketch: Sketch) -> bool:
    """Whether each figure is read off the last date in a period."""
    rows = [it.of.row if isinstance(it.of, Quantity) and not it.function else None for it in sketch.figures]
    return bool(rows) and all(isinstance(it, Field) and sketch.home.at(it.table).role(it) == "level" for it in rows)


def _is_standing(sketch: Sketch) -> bool:
    """Whether it asks how things stand. Where rows only pile up over time, "now" is no idle word."""
    parts, home = sketch.parts, sketch.home
    if home.profile.has_readings:
        is_stock = any(home.at(it.table).role(it) == "level" for it in sketch.fields)
    else:
        is_stock = parts.is_about("balance", "stock")
    has_state = any(
        it.is_present or it.condition.negated for it in (*parts.states, *parts.part) if isinstance(it, Holds)
    )
    has_state |= any(it.column.is_date or mentions_concept(it.column, "status") for it in parts.tested)
    return not home.time or home.is_register or home.is_tracker or is_stock or has_state
