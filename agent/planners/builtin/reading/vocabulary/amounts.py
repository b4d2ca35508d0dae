"""Figures that people ask for and no column is named for: revenue, profit, the days between two dates."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from agent.catalog.profiles.naming import called
from agent.language.lexicon import lexicon
from agent.language.thesaurus import is_about, terms_of
from agent.language.tokens import key
from agent.planners.builtin.reading.vocabulary.names import Name, implied
from agent.planners.builtin.reading.vocabulary.opposites import opposites_in
from agent.planners.builtin.reading.vocabulary.senses import Quantity, having
from agent.planners.builtin.reading.vocabulary.sheet import DOCUMENTS, PARTIES, PLANS, Sheet, mentions_concept, unit_of
from agent.query.currencies import currency_of, is_converted
from agent.query.plan import Aggregate, Arithmetic, Constant, Field, Value, fields_in
from connectors.tables.stored.derived import wide_form
from connectors.text import mentions

MONEY = (
    "revenue",
    "spend",
    "cost",
    "worth",
    "fee",
    "price",
    "salary",
    "rent",
    "donation",
    "premium",
    "freight",
    "monthly_pay",
    "yearly_pay",
)
SUMS = ("donation", "payment", "refund", "grant", "bonus", "commission", "fee")  # each is a thing and an amount
_SALES = ("revenue", "order", "invoice", "sale", "booking", "enrolment", "subscription")
_DAYS_A_YEAR = 365.25


def quantity_of(field: Field, sheet: Sheet) -> Quantity:
    column, role = field.column, sheet.role(field)
    is_typical = mentions_concept(column, "score", "satisfaction", "age", "tenure", "level")
    is_price = (
        mentions_concept(column, "price")
        and not mentions_concept(column, "purchase")
        and (role == "rate" or not sheet.time or bool(_count(sheet)))
    )
    is_level = role == "level" and not sheet.profile.has_readings
    name = called(column)[0]
    if column.percent or is_level:
        return Quantity(sheet.name, name, field, "single")
    is_share = role == "rate" and not (is_typical or is_price)
    actuals = tuple(rows for kind, rows in sheet.scenarios.items() if kind == "actual")  # never added to a budget
    return Quantity(
        sheet.name, name, field, "single" if is_share else "avg" if is_typical or is_price else "sum", where=actuals
    )


def worths(sheet: Sheet) -> list[Quantity]:
    """What a row is worth, with the likeliest first. There are several only if nothing sets one apart."""
    amounts = [it for it in sheet.fields if sheet.role(it) in ("amount", "level")]
    ranked = [(rank, it) for it in amounts if (rank := _plainness(it, sheet))]
    if ranked:
        best = min(rank for rank, _ in ranked)
        return [quantity_of(_in_one_currency(it, sheet), sheet) for rank, it in ranked if rank == best]
    if product := _priced(sheet):
        return [Quantity(sheet.name, "", product, unit="worth", alias="amount")]
    money = [it for it in amounts if it.column.currency or mentions_concept(it.column, *MONEY)]
    money = [it for it in money if it in sheet.about(*MONEY) or not mentions_concept(it.column, *MONEY)]
    if sheet.is_about("order", "invoice", "sale"):  # a charge on the side is not what an order is worth
        money = [it for it in money if not mentions_concept(it.column, "freight", "cost", "discount", "tax")]
    return [quantity_of(it, sheet) for it in money if len(money) == 1]


def cost_of_worth(sheet: Sheet) -> float:
    """An order's own total is a plainer place to look than its lines, and an order than its invoice."""
    has_total = sheet.document is not sheet and bool(worths(sheet.document))
    return 0.4 * has_total + 0.4 * sheet.is_about("invoice", "payment", "deal")


def units(sheet: Sheet) -> Quantity | None:
    """How many of a product a row is for."""
    return quantity_of(found, sheet) if (found := _count(sheet)) else None


def tally(sheet: Sheet) -> Quantity | None:
    """A count that the table is named for, such as its visitors. Then a number of rows says nothing."""
    counts = (it for it in sheet.fields if sheet.role(it) == "amount" and it.column.type == "BIGINT")
    named = (it for it in counts if any(mentions(title, called(it.column)[0]) for title in sheet.titles))
    return next(
        (it for it in (quantity_of(each, sheet) for each in named) if it.usual == "sum" and not is_money(it)), None
    )


