"""Reads thresholds, and comparisons with a budget or a target."""

from agent.language.figures import Figure as Amount
from agent.language.lexicon import lexicon
from agent.language.thesaurus import is_about
from agent.language.tokens import key
from agent.planners.builtin.clause import AGGREGATES
from agent.planners.builtin.reading.grammar.clause import SLIGHT, Clause
from agent.planners.builtin.reading.parts import Bound, Figure, Gap, Operator
from agent.planners.builtin.reading.vocabulary.amounts import quantity_of
from agent.planners.builtin.reading.vocabulary.columns import MAX_CODES
from agent.planners.builtin.reading.vocabulary.plans import is_plan
from agent.planners.builtin.reading.vocabulary.senses import Holds, Property, Quantity, Thing, having
from agent.query.plan import Field

_LEADING: dict[str, Operator] = {"above": ">", "at_least": ">=", "below": "<", "at_most": "<=", "equal": "in"}
_LEADING |= {"before": "<", "after": ">"}
_UNITS = ("currency", "classifier")
_TRAILING: dict[str, Operator] = {"or_more": ">=", "or_less": "<="}
_GAPS: dict[str, Gap] = {"overspend": "over", "underspend": "under", "attainment": "used", "variance": "any"}
_GAPS |= {"above": "over", "meets": "over", "below": "under", "within": "under", "misses": "under"}


def read_gap(clause: Clause) -> None:
    """Whether the clause sets what happened against what was planned."""
    catalog = clause.parts.home.catalog
    plans = [n for n in clause.free() if (it := clause.quantity(n)) and is_plan(it, catalog)]
    if len(plans) != 1:
        return
    (n,) = plans
    before = clause.beside(n, -1, "filler", "classifier", "pronoun", "article", modifiers=True)
    words = [it for it in (n, before) if clause.is_free(it, *_GAPS)]
    words += [it for it in clause.free("attainment", "variance", "overspend", "underspend") if it != n]
    gaps = [gap for at in words for role, gap in _GAPS.items() if clause.plays(at, role)]
    others = [it for it in clause.free() if it != n and clause.quantity(it)]
    if clause.free("share", "rate") and (others or clause.free("yielding", "meets")):
        gaps, words = ["used"], [*words, *clause.free("share", "rate", "meets", "as")]
    is_compared = clause.free("compare", "difference") and len(clause.parts.periods) < 2 and not clause.parts.compare
    is_against = is_compared and (others or clause.plays(before, "compare") or clause.plays(n + 1, "difference"))
    if gaps or is_against or clause.free("remaining"):
        clause.parts.gap = gaps[0] if gaps else "any"
        clause.use(*(it for it in words if it != n), *clause.free("compare", "difference", "remaining", "than"))
        clause.use(*clause.free("yielding"))


def read_bounds(clause: Clause) -> None:
    for n in clause.free():
        amount = clause.units[n].amount if n not in clause.used else None
        if amount and not (_read_range(clause, n, amount) or _read_threshold(clause, n, amount)):
            _read_code(clause, n, amount)
    for n in clause.free(*_LEADING):  # "stock below the reorder level"
        after = clause.beside(n, 1, *SLIGHT, "pronoun")
        before = clause.beside(n, -1, *SLIGHT, "verb", "now")
        if after is None or not (limit := clause.quantity(after)):
            continue
        left, stocks = clause.quantity(before), clause.parts.home.numbers("stock")
        if left == limit:
            raise clause.refuse(n)
        if left:
            clause.restrict(n, [Bound(Figure(left), _operator(clause, n, _LEADING), limit)], before, after)
        elif stocks and is_about(limit.name, "reorder"):
            stock = quantity_of(stocks[0], clause.parts.home)
            clause.restrict(n, [Bound(Figure(stock), _operator(clause, n, _LEADING), limit)], after)


def _read_range(clause: Clause, n: int, lower: Amount) -> bool:
    """As in "between 10 and 20". Two years are periods."""
    link = clause.beside(n, 1, *_UNITS)
    second = clause.beside(link, 1, "currency") if clause.plays(link, "and", "range") else None
    if second is None or not (upper := clause.units[second].amount) or upper.value <= lower.value:
        return False
    around = (clause.beside(n, -1, "currency"), clause.beside(second, 1, *_UNITS))
    ends = [it for it in around if it is not None and clause.is_free(it, "between")]
    are_years = all(
        clause.units[it].text.isdecimal() and 1900 < int(clause.units[it].text) < 2100 for it in (n, second)
    )
    if are_years or not (ends or clause.plays(link, "range")):
        return False
    figure, words = _figure(clause, min([n, *ends]), max([second, *ends]))
    money = [it for it in range(n - 1, second + 2) if clause.plays(it, "currency")]
    clause.restrict(n, [Bound(figure, ">=", lower), Bound(figure, "<=", upper)], link, second, *ends, *words, *money)
    return True


