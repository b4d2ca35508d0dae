"""The formula for each figure, and which figure is meant when a clause names none."""

from dataclasses import replace

from agent.catalog.profiles.naming import is_named_for, subjects
from agent.catalog.profiles.stamps import read_stamp
from agent.language.thesaurus import is_about
from agent.planners.builtin.goals import NotUnderstood
from agent.planners.builtin.reading.composing.sketch import Sketch, described, is_fixed
from agent.planners.builtin.reading.parts import Figure, Subject
from agent.planners.builtin.reading.vocabulary.amounts import SUMS, is_selling, is_spending, units, worths
from agent.planners.builtin.reading.vocabulary.plans import is_plan
from agent.planners.builtin.reading.vocabulary.senses import Holds, Property, Quantity, Thing
from agent.planners.builtin.reading.vocabulary.sheet import Sheet, mentions_concept
from agent.planners.builtin.reading.vocabulary.tables import metrics_of
from agent.query.formulas import MeasureReader
from agent.query.kinds import ADDITIVE, counts_rows, kind_of
from agent.query.plan import Aggregate, Arithmetic, Condition, Constant, Declared, Test, Value, fields_in
from connectors.tables.derived import wide_form


def formula_of(figure: Figure, sketch: Sketch) -> Value:
    of, function = figure.of, figure.function
    if not isinstance(of, Quantity):
        return count_of(of, sketch)
    if any(
        isinstance(it, Property) and sketch.home.is_scenario(it.field) for it in (sketch.parts.noun, *sketch.parts.by)
    ):
        of = replace(of, where=())
    if figure.per and of.row and not sketch.home.is_row(figure.per):
        return Arithmetic("/", Aggregate("sum", of.table, of.row, of.where), count_of(figure.per, sketch))
    if of.whole and function == "count" and of.row:  # the rows that have such an amount
        held = Test(of.row, "blank", negated=True), Test(of.row, "in", (Constant(0),), negated=True)
        return Aggregate("count", of.table, where=(*of.where, *held))
    if of.whole and _is_its_own(function, of.whole, sketch):
        return of.whole
    if not of.row:
        raise NotUnderstood("unplaced_words", of.name or sketch.setting.say(function, "").strip())
    if not function or (function == "sum" and is_single(figure, sketch)):
        function = "sum" if of.usual == "sum" else "avg"
    return Aggregate(function, of.table, of.row, of.where)


def is_single(figure: Figure, sketch: Sketch) -> bool:
    """Whether it can be read off one row, but means nothing over several."""
    of = figure.of
    if not isinstance(of, Quantity) or of.whole or figure.function not in ("", "sum"):
        return False
    is_rate = any(sketch.home.at(it.table).role(it) == "rate" for it in fields_in(of.row)[:1] if it == of.row)
    return of.usual == "single" or (figure.function == "sum" and is_rate)


def count_of(subject: Subject, sketch: Sketch) -> Value:
    home = sketch.home
    subject = Thing(home.name) if isinstance(subject, Property) and home.is_row(subject) else subject
    if isinstance(subject, Property):
        if mentions_concept(subject.field.column, "note"):
            raise NotUnderstood("unplaced_words", subject.field.column.name)
        return Aggregate("count_distinct", subject.table, subject.field)
    if subject.table != home.name and (paths := home.reach.paths.get(subject.table)):
        pointer = paths[0][-1].many[-1]
        sketch.cost += 0.2
        return Aggregate("count_distinct", pointer.table, pointer)
    metrics = {
        name: it for name, it in home.catalog.metrics.items() if it.table == subject.table and counts_rows(it.sql)
    }
    if name := subject.metric or next(iter(metrics), ""):
        return Declared(name, subject.table, metrics[name].sql)
    if not subject.as_lines and _holds_summaries(
        home.at(subject.table), is_assumed=not sketch.parts.says("how_many", "quantity")
    ):
        raise NotUnderstood("no_measure", sketch.setting.words.table(subject.table))
    return Aggregate("count", subject.table, counts_things=not (subject.as_lines and home.profile.counted))


def limited(formula: Value, conditions: tuple[Condition, ...], sketch: Sketch) -> Value:
    """Over only the rows that meet the conditions."""
    match formula:
        case Aggregate(where=where):
            return replace(formula, where=where + conditions)
        case Declared() if plain := _plain(formula, sketch):
            return limited(plain, conditions, sketch)
        case Arithmetic(operator, left, right):
            return Arithmetic(operator, limited(left, conditions, sketch), limited(right, conditions, sketch))
    raise sketch.refuse("share", "rate", "ratio", "compare")


