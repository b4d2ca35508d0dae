"""Which figure is meant when a clause names none: by its verb, or by its ranking word."""

from dataclasses import replace

from agent.language.lexicon import lexicon
from agent.language.thesaurus import is_about, terms_of
from agent.planners.builtin.goals import NotUnderstood
from agent.planners.builtin.reading.composing.sketch import Sketch, described, is_fixed
from agent.planners.builtin.reading.lattice.units import CHANGING
from agent.planners.builtin.reading.parts import Figure
from agent.planners.builtin.reading.vocabulary.amounts import (
    MONEY,
    SUMS,
    cost_of_worth,
    is_money,
    is_selling,
    is_spending,
    may_be_money,
    tally,
    units,
    worths,
)
from agent.planners.builtin.reading.vocabulary.opposites import opposites_in
from agent.planners.builtin.reading.vocabulary.plans import is_plan
from agent.planners.builtin.reading.vocabulary.senses import Holds, Property, Quantity, Thing
from agent.planners.builtin.reading.vocabulary.titles import metrics_of
from agent.query.plan import Constant, fields_in
from connectors.text import has_han

_RANKED_BY_ITSELF = {"price", "age", "tenure", "duration", "weight", "satisfaction", "distance", "temperature"}


def settled(sketch: Sketch) -> list[Figure]:
    """The figures that the clause names, or else the one that it implies. None if it only asks which things."""
    parts, home = sketch.parts, sketch.home
    has_amount = bool(parts.amounts or parts.bounds)
    if parts.says("trading"):
        _check_trade(sketch, has_amount=has_amount)
        if not has_amount and _asks_for_units(sketch) and (count := units(home)):
            return [Figure(_assumed(sketch, count), parts.function)]
    if parts.says("by_number") and any(is_money(it) for it in parts.amounts):
        raise sketch.refuse("by_number")
    if parts.says("asking") and parts.figures and not parts.noun and all(map(_is_a_sum_of_money, parts.figures)):
        raise sketch.refuse("how_many")
    if _asks_for_money_in_chinese(sketch):
        parts.figures, parts.noun = [], None if parts.noun == Thing(home.name) else parts.noun
        return [Figure(worth(sketch, parts.asks["quantity"]), parts.function)]
    if _counts_a_product(sketch) and (count := units(home)):
        return [Figure(_assumed(sketch, count), parts.function)]
    if parts.figures:
        is_change = parts.says("growth", "rose", "fell", "more", "fewer", "difference")
        if parts.says("how_much") and not (has_amount or is_change):  # it wants money, and these would be counted
            raise sketch.refuse("how_much")
        return [_as_usual(it, sketch) for it in parts.figures]
    if _asks_what_things_come_to(sketch):
        return [Figure(worth(sketch, sketch.setting.words.table(home.name)), parts.function)]
    is_counted = _asks_for_things(sketch) or (parts.rank and parts.rank.plays("frequent"))  # "used most often"
    if parts.says("how_much") or (parts.says("yielding") and not (has_amount or is_counted)):
        (word,) = parts.word("yielding", "how_much")
        if metrics_of(home) and not parts.says("trading"):
            raise NotUnderstood("no_measure", word)
        sketch.cost += 0.5
        is_per_order = parts.function == "avg" and not (parts.per or parts.noun)  # and not for each of its lines
        return [Figure(worth(sketch, word), parts.function, home.whole if is_per_order else None)]
    if parts.says("subject") and parts.says(*CHANGING) and not parts.rank and is_selling(home) and worths(home):
        return [Figure(worth(sketch, parts.word(*CHANGING)[0]))]  # "which customers grew"
    return [_ranked_by(sketch)] if parts.rank and not parts.ranks_by_date else []


def worth(sketch: Sketch, word: str) -> Quantity:
    """What a row is worth, for a word that implies an amount and names none."""
    if not (found := [it for it in worths(sketch.home) if not is_plan(it, sketch.home.catalog)]):
        raise NotUnderstood("no_measure", word)
    if sketch.parts.says("trading") and not all(may_be_money(it, sketch.home) for it in found):
        raise NotUnderstood("no_measure", word)
    sketch.cost += cost_of_worth(sketch.home)
    return _assumed(sketch, sketch.pick_sense(found))


def _as_usual(figure: Figure, sketch: Sketch) -> Figure:
    """Prices add up to what was sold. A question that only says "price" asks what one goes for."""
    parts, of = sketch.parts, figure.of
    if not isinstance(of, Quantity) or of.whole or of.usual != "sum" or figure.function or not parts.is_about("price"):
        return figure
    is_price = is_about(of.name, "price") and not is_about(of.name, "worth", "purchase")
    is_added = parts.is_about("revenue", "spend", "worth") or parts.says("share", "combined") or parts.per
    return replace(figure, of=replace(of, usual="avg")) if is_price and not is_added else figure