def _read_threshold(clause: Clause, n: int, amount: Amount) -> bool:
    """As in "over 10", and "10 years or more"."""
    before, after = clause.beside(n, -1, "currency"), clause.beside(n, 1, *_UNITS)
    beyond = clause.beside(after, 1) if clause.quantity(after) or clause.subject(after) else after
    word, operators = (before, _LEADING) if clause.is_free(before, *_LEADING) else (beyond, _TRAILING)
    if word is None or not clause.is_free(word, *operators):
        return False
    negations = [word - 1] if clause.is_free(word - 1, "not") else []
    figure, words = _figure(clause, min([n, word, *negations]), n)
    if not figure and clause.plays(word, "before", "after"):
        raise clause.refuse(word, n)
    money = [it for it in (n - 1, n + 1) if clause.is_free(it, "currency")]
    bound = Bound(figure, _operator(clause, word, operators), amount, bool(negations))
    clause.restrict(n, [bound], word, *negations, *words, *money)
    return True


def _read_code(clause: Clause, n: int, amount: Amount) -> None:
    """A bare number beside a column's name is one of its values: "store 12", "a rating of 5", "5 star"."""
    if (each := clause.quantity(n + 1)) and _says_what_kind(clause, n, each):
        clause.restrict(n, [Bound(Figure(each), "in", amount)], n + 1)
        return
    before = clause.beside(n, -1, "copula", "of")
    for at in (before, n + 1):
        subject = clause.subject(at)
        if isinstance(subject, Thing) and at == before and not subject.metric:
            own = clause.parts.home.at(subject.table).key
            subject = Property(own[0]) if len(own) == 1 else None
        if isinstance(subject, Property) and at == before and amount.scale == 1:
            column, text = subject.field.column, clause.units[n].text
            numbered = [it for it in column.values if key(it)[-1:] == (text,)]  # "sprint 7" for "Web Sprint 7"
            value = int(amount.value) if column.is_number else numbered[0] if len(numbered) == 1 else text
            clause.restrict(n, [Holds(subject.table, having(subject.field, value))], at)
            return
        if (quantity := clause.quantity(at)) and (at == before or quantity.usual == "avg" or not amount.value):
            clause.restrict(n, [Bound(Figure(quantity), "in", amount)], at)
            return


def _says_what_kind(clause: Clause, n: int, quantity: Quantity) -> bool:
    """As "a 4 door" and "with 4 doors" do, where a column holds only a few small numbers of doors."""
    if not isinstance(quantity.row, Field) or clause.is_chinese(n + 1):
        return False
    column = quantity.row.column
    is_said_so = not clause.units[n + 1].text.endswith("s") or clause.plays(n - 1, "with")
    return is_said_so and column.distinct <= MAX_CODES and float(column.high or 0) <= MAX_CODES


def _figure(clause: Clause, first: int, last: int) -> tuple[Figure | None, list[int | None]]:
    """What a threshold between those places is on, and the units that say so."""
    following, after = (
        clause.beside(last, 1, *_UNITS, "distinct"),
        clause.beside(last, 1, *_UNITS, "distinct", "of", "in"),
    )
    before = clause.beside(first, -1, *SLIGHT, "verb", "yielding", "now", modifiers=True)
    if counted := clause.subject(following):  # "more than 10 orders"
        return Figure(counted), [following, last + 1 if clause.plays(last + 1, "distinct") else None]
    if before and clause.plays(before, "how_many") and (counted := clause.subject(before - 1)):
        return Figure(counted), [before, before - 1]
    if _asks_for_their_total(clause, after):
        after = None
    for at in (before, after) if clause.quantity(before) and after != following else (after, before):
        if quantity := clause.quantity(at):
            word = clause.beside(at, -1, "glue")
            function = next((it for it in AGGREGATES if clause.is_free(word, it)), "")
            again = before if clause.quantity(before) == quantity else None  # "weight over 5 kg"
            return Figure(quantity, function), [at, again, word if function else None]
    if clause.plays(last + 1, "occasion"):  # "more than 3 times"
        return Figure(Thing(clause.parts.home.document.name)), [last + 1]
    return None, []


def _asks_for_their_total(clause: Clause, word: int | None) -> bool:
    """As the last word of "payments over 100 total" does, where nothing else is asked."""
    is_total = word is not None and lexicon().is_one_of("sum", clause.units[word].text)
    return is_total and not clause.free("which", "who", "list", "how_many", "with", "yielding")


def _operator(clause: Clause, n: int, operators: dict[str, Operator]) -> Operator:
    return next(it for role, it in operators.items() if clause.plays(n, role))