def counted_by(sheet: Sheet, classifier: str) -> Quantity | None:
    """The one column that is named for the number of what a Chinese measure word counts, such as 家數."""
    names = tuple(classifier + it for it in "數次")
    found = [it for it in sheet.fields if sheet.role(it) == "amount" and called(it.column)[0].endswith(names)]
    return quantity_of(found[0], sheet) if len(found) == 1 else None


def is_money(quantity: Quantity) -> bool:
    has_currency = any(it.column.currency for it in fields_in(quantity.row))
    is_count = is_about(quantity.name, "quantity", "hour", "day", "point", "stock", "night", "headcount")
    return has_currency or quantity.unit == "worth" or (is_about(quantity.name, *MONEY) and not is_count)


def is_spending(sheet: Sheet) -> bool:
    is_named = sheet.is_about("spend", "opex", "purchase") or sheet.document.is_about("purchase")
    is_dated = bool(sheet.time) and not sheet.is_register and not sheet.is_about(*PLANS)
    return is_named or (is_dated and bool(sheet.document.about("supplier")) and not sheet.document.about(*PARTIES))


def is_selling(sheet: Sheet) -> bool:
    if is_spending(sheet) or sheet.is_register or sheet.is_about(*PLANS, "refund", "return", "salary", "claim"):
        return False
    return sheet.is_about(*_SALES) or sheet.document.is_about(*_SALES) or bool(sheet.time and sheet.about(*PARTIES))


def implied_amounts(sheet: Sheet, today: date) -> Iterator[Name]:
    cost = 0.3 + cost_of_worth(sheet)
    for it in worths(sheet):
        yield from implied(it, "worth", cost=cost - 0.2)
        if is_selling(sheet) or is_about(it.name, "revenue"):
            sales = replace(it, alias=it.alias and "revenue")
            yield from implied(sales, "revenue", "sell", cost=cost)
            yield from implied(it, "order_value", cost=cost)
            yield from _profits(sheet, it)
        if is_spending(sheet):
            yield from implied(it, "spend", cost=cost)
            yield from implied(it, "purchase", cost=cost + 0.7)
        yield from _what_is_owed(sheet, it)
        yield from _scenarios(sheet, it)
    for field in sheet.numbers("actual") or sheet.numbers("spend"):
        yield from implied(quantity_of(field, sheet), "actual", cost=0.1)
    if (sided := opposites_in(sheet)) and "revenue" in sided.sides:  # the word also picks the rows
        for it in [quantity_of(each, sheet) for each in sheet.numbers("actual")] or worths(sheet):
            yield from implied(it, "revenue", "spend")
    people = [it for it in sheet.numbers("headcount", "attendance", "visitor") if sheet.role(it) == "amount"]
    for field in people if len(people) == 1 else ():
        yield from implied(quantity_of(field, sheet), "headcount", cost=0.6)
    if sheet.is_staff:
        count = Quantity(sheet.name, "", whole=Aggregate("count", sheet.name, counts_things=True), alias="headcount")
        yield from implied(count, "headcount", cost=0)
    for points in (
        sheet.numbers("point")[:1] if sheet.is_tracker and "done" in sheet.field("category").column.values else ()
    ):
        done = having(sheet.field("category"), "done")
        yield from implied(replace(quantity_of(points, sheet), where=(done,)), "velocity")
    yield from _in_and_out(sheet)
    yield from _stock_values(sheet)
    yield from _lengths_of_time(sheet, today)


def days_between(first: Field, last: Field, table: str) -> Quantity:
    return Quantity(table, "", Arithmetic("-", last, first), "avg", unit="day")