def _assumed(sketch: Sketch, quantity: Quantity) -> Quantity:
    sketch.assumptions.append(sketch.setting.say("assume_figure", described(quantity, sketch.setting)))
    return quantity


def _asks_what_things_come_to(sketch: Sketch) -> bool:
    """As "total donations" and "the total of order 17" do, and "total orders" doesn't."""
    parts, home = sketch.parts, sketch.home
    if not parts.function or parts.per or parts.says("how_many"):
        return False
    is_one = parts.noun == home.whole and not parts.rank and is_fixed(sketch, parts.noun)
    is_of_a_kind = not parts.noun and bool(parts.states) and parts.is_about(*SUMS)  # where Type says Donation
    return (
        is_one or is_of_a_kind or (parts.noun == Thing(home.name) and (home.is_about(*SUMS) or parts.is_about(*SUMS)))
    )


def _is_a_sum_of_money(figure: Figure) -> bool:
    return isinstance(figure.of, Quantity) and is_money(figure.of) and figure.function != "count"


def _asks_for_money_in_chinese(sketch: Sketch) -> bool:
    """多少 asks how much as well as how many. Said of income or of gifts with no measure word, it is how much."""
    parts, rows = sketch.parts, Thing(sketch.home.name)
    if not any(map(has_han, parts.word("quantity"))) or parts.says(
        "how_many", "classifier", "share", "rate", "subject"
    ):
        return False
    if parts.rank or parts.noun not in (None, rows) or any(it.of != rows for it in parts.figures):
        return False
    values = (it.text for it in parts.read_as if isinstance(it.sense, Holds))
    names = (str(each.value) for it in parts.states for each in it.listed[1] if isinstance(each, Constant))
    is_named = any(it.means(*MONEY, *SUMS) for text in (*values, *names) for it in terms_of(text)[-1:])
    is_named = is_named or (bool(parts.sides) and sketch.home.is_about(*SUMS))
    is_thing = parts.noun or parts.figures
    is_of_sums = parts.is_about(*SUMS) or bool(is_thing and opposites_in(sketch.home))
    return is_of_sums or (not is_thing and (is_named or parts.is_about(*MONEY)))


def _counts_a_product(sketch: Sketch) -> bool:
    """In "how many chairs do we have", a row may be for several."""
    parts, home = sketch.parts, sketch.home
    is_bare = parts.says("how_many") and not (parts.figures or parts.noun or parts.rank or parts.passed or parts.part)
    return bool(is_bare and any(it in home.about("product") for it in parts.tested)) and not parts.says("rows")


def _asks_for_things(sketch: Sketch) -> bool:
    """As "which customers bought it" does, whatever its verb."""
    parts = sketch.parts
    is_listing = parts.says("who") or (parts.noun is not None and parts.says("which", "list"))
    is_spent = parts.is_about("spend") and parts.says("what") and not parts.says("subject", "list")
    return parts.says("how_many") or (is_listing and not (parts.rank or parts.function or is_spent))


def _asks_for_units(sketch: Sketch) -> bool:
    """Both "how many did we sell" and "how many products did we sell" count units."""
    parts = sketch.parts
    is_of_products = all(_is_product(it.of, sketch) for it in parts.figures)
    return parts.says("how_many", "by_number") and not parts.says("distinct") and is_of_products


def _is_product(subject: object, sketch: Sketch) -> bool:
    return isinstance(subject, Thing | Property) and is_about(described(subject, sketch.setting), "product")


def _check_trade(sketch: Sketch, *, has_amount: bool) -> None:
    """What we bought is not in a table of sales, though what a customer bought is. Nor is it in a budget."""
    parts, home, verb = sketch.parts, sketch.home, sketch.parts.asks["trading"]
    is_trade = is_selling(home) or is_spending(home)
    if any(is_plan(it, home.catalog) for it in parts.amounts):
        raise sketch.refuse("trading")
    if has_amount and not (parts.is_about("worth") and any(it in worths(home) for it in parts.amounts)):
        sketch.cost += not (is_trade or home.is_staff)  # what it sold for is in the sales, and not in the price list
        return
    is_opposite = is_spending(home) if is_about(verb, "sell") else is_selling(home) and not _names_a_buyer(sketch)
    is_opposite = is_opposite and not (parts.flows and opposites_in(home))  # then it has rows of both
    spends_things = is_about(verb, "spend") and any(isinstance(it.of, Thing) for it in parts.figures)
    if (
        lexicon().is_one_of("buying", verb)
        and parts.says("what")
        and not (parts.rank or parts.noun or parts.figures or parts.function)
    ):
        raise sketch.refuse("what")  # it asks for the things, and not for what they came to
    is_event = home.time and not home.is_register
    if is_opposite or (spends_things and not parts.says("how_many")) or not (is_trade or is_event):
        raise sketch.refuse("trading")
    sketch.cost += 0.6 * (not is_trade)


