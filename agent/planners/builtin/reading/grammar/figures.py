"""Reads what a clause counts and measures."""

from dataclasses import replace
from itertools import pairwise

from agent.catalog.profiles.naming import is_called
from agent.language.lexicon import lexicon
from agent.language.thesaurus import term
from agent.language.tokens import key
from agent.planners.builtin.clause import AGGREGATES
from agent.planners.builtin.reading.grammar.clause import SLIGHT, Clause
from agent.planners.builtin.reading.parts import Bound, Figure
from agent.planners.builtin.reading.vocabulary.amounts import counted_by, is_money, tally
from agent.planners.builtin.reading.vocabulary.names import MODIFIER
from agent.planners.builtin.reading.vocabulary.senses import Property, Quantity, Thing
from agent.planners.builtin.reading.vocabulary.sheet import DOCUMENTS
from agent.query.plan import Arithmetic, Field

Figures = dict[int, Figure]  # by their places
_OF_ORDERS = frozenset({"invoice", "order", "sale", "revenue", "sell", "spend", "worth"})
_BETWEEN_FIGURES = ("and", "break", "compare", "than", "difference", "as", "range", "or")


def read_products(clause: Clause) -> None:
    """Price times quantity."""
    for n in clause.free("times"):
        left, right = clause.quantity(n - 1), clause.quantity(n + 1)
        if left and right and left.row and right.row:
            product = Quantity(clause.parts.home.name, "", Arithmetic("*", left.row, right.row), unit="worth")
            clause.units[n - 1] = replace(clause.units[n - 1], sense=product, is_inferred=False)
            clause.use(n, n + 1)


def read_figures(clause: Clause) -> Figures:
    figures = _counts(clause)
    if figures or clause.parts.noun or clause.subjects():
        _read_what_is_had(clause)
    figures |= _quantities(clause)
    if not (figures or clause.free("list") or clause.parts.ranks_by_date):  # a metric's name asks for its figure
        things = {n: clause.subject(n) for n in clause.subjects()}
        figures = {n: Figure(it) for n, it in things.items() if isinstance(it, Thing) and it.metric}
        clause.use(*figures, *(n - 1 for n in figures if clause.plays(n - 1, "how_much")))
    return figures


def settle(clause: Clause, figures: Figures) -> None:
    """Two figures need a word between them that says what to do with both."""
    is_worked = clause.parts.gap or clause.free("ratio", "share")
    for first, second in pairwise(sorted(figures)):
        is_joined = any(clause.plays(n, *_BETWEEN_FIGURES) for n in range(first, second))
        is_joined |= lexicon().is_one_of("pair", "".join(it.text for it in clause.units[first : second + 1]))
        if not (is_worked or is_joined or figures[first].of == figures[second].of):
            raise clause.refuse(first, second)
    clause.parts.figures = list(dict.fromkeys(figures[n] for n in sorted(figures)))
    for n in (it for it in clause.free("by") if not clause.plays(it, "per")):  # "ranked by revenue"
        clause.use(n if clause.beside(n, 1, *SLIGHT, *AGGREGATES, "how_many", modifiers=True) in figures else None)


def _counts(clause: Clause) -> Figures:
    """What "how many" and "number of" stand by."""
    found = _occasions(clause)
    for n in clause.free("how_many", "quantity", "distinct") if not found else ():
        at = _counted(clause, n)
        is_named = clause.subject(at) and not ((at or 0) < n and _follows_a_verb(clause, n))  # 中心辦了幾場
        if not (is_named or clause.quantity(at)) and (tallied := _named_by_classifier(clause, n)):
            found[n] = Figure(tallied)
            continue
        if at is None:
            continue
        is_column = isinstance(clause.sense(at), Property) and not clause.free("distinct")
        if is_column and lexicon().is_one_of("occasion", clause.units[at].text):
            raise clause.refuse(n, at)  # "how many times" asks nothing about a column called Time
        if clause.plays(n, "asking") and clause.grain(at) and not clause.parts.noun and clause.has_bounds:
            clause.parts.noun = clause.grain(at)  # "how many months had over 100 orders"
        elif subject := clause.subject(at):
            found[at] = Figure(subject)
        elif clause.plays(n, "how_many") and _only_shares_a_word(clause, at):
            raise clause.refuse(n, at)
        elif (quantity := clause.quantity(at)) and clause.plays(n, "how_many") and _is_no_tally(clause, n, quantity):
            if not (quantity.whole and quantity.row and quantity.usual == "sum") or clause.is_chinese(n):
                raise clause.refuse(n, at)
            found[at] = Figure(quantity, "count")  # "how many refunds", of a metric that adds them up
        else:
            continue
        clause.use(at)
    home = clause.parts.home.name
    others = [n for n in clause.subjects() if not (clause.sense(n) == Thing(home) and clause.plays(n - 1, "in"))]
    for n in clause.free("lines") if not found and not others else ():  # also in "how many rows are in orders"
        found[n] = Figure(Thing(home, as_lines=True))
    clause.use(*(clause.free("distinct") if found else ()))
    return found


def _occasions(clause: Clause) -> Figures:
    """ "How many times" counts rows, if each is something that happened once and nothing is being compared."""
    home = clause.parts.home
    words = [n for n in clause.free("occasion") if clause.plays(n - 1, "how_many")]
    if not words or clause.parts.sides or clause.free("as", "than", "more", "fewer", "compare"):
        return Figures()
    has_counts = tally(home) or any(it.column.is_number and is_called(it.column, "tally") for it in home.fields)
    if has_counts or not home.lists_events or any(map(clause.quantity, clause.free())):
        raise clause.refuse(words[0] - 1, words[0])
    clause.use(words[0])
    return {words[0]: Figure(Thing(home.document.name))}


