"""The formula for each figure."""

from dataclasses import replace

from agent.catalog.profiles.naming import is_named_for, subjects
from agent.planners.builtin.goals import NotUnderstood
from agent.planners.builtin.reading.composing.sketch import Sketch
from agent.planners.builtin.reading.parts import Figure, Subject
from agent.planners.builtin.reading.vocabulary.senses import Property, Quantity, Thing
from agent.planners.builtin.reading.vocabulary.sheet import Sheet, mentions_concept
from agent.planners.builtin.reading.vocabulary.titles import as_aggregate
from agent.query.kinds import counts_rows, kind_of
from agent.query.plan import Aggregate, Arithmetic, Condition, Constant, Declared, Field, Test, Value
from connectors.tables.stored.derived import wide_form


def formula_of(figure: Figure, sketch: Sketch) -> Value:
    of, function, parts = figure.of, figure.function, sketch.parts
    if not isinstance(of, Quantity):
        return count_of(of, sketch)
    if any(isinstance(it, Property) and sketch.home.is_scenario(it.field) for it in (parts.noun, *parts.by)):
        of = replace(of, where=())
    if figure.per and of.row and not sketch.home.is_row(figure.per):
        return Arithmetic("/", Aggregate("sum", of.table, of.row, of.where), count_of(figure.per, sketch))
    if of.whole and function == "count" and of.row:  # the rows that have such an amount
        held = Test(of.row, "blank", negated=True), Test(of.row, "in", (Constant(0),), negated=True)
        return Aggregate("count", of.table, where=(*of.where, *held))
    if of.whole and _is_its_own(function, of.whole, sketch):
        return of.whole
    if not of.row:
        raise sketch.refuse_function(function)
    if not function or is_single(figure, sketch):
        function = "sum" if of.usual == "sum" else "avg"
    return Aggregate(function, of.table, of.row, of.where)


def is_single(figure: Figure, sketch: Sketch) -> bool:
    """Whether it can be read off one row, but means nothing over several."""
    of = figure.of
    if not isinstance(of, Quantity) or of.whole or figure.function not in ("", "sum"):
        return False
    is_rate = isinstance(of.row, Field) and sketch.home.at(of.row.table).role(of.row) == "rate"
    return of.usual == "single" or (figure.function == "sum" and is_rate)


def count_of(subject: Subject, sketch: Sketch) -> Value:
    home = sketch.home
    if isinstance(subject, Property) and (subject.field,) != home.key:
        if mentions_concept(subject.field.column, "note"):
            raise NotUnderstood("unplaced_words", subject.field.column.name)
        return Aggregate("count_distinct", subject.table, subject.field)
    thing, sheet = subject if isinstance(subject, Thing) else Thing(home.name), home.at(subject.table)
    if sheet is not home and (paths := home.reach.paths.get(thing.table)):  # those that the rows point to
        pointer = paths[0][-1].many[-1]
        sketch.cost += 0.2
        return Aggregate("count_distinct", pointer.table, pointer)
    counts = (name for name, it in home.catalog.metrics.items() if it.table == thing.table and counts_rows(it.sql))
    if name := thing.metric or next(counts, ""):
        return Declared(name, thing.table, home.catalog.metrics[name].sql)
    parts = sketch.parts
    is_named = parts.part or (parts.rank and parts.rank.plays("countable") and Figure(subject) in parts.figures)
    is_asked_for = parts.says("how_many", "quantity") or (is_named and not parts.is_about("revenue", "spend"))
    if not thing.as_lines and _holds_summaries(sheet, is_assumed=not is_asked_for):
        raise NotUnderstood("no_measure", sketch.setting.words.table(thing.table))
    return Aggregate("count", thing.table, counts_things=not (thing.as_lines and home.profile.counted))


def limited(formula: Value, conditions: tuple[Condition, ...], sketch: Sketch) -> Value:
    """Over only the rows that meet the conditions."""
    match formula:
        case Aggregate(where=where):
            return replace(formula, where=where + conditions)
        case Declared() if plain := as_aggregate(formula, sketch.home):
            return limited(plain, conditions, sketch)
        case Arithmetic(operator, left, right):
            return Arithmetic(operator, limited(left, conditions, sketch), limited(right, conditions, sketch))
    raise sketch.refuse("share", "rate", "ratio", "compare")


def _is_its_own(function: str, whole: Value, sketch: Sketch) -> bool:
    """Whether the word only says what a ready-made figure is anyway."""
    kind, plain = kind_of(whole), as_aggregate(whole, sketch.home) if isinstance(whole, Declared) else None
    fits = (function == "sum" and kind not in ("average", "extreme")) or (function, kind) == ("avg", "ratio")
    return fits or function in ("", plain and plain.function)


def _holds_summaries(sheet: Sheet, *, is_assumed: bool) -> bool:
    """Whether the table is named for its figures, so that the number of its rows says nothing."""
    table, time = sheet.table, sheet.profile.time
    if wide_form(table) or (is_assumed and any(it.means("revenue", "spend") for it in sheet.main_terms)):
        return True
    if sheet.has_periods_as_columns:
        return is_assumed or not any(is_named_for(table, it) for it in subjects(table.columns[0]))
    is_periodic = time is not None and (time.grain != "day" or time.is_number)
    has_amounts = any(sheet.role(it) in ("amount", "level") for it in sheet.fields)
    return is_periodic and has_amounts and (is_assumed or sheet.profile.has_readings)