def _plainness(field: Field, sheet: Sheet) -> int:
    """How plainly it is the amount of the row itself: 1 is best, and 0 means that it isn't."""
    for terms in map(terms_of, called(field.column)):
        own = [it for it in terms if not it.means("line", *DOCUMENTS) and it not in sheet.terms] or list(terms)
        telling = [it for it in own if "generic" not in it.kinds and not it.means("worth")]
        is_whole = bool(sheet.profile.owner(field.column.name))
        if telling and all(it.means("revenue", "spend") and not it.means("cost") for it in telling):
            return 1
        if any(it.means("worth") for it in terms) and (not telling or [it.text for it in telling] == ["gross"]):
            is_net = any(it.text in ("net", "subtotal", "未税", "小计") for it in terms)
            return 2 if is_net and not is_whole else 3 + bool(telling) + 2 * is_whole
        if any(it.means("price") for it in terms) and any(it.means("worth") for it in terms):
            return 3
    return 0


def _in_one_currency(amount: Field, sheet: Sheet) -> Field:
    """Where the rows are in several currencies, the column that gives the amount converted, if there is just one."""
    converted = [it for it in sheet.numbers("worth") if is_converted(it.column) and sheet.role(it) == "amount"]
    return converted[0] if len(converted) == 1 and currency_of(amount.column, sheet.table) else amount


def _count(sheet: Sheet) -> Field | None:
    found = [it for it in sheet.numbers("quantity") if sheet.role(it) == "amount" and not sheet.is_register]
    found = [it for it in found if not mentions_concept(it.column, "stock", "price", "cost", "defect")]
    return min(found, key=lambda it: len(terms_of(called(it.column)[0])), default=None)


def _nearest(sheet: Sheet, concept: str) -> Field | None:
    """Its own column for a concept, or else that of a thing which its rows point to."""
    for place in (sheet, *(it for it in sheet.parents.values() if it is not sheet.document)):
        if found := place.numbers(concept):
            return min(found, key=lambda it: len(terms_of(called(it.column)[0])))
    return None


def _priced(sheet: Sheet) -> Value | None:
    """Price times quantity, less any discount."""
    count, price = _count(sheet), _nearest(sheet, "cost" if is_spending(sheet) else "price") or _nearest(sheet, "price")
    rates = [
        it for it in sheet.fields if called(it.column)[0].lower() in ("rate", "unit rate") and not it.column.percent
    ]
    price = price or next(iter(sheet.numbers("hourly_rate") or rates), None)
    if not (price and (count := _what_it_is_per(price, sheet) or count)) or _is_for_the_whole_row(price, sheet):
        return None
    value: Value = Arithmetic("*", price, count)
    for off in sheet.numbers("discount")[:1]:
        if off.column.blanks:  # arithmetic would drop those rows
            return value
        if float(off.column.high or 0) <= 1:
            is_factor = float(off.column.low or 0) >= 0.5  # 0.9 for a tenth off, as Chinese has it
            return Arithmetic("*", value, off if is_factor else Arithmetic("-", Constant(1), off))
        if sheet.role(off) == "rate":
            return Arithmetic("*", value, Arithmetic("-", Constant(1), Arithmetic("/", off, Constant(100))))
        return Arithmetic("-", value, off) if mentions_concept(off.column, "worth") or off.column.currency else value
    return value


def _is_for_the_whole_row(price: Field, sheet: Sheet) -> bool:
    """As a plain Price is, beside a price for each square metre."""
    others = (it for it in sheet.numbers("price") if " per " in called(it.column)[0].lower())
    return price.table == sheet.name and sheet.role(price) == "amount" and any(it != price for it in others)


def may_be_money(quantity: Quantity, sheet: Sheet) -> bool:
    """A bare Total, or the figures under a row of months, may as well be days or visitors."""
    is_bare = wide_form(sheet.table) or "sum" in lexicon().roles.get(key(quantity.name), ())
    has_currency = any(it.column.currency for it in fields_in(quantity.row))
    is_titled = sheet.is_about(*MONEY, *SUMS, *DOCUMENTS, *PLANS, "actual", "opex", "claim")
    return not is_bare or has_currency or is_titled or is_selling(sheet) or is_spending(sheet)


def _what_it_is_per(price: Field, sheet: Sheet) -> Field | None:
    """The weight, for a price per kilo."""
    words = [
        *terms_of(unit_of(price).partition("/")[2]),
        *terms_of(called(price.column)[0].lower().partition(" per ")[2]),
    ]
    words += terms_of("hour") if mentions_concept(price.column, "hourly_rate") else ()
    for field in (it for it in sheet.fields if sheet.role(it) == "amount" and it != price):
        own = [*terms_of(unit_of(field)), *terms_of(called(field.column)[0])]
        if any(it.distance(each) is not None for it in words for each in own):
            return field
    return None


