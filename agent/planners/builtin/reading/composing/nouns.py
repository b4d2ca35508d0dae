"""What a clause asks about when it says only "who", "where", "when" or "what"."""

from dataclasses import replace

from agent.planners.builtin.goals import NotUnderstood
from agent.planners.builtin.reading.composing.sketch import Sketch, described
from agent.planners.builtin.reading.parts import Figure, Subject
from agent.planners.builtin.reading.vocabulary.amounts import is_spending
from agent.planners.builtin.reading.vocabulary.opposites import opposites_in
from agent.planners.builtin.reading.vocabulary.senses import Property, Thing
from agent.planners.builtin.reading.vocabulary.sheet import PLACES, TRADES
from connectors.tables.stored.derived import wide_form


def settle_noun(sketch: Sketch) -> None:
    parts = sketch.parts
    if parts.says("who_is") and parts.rank and not parts.noun:
        parts.asks["who"] = parts.asks["who_is"]
    if parts.says("where") and not (parts.shown or (parts.noun and parts.says("subject", "list"))):
        places = _places(sketch)
        if not parts.rank:
            parts.shown = places
        elif not parts.noun:
            parts.noun = sketch.pick_sense(places)
    elif parts.says("who") and not (parts.noun or parts.shown) and (parts.rank or not sketch.home.is_tracker):
        parts.noun = sketch.pick_sense(_people(sketch))
    if parts.rank and not parts.noun:
        _settle_ranked(sketch)


def drop_unasked_noun(sketch: Sketch, figures: list[Figure]) -> list[Figure]:
    """In "how much do customers owe", the amount is implied and the customers are not to be listed."""
    parts, home, noun = sketch.parts, sketch.home, sketch.parts.noun
    is_added_up = parts.function == "sum" and home.is_row(noun)
    is_asked = parts.rank or (parts.bounds and not is_added_up) or parts.says("subject", "who", "list")
    if not figures or parts.figures or is_asked or not isinstance(noun, Thing | Property):
        return figures
    if isinstance(noun, Thing) and not home.is_party(noun):
        parts.passed = [*parts.passed, (described(noun, sketch.setting), noun)]
    elif isinstance(noun, Property) and not (
        home.is_party(noun) or noun == home.whole or noun.field in home.about("product")
    ):
        raise NotUnderstood("unplaced_words", described(noun, sketch.setting))
    parts.noun = None
    return [replace(it, per=noun) for it in figures] if parts.function == "avg" else figures


def _settle_ranked(sketch: Sketch) -> None:
    parts, home = sketch.parts, sketch.home
    if parts.says("when") and not parts.ranks_by_date:
        parts.noun = "month"
    elif parts.by and parts.says("each"):  # "the highest earner in each team"
        parts.noun = Thing(home.name) if parts.figures and (home.is_register or home.is_staff) else None
    elif len(parts.by) == 1:
        parts.noun, parts.by = parts.by[0], []
    elif parts.gap and not parts.by:  # what overspends is whatever the budget is divided by
        labels = [it for it in home.fields if home.role(it) == "label"]
        parts.noun = Property(max(labels, key=lambda it: it.column.distinct)) if labels else None
    elif _asks_what_most_went_on(sketch) and (kinds := _kinds_of_spending(sketch)):
        parts.noun = sketch.pick_sense(kinds)
    elif parts.says("trading") and parts.says("what") and not parts.by:  # and what sells is a product
        kinds = _kinds_of_spending(sketch) if parts.is_about("spend") else []
        if not (found := _about(sketch, "product")[:1] or kinds):
            raise sketch.refuse("what")
        parts.noun = sketch.pick_sense(found)


def _asks_what_most_went_on(sketch: Sketch) -> bool:
    """Where the verb itself names the figure, in a table of both income and spending."""
    parts, rank = sketch.parts, sketch.parts.rank
    if not (rank and rank.plays("mass") and parts.says("what")) or parts.by or not opposites_in(sketch.home):
        return False
    return any("spend" in it.concepts and it.first < rank.first for it in parts.read_as)  # not "the most we spent"


def _kinds_of_spending(sketch: Sketch) -> list[Subject]:
    home = sketch.home
    labels = (it for it in home.about("category", "account") if home.role(it) == "label" and it.column.distinct > 1)
    has_spending = is_spending(home) or bool((found := opposites_in(home)) and "spend" in found.sides)
    return [Property(it) for it in labels if has_spending and it not in home.about("supplier", "payment")]


def _about(sketch: Sketch, *concepts: str) -> list[Subject]:
    """The tables that the rows lead to, and the columns of labels, that are named for one of the concepts."""
    home = sketch.home
    things = [Thing(it) for it in home.reach.paths if home.at(it).is_about(*concepts)]
    sheets = [home] if home.document is home else [home, home.document]
    labels = [
        it
        for sheet in sheets
        for it in sheet.about(*concepts)
        if sheet.role(it) == "label" and it not in sheet.about("category", "role")
    ]
    return [*things, *(Property(it) for it in labels if it.column.name not in home.at(it.table).parents)]


def _places(sketch: Sketch) -> list[Subject]:
    if not (found := [it for it in _about(sketch, *PLACES) if it != Thing(sketch.home.name)]):
        raise sketch.refuse("where")
    return found


def _people(sketch: Sketch) -> list[Subject]:
    """Those who sell are staff, and those who buy or owe are not."""
    parts, home = sketch.parts, sketch.home
    if home.is_tracker:
        return [Property(home.field("owner"))]
    if home.lists_pay or (home.is_register and (home.is_party(Thing(home.name)) or home.is_about(*TRADES))):
        return [Thing(home.name)]
    staff = [Thing(it) for it in home.reach.paths if home.at(it).is_staff] + _about(
        sketch, *TRADES, "staff", "owner", "manager"
    )
    labels = (it for sheet in (home, home.document) for it in sheet.fields if sheet.role(it) == "label")
    named: list[Subject] = [*map(Thing, home.reach.paths), *map(Property, labels)]
    others = [it for it in named if home.is_party(it) and it not in staff]
    if parts.says("receiving") and not others and (payees := _about(sketch, "recipient", "supplier")):
        return payees
    is_buyer = (parts.says("trading") and not parts.is_about("sell")) or parts.is_about("balance", "unpaid", "ordered")
    found = others if is_buyer else staff if parts.is_about("sell") else [*staff, *others]
    if wide_form(home.table):  # its rows are periods, even if its title speaks of people
        found = [it for it in found if it != Thing(home.name)]
    if not found:
        raise sketch.refuse("who")
    return found