def _counted(clause: Clause, word: int) -> int | None:
    """It follows "how many", and comes before the "count" of "order count". Chinese has it on either side."""
    after = clause.beside(word, 1, "glue", "classifier", "distinct", "sum", "rows", modifiers=True)
    is_after = (clause.subject(after) or clause.quantity(after)) and not clause.plays(word, "suffix")
    is_after = is_after or (clause.plays(word, "asking") and not clause.is_chinese(word))
    return after if is_after else clause.beside(word, -1, *SLIGHT, "sum", "verb", "yielding", "now")


def _follows_a_verb(clause: Clause, n: int) -> bool:
    return clause.plays(n - 1, "verb") or (n > 0 and clause.units[n - 1].text == "了")


def _named_by_classifier(clause: Clause, word: int) -> Quantity | None:
    """幾場 asks for the sum of a column called 場次 or 場數, and not for a number of rows."""
    home = clause.parts.home
    if not clause.is_chinese(word) or clause.plays(word, "rows") or any(map(clause.quantity, clause.free())):
        return None
    measure = clause.units[word + clause.plays(word + 1, "classifier")].text[-1]
    if "classifier" not in lexicon().roles.get(key(measure), ()):
        return None
    # How many there are is not the sum of how many there were each year.
    parts, is_done = clause.parts, _follows_a_verb(clause, word)
    is_over_time = home.time and home.time.column.is_number and not (parts.periods or parts.by or is_done)
    return None if is_over_time else counted_by(home, measure)


def _only_shares_a_word(clause: Clause, at: int) -> bool:
    """Whether what is counted is not what the figure adds up: "how many hotels" asks for no hotel rooms.

    Nor does "how many desks" ask for a column called Nearest Desk, which names one and counts none.
    """
    unit, quantity = clause.units[at], clause.quantity(at)
    if not quantity or clause.is_chinese(at):
        return False
    said, name = key(unit.text), key(quantity.name.replace("_", " "))
    ends_in_a_noun = unit.cost >= 1 + 2 * MODIFIER or quantity.name.lower().endswith("s")
    names_one = unit.text.endswith("s") and not quantity.name.lower().endswith("s") and unit.cost >= 1 + MODIFIER
    is_tally = lexicon().hinted("tally", quantity.name) or not term(said).kinds.isdisjoint(("generic", "unit"))
    is_ending = names_one and not is_tally and name[-len(said) :] == said
    return len(said) < len(name) and (is_ending or (ends_in_a_noun and name[: len(said)] == said))


def _is_no_tally(clause: Clause, word: int, quantity: Quantity) -> bool:
    """Whether "how many" can't be asking for its sum, as it does for units or hours."""
    is_typical = quantity.usual != "sum" and not (quantity.unit or clause.is_chinese(word) or clause.free("avg"))
    return is_typical or is_money(quantity)


def _read_what_is_had(clause: Clause) -> None:
    """In "orders with a discount", the figure is a condition."""
    for n in clause.free() if not clause.parts.rank else ():
        quantity = clause.quantity(n)
        if quantity and isinstance(quantity.row, Field) and clause.plays(clause.beside(n, -1, "article"), "with"):
            column = quantity.row.column
            if column.blanks or float(column.low or 1) <= 0:
                clause.restrict(n, [Bound(Figure(quantity), ">", 0)])


def _quantities(clause: Clause) -> Figures:
    """Each with the word that says how to aggregate it. One word serves for all that have none of their own."""
    quantities = {n: it for n in clause.free() if (it := clause.quantity(n))}
    words = {n: role for role in reversed(AGGREGATES) for n in clause.free(role) if not clause.sense(n)}
    own = {
        n: words[at]
        for n in quantities
        if (at := clause.beside(n, -1, "glue", modifiers=True)) in words and at is not None
    }
    functions = set(words.values())
    if len(functions) > 1 and len(quantities) < 2 and any(clause.plays(n, "everything") for n in words):
        functions.discard("sum")  # "the overall average"
    if len(functions) > 1 and len(own) < len(words):
        raise clause.refuse(*words)
    for n in (n for n, role in words.items() if role == "sum" and n and not clause.is_chinese(n)):
        if (
            not clause.units[n - 1].concepts.isdisjoint(DOCUMENTS)
            and clause.parts.home.document.numbers("worth")
            and _is_a_name(clause, n)
        ):
            raise clause.refuse(n)  # an "invoice total" is a column, and no number of invoices
    shared = functions.pop() if len(functions) == 1 else ""
    clause.parts.function = "" if quantities else shared
    figures = {n: _figure(clause, n, it, own.get(n, shared)) for n, it in quantities.items()}
    clause.use(*quantities, *words)
    return figures


def _is_a_name(clause: Clause, word: int) -> bool:
    return " " not in clause.units[word].text and not clause.plays(word, "everything") and not clause.free("how_many")


def _figure(clause: Clause, n: int, quantity: Quantity, function: str) -> Figure:
    """The average sale is that of a whole order, and not of one of its lines."""
    home, concepts = clause.parts.home, clause.units[n].concepts
    if "order_value" in concepts:
        return Figure(quantity, "avg", home.whole)
    is_divided = (
        clause.parts.per or clause.free("per") or any(home.is_party(clause.subject(it)) for it in clause.subjects())
    )
    is_of_orders = concepts & _OF_ORDERS and quantity.table == home.name and quantity.usual == "sum"
    return Figure(quantity, function, home.whole if function == "avg" and is_of_orders and not is_divided else None)