def _names_a_buyer(sketch: Sketch) -> bool:
    parts, home = sketch.parts, sketch.home
    named = [parts.noun, *parts.by, parts.per, *(it.of for it in parts.figures), *(it for _, it in parts.passed)]
    fields = [
        *parts.tested,
        *fields_in(*(it.condition for it in parts.sides)),
        *(it.field for it in named if isinstance(it, Property)),
    ]
    things = [*(it for it in named if isinstance(it, Thing)), *(Thing(it.table) for it in fields)]
    is_party = any(home.is_party(it) and not home.at(it.table).is_staff for it in things)
    return parts.says("who") or is_party or any(home.is_party(Property(it)) for it in fields)


def _ranked_by(sketch: Sketch) -> Figure:
    parts, home, rank, noun = sketch.parts, sketch.home, sketch.parts.rank, sketch.parts.noun
    assert rank
    rows = Figure(Thing(home.name))
    if rank.concepts & _RANKED_BY_ITSELF:  # "the cheapest" is not the one that brings in the least
        raise NotUnderstood("no_measure", rank.text)
    if rank.plays("largest") and home.numbers("area") and not home.is_party(noun):  # in floor space, or in money?
        raise NotUnderstood("no_measure", rank.text)
    if rank.plays("popular") and _is_product(noun, sketch) and (count := units(home)):
        sketch.assume(rank.text, described(count, sketch.setting))
        return Figure(count)
    if rank.plays("countable") and isinstance(noun, Property) and _has_one_row_each(sketch, noun):
        return Figure(worth(sketch, rank.text), parts.function)  # counted, they would all tie
    if rank.plays("countable", "popular") and not (parts.part or metrics_of(home)) and (count := tally(home)):
        return Figure(_assumed(sketch, count), parts.function)
    if parts.says("receiving") and not (parts.part or metrics_of(home)) and any(map(is_money, worths(home))):
        return Figure(worth(sketch, rank.text), parts.function)  # "who gets the most"
    sided = opposites_in(home)
    if rank.plays("mass") and sided and "spend" in sided.sides and sided.field in parts.tested and not parts.part:
        return Figure(worth(sketch, rank.text), parts.function)  # "the most income" counts no rows
    is_of_money = rank.plays("mass") and not (parts.where or parts.part or parts.passed or metrics_of(home))
    if is_of_money and not rank.plays("frequent") and any(map(is_money, worths(home))) and not home.is_staff:
        if not home.is_about(*SUMS):
            raise NotUnderstood("no_measure", rank.text)  # the most money, or the most often?
        return Figure(worth(sketch, rank.text), parts.function)
    if rank.plays("frequent", "popular") or (rank.plays("countable") and (parts.where or parts.part or parts.passed)):
        is_of_orders = isinstance(noun, Thing | Property) and noun.table in home.document.reach.paths
        sketch.cost += is_of_orders and home.document is not home  # then it is they that are counted, and not lines
        return rows
    if parts.part or parts.says("share", "rate"):
        return rows
    if metrics := metrics_of(home):
        return _declared(sketch, metrics)
    if not rank.plays("countable") and (is_selling(home) or is_spending(home) or (noun == home.whole and worths(home))):
        return Figure(worth(sketch, rank.text), parts.function)
    is_payee = isinstance(noun, Property) and noun.field in home.about("supplier", "recipient")
    if is_payee and rank.plays("top", "largest") and any(map(is_money, worths(home))):
        return Figure(worth(sketch, rank.text), parts.function)
    names_rows = parts.passed or parts.where or home.is_staff or (rank.plays("countable") and home.time)
    if not (noun and names_rows and rank.plays("top", "largest", "countable")) or home.is_row(noun):
        raise NotUnderstood("no_measure", rank.text)
    sketch.assume(rank.text, sketch.setting.say("count", sketch.setting.words.table(home.name)), cost=0.5)
    return rows


def _has_one_row_each(sketch: Sketch, noun: Property) -> bool:
    home = sketch.home
    others = (it for it in home.profile.key if it != noun.field.column.name)
    is_in_key = noun.table == home.name and noun.field.column.name in home.profile.key
    return is_in_key and all(is_fixed(sketch, Property(home.field(it))) for it in others)


def _declared(sketch: Sketch, metrics: dict[str, Thing | Quantity]) -> Figure:
    """The table's first metric if that counts rows, and else any that says which way is worse."""
    parts, about, words = sketch.parts, sketch.home.catalog.metrics, sketch.setting.words
    assert parts.rank
    parts.asks["assumed_metric"] = parts.rank.text
    first = next(iter(metrics.values()))
    if isinstance(first, Thing) and parts.rank.plays("highest", "lowest") and not parts.says("problem"):
        return Figure(first)
    judged = {name: it for name, it in metrics.items() if about[name].worse} or metrics
    return Figure(sketch.pick({words.name(name, *about[name].synonyms): it for name, it in judged.items()}))