def _profits(sheet: Sheet, sales: Quantity) -> Iterator[Name]:
    cost, count = _nearest(sheet, "cost"), _count(sheet)
    if not (cost and sales.row) or mentions_concept(cost.column, "freight", "labour", "part", "material"):
        return
    is_each = cost.table != sheet.name or sheet.role(cost) == "rate"
    if is_each != bool(count) and (is_each or not mentions_concept(cost.column, "worth")):
        return  # whether it is the cost of one or of the whole row can't be told
    profit = Arithmetic("-", sales.row, Arithmetic("*", cost, count) if is_each and count else cost)
    yield from implied(Quantity(sheet.name, "", profit, unit="worth", alias="profit"), "profit", cost=0.6)
    margin = Arithmetic("/", Aggregate("sum", sheet.name, profit), Aggregate("sum", sheet.name, sales.row))
    yield from implied(Quantity(sheet.name, "", whole=margin, alias="margin"), "margin", cost=0.2)


def _what_is_owed(sheet: Sheet, billed: Quantity) -> Iterator[Name]:
    for paid in sheet.numbers("paid")[:1] if not sheet.numbers("balance") else ():
        if billed.row and billed.row != paid:
            owed = Arithmetic("-", Aggregate("sum", sheet.name, billed.row), Aggregate("sum", sheet.name, paid))
            yield from implied(Quantity(sheet.name, "", whole=owed, unit="worth", alias="balance"), "balance")


def _scenarios(sheet: Sheet, amount: Quantity) -> Iterator[Name]:
    for kind, rows in sheet.scenarios.items():
        sense = replace(amount, name=kind, where=(rows,))
        context = tuple(it for it in sheet.terms if it.means("spend", "revenue"))  # "the expense budget"
        yield from (replace(it, context=context, is_inferred=False) for it in implied(sense, kind, cost=-0.8))


def _in_and_out(sheet: Sheet) -> Iterator[Name]:
    """A cash book has a column for each way that money goes, and a verb tells which is meant."""
    sides = [[it for it in worths(sheet) if is_about(it.name, concept)] for concept in ("revenue", "spend")]
    if all(len(it) == 1 for it in sides) and sides[0] != sides[1]:
        for (side,), cue in zip(sides, ("money_in", "money_out"), strict=True):
            names = (Name.exactly(side, terms_of(it)).literally() for it in lexicon().phrases[cue])
            yield from (replace(it, is_inferred=True) for it in names)


def _stock_values(sheet: Sheet) -> Iterator[Name]:
    price = _nearest(sheet, "cost") or _nearest(sheet, "price")
    for stock in sheet.numbers("stock")[:1] if price else ():
        if price and not mentions_concept(stock.column, "worth"):
            value = Quantity(sheet.name, "", Arithmetic("*", stock, price), unit="worth", alias="stock_value")
            yield from implied(value, "stock_value")


def _lengths_of_time(sheet: Sheet, today: date) -> Iterator[Name]:
    for concept, kind in (("age", "birth"), ("tenure", "hire")):
        for since in sheet.dates(kind)[:1] if sheet.is_register else ():
            years = Arithmetic("/", Arithmetic("-", Constant(today), since), Constant(_DAYS_A_YEAR))
            sense = Quantity(sheet.name, "", years, "avg", unit="age", alias=concept)
            yield from implied(sense, concept, cost=0.6 if sheet.is_staff else 1.1)
    starts = [] if sheet.is_tracker else sheet.dates("check_in") or sheet.dates("start")
    first = next(iter(starts), sheet.time)
    ends = sheet.dates("check_out") or sheet.dates("deliver") or sheet.dates("done") or sheet.dates("ship", "expire")
    for last in (it for it in ends if it != first and it not in sheet.dates("due")):
        if first and first.column.is_date:
            yield from implied(days_between(first, last, sheet.name), "duration", "night", "day", cost=0.8)
