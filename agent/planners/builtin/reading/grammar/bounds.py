"""Reads thresholds, and comparisons with a budget or a target."""

from agent.language.figures import Figure as Amount
from agent.language.thesaurus import is_about
from agent.language.tokens import key
from agent.planners.builtin.clause import AGGREGATES
from agent.planners.builtin.reading.grammar.clause import SLIGHT, Clause
from agent.planners.builtin.reading.parts import Bound, Figure, Gap, Operator, Restriction
from agent.planners.builtin.reading.vocabulary.amounts import quantity_of
from agent.planners.builtin.reading.vocabulary.plans import is_plan
from agent.planners.builtin.reading.vocabulary.senses import Holds, Property, Thing, having

_LEADING: dict[str, Operator] = {"above": ">", "at_least": ">=", "below": "<", "at_most": "<=", "equal": "in"}
_LEADING |= {"before": "<", "after": ">"}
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
    before = clause.beside(n, -1, *(it for it in SLIGHT if it != "glue"), "pronoun", "article", modifiers=True)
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
        if n not in clause.used and (amount := clause.units[n].amount):
            _read_amount(clause, n, amount)
    for n in clause.free(*_LEADING):  # "stock below the reorder level"
        after = clause.beside(n, 1, *SLIGHT, "pronoun")
        before = clause.beside(n, -1, *SLIGHT, "verb", "now")
        if after is None or not (limit := clause.quantity(after)):
            continue
        left, stocks = clause.quantity(before), clause.parts.home.numbers("stock")
        if left:
            clause.restrict(n, [Bound(Figure(left), _operator(clause, n, _LEADING), limit)], before, after)
        elif stocks and is_about(limit.name, "reorder"):
            stock = quantity_of(stocks[0], clause.parts.home)
            clause.restrict(n, [Bound(Figure(stock), _operator(clause, n, _LEADING), limit)], after)


def _read_amount(clause: Clause, n: int, amount: Amount) -> None:
    before = clause.beside(n, -1, "currency")
    after = clause.beside(n, 1, "currency", "classifier")
    money = [it for it in (n - 1, n + 1) if clause.is_free(it, "currency")]
    # "Between 10 and 20"
    second = clause.beside(after, 1, "currency") if clause.plays(after, "and", "range") else None
    if second is not None and (upper := clause.units[second].amount) and upper.value > amount.value:
        ends = [
            it for it in (before, clause.beside(second, 1, "currency", "classifier")) if clause.is_free(it, "between")
        ]
        are_years = all(
            clause.units[it].text.isdecimal() and 1900 < int(clause.units[it].text) < 2100 for it in (n, second)
        )
        if (ends or clause.plays(after, "range")) and not are_years:
            figure, at = _figure(clause, min([n, *ends]), max([second, *ends]))
            bounds: list[Restriction] = [Bound(figure, ">=", amount), Bound(figure, "<=", upper)]
            units = [it for it in range(n, second + 2) if clause.plays(it, "currency")]
            clause.restrict(n, bounds, after, second, *ends, *at, *money, *units)
            return
    # "10 years or more"
    beyond = clause.beside(after, 1) if clause.quantity(after) or clause.subject(after) else after
    if clause.is_free(before, *_LEADING) and before is not None:
        word, operator = before, _operator(clause, before, _LEADING)
    elif clause.is_free(beyond, *_TRAILING) and beyond is not None:
        word, operator = beyond, _operator(clause, beyond, _TRAILING)
    else:
        _read_code(clause, n, amount)
        return
    negation = word - 1 if clause.is_free(word - 1, "not") else None
    figure, at = _figure(clause, min(n, word, n if negation is None else negation), n)
    if not figure and clause.plays(word, "before", "after"):
        raise clause.refuse(word, n)
    clause.restrict(n, [Bound(figure, operator, amount, negation is not None)], word, negation, *at, *money)


def _read_code(clause: Clause, n: int, amount: Amount) -> None:
    """A bare number beside a column's name is one of its values: "store 12", "a rating of 5", "5 star"."""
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


def _figure(clause: Clause, first: int, last: int) -> tuple[Figure | None, list[int]]:
    """What a threshold between those places is on, and the units that say so."""
    after = clause.beside(last, 1, "currency", "classifier", "distinct", "of", "in")
    is_next = after == clause.beside(last, 1, "currency", "classifier", "distinct")
    before = clause.beside(first, -1, *SLIGHT, "verb", "yielding", "now", modifiers=True)
    if after is not None and is_next and (counted := clause.subject(after)):
        return Figure(counted), [after, *(it for it in range(last, after) if clause.plays(it, "distinct"))]
    if clause.plays(before, "how_many") and before and (counted := clause.subject(before - 1)):
        return Figure(counted), [before, before - 1]
    for at in (before, after) if clause.quantity(before) and not is_next else (after, before):
        if at is not None and (quantity := clause.quantity(at)):
            word = clause.beside(at, -1, "glue")
            function = next((it for it in AGGREGATES if clause.is_free(word, it)), "")
            is_twice = at == after and clause.quantity(before) == quantity
            return Figure(quantity, function), [
                at,
                *([word] if function and word is not None else []),
                *([before] if is_twice and before is not None else []),
            ]
    if clause.plays(last + 1, "occasion"):  # "more than 3 times"
        return Figure(Thing(clause.parts.home.document.name)), [last + 1]
    return None, []


def _operator(clause: Clause, n: int, operators: dict[str, Operator]) -> Operator:
    return next(it for role, it in operators.items() if clause.plays(n, role))