def worth(sketch: Sketch, word: str) -> Quantity:
    """What a row is worth, for a word that implies an amount and names none."""
    found = worths(sketch.home)
    if not (found := [it for it in found if not is_plan(it, sketch.home.catalog)]):
        raise NotUnderstood("no_measure", word)
    chosen = sketch.pick({described(it, sketch.setting): it for it in found})
    home = sketch.home
    # As for the word "revenue": an order's own total comes before its lines, and an order before its invoice.
    cost = 0.4 * (home.document is not home and bool(worths(home.document))) + 0.4 * home.is_about("invoice", "payment")
    sketch.assumptions.append(sketch.setting.say("assume_figure", described(chosen, sketch.setting)))
    sketch.cost += cost
    return chosen


def settled(sketch: Sketch) -> list[Figure]:
    """The figures that the clause names, or else the one that it implies. None if it only asks which things."""
    parts, home = sketch.parts, sketch.home
    has_amount = any(isinstance(it.of, Quantity) for it in parts.figures) or any(
        not isinstance(it, Holds) for it in parts.where
    )
    if parts.says("trading") and (
        ("worth" in parts.concepts and any(it.of in worths(home) for it in parts.figures)) or not has_amount
    ):
        _check_trade(sketch)
    elif parts.says("trading") and not (is_selling(home) or is_spending(home) or home.is_staff):
        sketch.cost += 1  # what it sold for is in the sales, and not in the price list
    if parts.says("trading") and not has_amount and _asks_for_units(sketch) and (count := units(home)):
        sketch.assumptions.append(sketch.setting.say("assume_figure", described(count, sketch.setting)))
        return [Figure(count, parts.function)]
    if (
        parts.function
        and not (parts.figures or parts.rank or parts.per)
        and parts.noun == home.whole
        and is_fixed(sketch, parts.noun)
    ):
        return [
            Figure(worth(sketch, sketch.setting.say(parts.function, "").strip()), parts.function)
        ]  # one order's total
    if parts.says("trading") and any(
        isinstance(it.of, Quantity) and is_plan(it.of, home.catalog) for it in parts.figures
    ):
        raise sketch.refuse("trading")  # a budget is not what was spent
    if (
        parts.function
        and not (parts.figures or parts.per or parts.says("how_many"))
        and parts.noun == Thing(home.name)
        and home.is_about(*SUMS)
    ):
        return [Figure(worth(sketch, sketch.setting.words.table(home.name)), parts.function)]
    if parts.figures:
        if (
            parts.says("how_much")
            and not has_amount
            and not parts.says("growth", "rose", "fell", "more", "fewer", "difference")
        ):
            raise sketch.refuse("how_much")
        return parts.figures
    is_listing = parts.noun and parts.says("which", "who", "list") and not (parts.rank or parts.says("how_much"))
    implies_amount = parts.says("how_much") or (
        parts.says("yielding")
        and not parts.says("how_many")
        and not is_listing
        and not has_amount
        and not (parts.says("who") and not parts.rank)
    )
    if implies_amount:
        if parts.says("trading") or not metrics_of(home):
            sketch.cost += 0.5
            return [Figure(worth(sketch, parts.word("yielding", "how_much")[0]), parts.function)]
        raise NotUnderstood("no_measure", *parts.word("yielding", "how_much"))
    return [_ranked_by(sketch)] if parts.rank and not parts.rank.plays("latest", "earliest") else []


def _is_its_own(function: str, whole: Value, sketch: Sketch) -> bool:
    """Whether the word only says what a ready-made figure is anyway."""
    kind, plain = kind_of(whole), _plain(whole, sketch) if isinstance(whole, Declared) else None
    is_same = plain is not None and plain.function == function
    return (
        not function
        or is_same
        or (function == "sum" and kind not in ("average", "extreme"))
        or (function, kind) == ("avg", "ratio")
    )


def _plain(metric: Declared, sketch: Sketch) -> Aggregate | None:
    return MeasureReader(sketch.home.catalog, sketch.setting.calendar.today, lambda test: test).plain(metric)


def _check_trade(sketch: Sketch) -> None:
    """What we bought is not in a table of sales, though what a customer bought is."""
    parts, home = sketch.parts, sketch.home
    named = [parts.noun, *parts.by, parts.per, *(it.of for it in parts.figures), *(it for _, it in parts.passed)]
    tested = [it for each in parts.where if isinstance(each, Holds) for it in fields_in(each.condition)]
    tested = [*tested, *(it.field for it in named if isinstance(it, Property))]
    named += [each for it in tested for each in (Thing(it.table), Property(it))]
    is_by_party = parts.says("who") or any(
        home.is_party(it) and not (isinstance(it, Thing) and home.at(it.table).is_staff) for it in named
    )
    is_sale = is_about(parts.asks["trading"], "sell")
    is_opposite = is_spending(home) if is_sale else is_selling(home) and not is_by_party
    is_opposite |= (
        is_about(parts.asks["trading"], "spend")
        and any(isinstance(it.of, Thing) for it in parts.figures)
        and not parts.says("how_many")
    )
    is_likely = is_selling(home) or is_spending(home)
    sketch.cost += 0 if is_likely else 0.6
    if is_opposite or not (is_likely or (home.time and not home.is_register)):
        raise sketch.refuse("trading")


def _asks_for_units(sketch: Sketch) -> bool:
    """ "How many did we sell" counts units, and so does "how many products"."""
    parts = sketch.parts
    if not parts.says("how_many") or parts.says("distinct"):
        return False
    counted = [it.of for it in parts.figures]
    return all(
        sketch.home.at(it.table).is_about("product")
        if isinstance(it, Thing)
        else isinstance(it, Property) and mentions_concept(it.field.column, "product")
        for it in counted
    )


def _ranked_by(sketch: Sketch) -> Figure:
    parts, home, rank = sketch.parts, sketch.home, sketch.parts.rank
    assert rank
    if rank.concepts & {
        "price",
        "age",
        "tenure",
        "duration",
        "weight",
        "satisfaction",
        "distance",
        "temperature",
    }:  # it names its own figure
        raise NotUnderstood("no_measure", rank.text)
    rows, metrics = Figure(Thing(home.name)), metrics_of(home)
    is_product = isinstance(parts.noun, Thing | Property) and is_about(described(parts.noun, sketch.setting), "product")
    if rank.plays("popular") and is_product and (count := units(home)):
        sketch.assume(rank.text, described(count, sketch.setting))
        return Figure(count)
    if rank.plays("frequent", "popular") or (rank.plays("countable") and (parts.where or parts.part or parts.passed)):
        is_of_lines = (
            isinstance(home.whole, Thing)
            and home.whole.table != home.name
            and parts.noun
            and not isinstance(parts.noun, str)
            and parts.noun.table in home.document.reach.paths
        )
        sketch.cost += bool(is_of_lines)
        return rows
    if parts.part or parts.says("share", "rate"):
        return rows
    if metrics:
        return _declared(sketch, metrics)
    if is_selling(home) or is_spending(home) or (parts.noun == home.whole and worths(home)):
        return Figure(worth(sketch, rank.text), parts.function)
    if (
        parts.noun
        and not home.is_row(parts.noun)
        and rank.plays("top", "largest")
        and (parts.passed or parts.where or home.is_staff)
    ):
        sketch.assume(rank.text, sketch.setting.say("count", sketch.setting.words.table(home.name)), cost=0.5)
        return rows
    raise NotUnderstood("no_measure", rank.text)


def _declared(sketch: Sketch, metrics: dict[str, Thing | Quantity]) -> Figure:
    """The table's first metric if that counts rows, and else any that says which way is worse."""
    parts, about = sketch.parts, sketch.home.catalog.metrics
    assert parts.rank
    parts.asks["assumed_metric"] = parts.rank.text
    first = next(iter(metrics.values()))
    if isinstance(first, Thing) and parts.rank.plays("highest", "lowest") and not parts.says("problem"):
        return Figure(first)
    judged = {name: it for name, it in metrics.items() if about[name].worse} or metrics
    return Figure(
        sketch.pick({sketch.setting.words.name(name, *about[name].synonyms): it for name, it in judged.items()})
    )


def _holds_summaries(sheet: Sheet, *, is_assumed: bool) -> bool:
    """Whether the table is named for its figures, so that the number of its rows says nothing."""
    table, time = sheet.table, sheet.profile.time
    is_listed = any(is_named_for(table, it) for it in subjects(table.columns[0]))
    is_periodic = time is not None and (time.grain != "day" or time.is_number)
    return (
        (has_periods_as_columns(sheet) and (is_assumed or not is_listed))
        or (is_assumed and sheet.is_about("revenue", "spend"))
        or bool(wide_form(table))
        or (
            is_periodic
            and (is_assumed or sheet.profile.has_readings)
            and any(sheet.role(it) in ("amount", "level") for it in sheet.fields)
        )
    )


def has_periods_as_columns(sheet: Sheet) -> bool:
    stamps = (read_stamp(it.header) for it in sheet.table.columns if it.is_number)
    return sum(bool(it.stamp) and not it.rest.strip() for it in stamps) > 1


def adds_up(formula: Value) -> bool:
    return kind_of(formula) in (*ADDITIVE, "distinct")
