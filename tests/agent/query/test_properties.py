"""Every query equals a calculation in plain Python, which shares no code with it."""

import operator
import statistics
from calendar import monthrange
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.agent.query.desks import desk
from tests.agent.query.worlds import AREAS, FIRST, KINDS, LAST, world

SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": lambda a, b: a / b if b else None}
AGGREGATES = {"sum": sum, "avg": statistics.mean, "median": statistics.median, "min": min, "max": max}
GRAINS = {
    "day": str,
    "week": lambda it: str(it - timedelta(it.weekday())),
    "month": lambda it: f"{it:%Y-%m}",
    "quarter": lambda it: f"{it.year}-Q{(it.month + 2) // 3}",
    "year": lambda it: str(it.year),
    "weekday": lambda it: f"{it:%A}",
}


@pytest.fixture(scope="module")
def worlds(tmp_path_factory):
    made = [world(seed) for seed in range(4)]
    with ExitStack() as stack:
        for it in made:
            it.desk = stack.enter_context(desk(tmp_path_factory.mktemp("world"), it.files, **it.settings))
        yield made


@dataclass
class Said:
    """A piece of a query, and what it comes to."""

    text: str
    of: object = field(repr=False)


def both(function, a, b):
    return None if a is None or b is None else function(a, b)


def column(name):
    return Said(name, lambda row: row[name])


def combined(a, sign, b):
    return Said(f"({a.text} {sign} {b.text})", lambda it: both(ARITHMETIC[sign], a.of(it), b.of(it)))


def compared(a, sign, b):
    return Said(f"{a.text} {sign} {b.text}", lambda it: bool(both(SIGNS[sign], a.of(it), b.of(it))))


def constant(value):
    return Said(f"'{value}'" if isinstance(value, date) else str(value), lambda _: value)


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


def among(name, values, negated):
    text = f"{name} {'not in' if negated else 'in'} ({', '.join(quoted(it.upper()) for it in values)})"
    return Said(text, lambda row: (row[name] in values) != negated)


def aggregate(function, values, test):
    def of(rows):
        found = [it for row in rows if (not test or test.of(row)) and (it := values.of(row)) is not None]
        if function.startswith("count"):
            return len(set(found) if function == "count_distinct" else found)
        return AGGREGATES[function](found) if found else None

    return Said(f"{function}({values.text})" + (f" filter (where {test.text})" if test else ""), of)


def pick(options):
    return st.sampled_from(list(options))


def some(options, least=1, most=2):
    return st.lists(pick(options), min_size=least, max_size=most, unique=True)


SOLD = Said("sold", lambda row: row["day"])
COUNT, TAKINGS = Said("count(sales)", len), Said("takings", aggregate("sum", column("amount"), None).of)
QTY = aggregate("sum", column("qty"), None)
FIXED = [
    Said("kind like '%TEA%'", lambda row: "tea" in (row["kind"] or "").lower()),
    Said("kind like 'tea%'", lambda row: row["kind"] == "Tea"),
    Said("kind not like '%mix'", lambda row: row["kind"] != "O'Neil mix"),
    Said("kind > 'j'", lambda row: (row["kind"] or "").lower() > "j"),
    Said("city is null", lambda row: row["city"] is None),
    Said("amount is not null", lambda row: row["amount"] is not None),
    Said("qty != 2", lambda row: row["qty"] != 2),
    Said("amount between -5 and 12.5", lambda row: row["amount"] is not None and -5 <= row["amount"] <= 12.5),
    Said("weekday(sold) in ('Saturday', 'Sunday')", lambda row: bool(row["day"]) and row["day"].weekday() > 4),
    Said("year(sold) = 2025", lambda row: bool(row["day"]) and row["day"].year == 2025),
    Said("sold <= current_date - 8", lambda row: bool(row["day"])),
]
days = st.dates(FIRST, LAST) | pick([FIRST, LAST])
numbers = st.integers(-5, 9).map(constant)
own = pick(["amount", "qty"]).map(column)
amounts = (
    own
    | st.builds(combined, own, pick(ARITHMETIC), own | numbers)
    | st.builds(combined, own, pick("*/"), st.just(column("markup")))
)
tests = st.recursive(
    pick(FIXED)
    | st.builds(compared, amounts, pick(SIGNS), numbers | own)
    | st.builds(compared, numbers, pick(SIGNS), own)
    | st.builds(compared, st.just(SOLD), pick(SIGNS), days.map(constant))
    | st.builds(compared, days.map(constant), pick(SIGNS), st.just(SOLD))
    | st.builds(among, st.just("kind"), some(KINDS), st.booleans())
    | st.builds(among, st.just("area"), some(AREAS), st.booleans()),
    lambda inner: (
        inner.map(lambda a: Said(f"not ({a.text})", lambda row: not a.of(row)))
        | st.builds(lambda a, b: Said(f"({a.text} or {b.text})", lambda row: a.of(row) or b.of(row)), inner, inner)
        | st.builds(lambda a, b: Said(f"({a.text} and {b.text})", lambda row: a.of(row) and b.of(row)), inner, inner)
    ),
    max_leaves=3,
)
simple = st.builds(aggregate, pick([*AGGREGATES, "count", "count_distinct"]), amounts, st.none() | tests) | pick(
    [COUNT, TAKINGS, Said("visits", len), Said("yield", combined(TAKINGS, "/", QTY).of)]
)
measures = simple | st.builds(combined, simple, pick(ARITHMETIC), simple | numbers)
conditions = st.lists(tests, max_size=2)
periods = st.none() | st.tuples(days, days).map(sorted)
LABELS = ["kind", "city", "area"]
seeds = st.integers(0, 3)


def label(row, name):
    return row[name] if name not in GRAINS else row["day"] and GRAINS[name](row["day"])


def grouped(rows, by, where=(), period=None):
    groups = defaultdict(list, {} if by else {(): []})
    for row in rows:
        if all(it.of(row) for it in where) and (not period or (row["day"] and period[0] <= row["day"] <= period[1])):
            groups[tuple(label(row, it) for it in by)].append(row)
    return groups


def ask(it, metric=(), where=(), period=None, **more):
    texts = {"metric": [m.text for m in metric], "where": [w.text for w in where]}
    result = it.desk.query(**texts, period=period and f"{period[0]}..{period[1]}", **more)
    assert result.outcome == "ok" or (result.missing and result.missing.reason == "rows"), result.message
    return result.data


def check(data, expected, counts=False):
    """`counts`: a group with no rows may be given too, as a count of 0."""
    if data is None:
        assert all(cell is None for row in expected.values() for cell in row)
        return
    width = len(data.query.by)
    found = {tuple(row[:width]): row[width:] for row in data.rows}
    assert len(found) == len(data.rows) == data.total
    if counts:
        found = {key: row for key, row in found.items() if key in expected or row[0]}
    assert found == {key: pytest.approx(row) for key, row in expected.items()}


@settings(max_examples=90)
@given(seeds, st.lists(measures, min_size=1, max_size=3), some([*LABELS, *GRAINS], 0, 3), conditions, periods)
def test_measures_by_any_groups_under_any_conditions(worlds, seed, metric, by, where, period):
    groups = grouped(worlds[seed].sales, by, where, period)
    data = ask(worlds[seed], metric, where, period, group_by=by)
    check(data, {key: [it.of(rows) for it in metric] for key, rows in groups.items()}, counts=not groups)
    assert not data or sum(data.behind) == sum(map(len, groups.values()))


@settings(max_examples=50)
@given(seeds, pick([COUNT, TAKINGS, QTY]), some([*LABELS, "quarter"], 2), conditions, st.data())
def test_having_limit_share_and_rank(worlds, seed, measure, by, where, data):
    order, limit = data.draw(pick(["highest", "lowest"])), data.draw(st.none() | st.integers(1, 3))
    within, least = by[: data.draw(st.integers(0, 1))], data.draw(st.none() | st.integers(0, 6))
    figures = {key: measure.of(rows) for key, rows in grouped(worlds[seed].sales, by, where).items()}
    kept = {key: it for key, it in figures.items() if least is None or (it is not None and it >= least)}
    expected, sign = {}, 1 if order == "highest" else -1
    for key, figure in kept.items():
        peers = [
            other for other, it in figures.items() if other[: len(within)] == key[: len(within)] and it is not None
        ]
        rank = None if figure is None else 1 + sum(sign * kept[it] > sign * figure for it in peers if it in kept)
        if not limit or (rank and rank <= limit):
            expected[key] = [figure, both(ARITHMETIC["/"], figure, sum(figures[it] for it in peers)), rank]
    having = [] if least is None else [f"{measure.text} >= {least}"]
    more = {"order": order, "limit": limit, "within": within, "having": having, "add": ["share", "rank"]}
    found = ask(worlds[seed], [measure], where, group_by=by, **more)
    check(found, expected)
    if found and not within:
        ranks = [row[-1] or 999 for row in found.rows]
        assert ranks == sorted(ranks)


@settings(max_examples=25)
@given(seeds, pick(["kind", "city", "month", "week"]), st.tuples(days, days).map(sorted), st.integers(1, 3))
def test_the_fewest_may_be_a_group_with_no_rows(worlds, seed, by, period, limit):
    it = worlds[seed]
    dates = [{"day": period[0] + timedelta(n)} for n in range((period[1] - period[0]).days + 1)]
    counts = {(label(row, by),): 0 for row in (dates if by in GRAINS else it.sales) if label(row, by)}
    counts |= {key: len(rows) for key, rows in grouped(it.sales, [by], period=period).items()}
    most = sorted(counts.values())[:limit][-1]
    lowest = ask(it, [COUNT], period=period, group_by=by, order="lowest", limit=limit)
    check(lowest, {key: [n] for key, n in counts.items() if n <= most})
    few = ask(it, [COUNT], period=period, group_by=by, having=f"count(*) < {limit}")
    check(few, {key: [n] for key, n in counts.items() if n < limit})


@settings(max_examples=25)
@given(seeds, pick([COUNT, TAKINGS]), pick(["month", "week", "year"]), some(LABELS, 0, 1), periods)
def test_a_running_total_runs_in_time(worlds, seed, measure, grain, labels, period):
    groups = grouped(worlds[seed].sales, [grain, *labels], period=period)
    expected = {}
    for key, rows in groups.items():
        so_far = [groups[it] for it in groups if it[1:] == key[1:] and (it[0] or "z") <= (key[0] or "z")]
        expected[key] = [measure.of(rows), measure.of([row for it in so_far for row in it])]
    data = ask(worlds[seed], [measure], period=period, group_by=[grain, *labels], within=labels, add="running_total")
    check(data, expected, counts=not groups)


def month(n, length=1):
    """The nth month from the data's first."""
    last = date(2025 + (n + length - 1) // 12, (n + length - 1) % 12 + 1, 1)
    return date(2025 + n // 12, n % 12 + 1, 1), last.replace(day=monthrange(last.year, last.month)[1])


def changes(now, before):
    change = both(operator.sub, now, before)
    return [before, change, change / abs(before) if change is not None and before else None]


def figure(measure, rows):
    return 0 if not rows and measure in (COUNT, TAKINGS) else measure.of(rows)


COMPARED = pick([COUNT, TAKINGS, aggregate("avg", column("amount"), None)])


@settings(max_examples=40)
@given(seeds, COMPARED, some(LABELS, 0), st.integers(12, 16), st.integers(1, 3), pick([None, 12, 5]), conditions)
def test_a_period_against_another(worlds, seed, measure, by, start, length, back, where):
    period, earlier = month(start, length), month(start - (back or length), length)
    compare = {None: "previous", 12: "year_before", 5: f"{earlier[0]}..{earlier[1]}"}[back]
    now, before = (grouped(worlds[seed].sales, by, where, it) for it in (period, earlier))
    is_unfinished = period[1] > LAST
    part = grouped(worlds[seed].sales, by, where, (earlier[0], month(16 - (back or length))[0].replace(day=LAST.day)))
    expected = {}
    for key in {*now, *before}:
        value = figure(measure, now[key])
        expected[key] = [value, *changes(value, figure(measure, before[key]))]
        expected[key] += changes(value, figure(measure, part[key]))[::2] if is_unfinished else []
    data = ask(worlds[seed], [measure], where, period, group_by=by, compare=compare)
    if data or any(now.values()) or any(before.values()):
        check(data, expected, counts=not expected)
    assert not data or is_unfinished == any("unfinished" in it for it in data.notes)


@settings(max_examples=25)
@given(seeds, COMPARED, some(LABELS, 0, 1), st.none() | st.integers(0, 14), pick([1, 12]))
def test_each_month_against_an_earlier_one(worlds, seed, measure, labels, start, back):
    expected = {}
    for n in range(17) if start is None else range(start, start + 3):
        now, before = (grouped(worlds[seed].sales, labels, period=month(it)) for it in (n, n - back))
        for key in {key for it in (now, before) for key, rows in it.items() if rows}:
            value, earlier = figure(measure, now[key]), figure(measure, before[key]) if n >= back else None
            expected[f"{month(n)[0]:%Y-%m}", *key] = [value, *changes(value, earlier)]
    if start is None:
        for key, rows in grouped([it for it in worlds[seed].sales if not it["day"]], labels).items():
            expected[None, *key] = [measure.of(rows), None, None, None]
    period, compare = None if start is None else month(start, 3), "previous" if back == 1 else "year_before"
    data = ask(worlds[seed], [measure], period=period, group_by=["month", *labels], compare=compare)
    check(data, expected)
    assert start is not None or any("unfinished" in it for it in data.notes)


@settings(max_examples=50)
@given(seeds, some(["city", "area", "month", "shop"], 0), periods, some(AREAS, 0, 1))
def test_two_fact_tables_are_each_aggregated_first(worlds, seed, by, period, areas):
    it, goal = worlds[seed], aggregate("sum", column("goal"), None)
    where = [among("area", areas, False)] if areas else []
    sales, plans = (grouped(rows, by, where, period) for rows in (it.sales, it.plans))
    expected = {}
    for key in {*sales, *plans}:
        made, wanted = TAKINGS.of(sales[key]), goal.of(plans[key])
        expected[key] = [made, wanted, both(operator.sub, made, wanted), len(plans[key])]
    metric = [TAKINGS, goal, Said("takings - sum(goal)", None), Said("count(plans)", None)]
    check(ask(it, metric, where, period, group_by=by), expected)


@settings(max_examples=8)
@given(seeds, pick(["city", "area"]))
def test_a_lookups_own_sum_is_not_multiplied_by_its_sales(worlds, seed, by):
    it, markup = worlds[seed], aggregate("sum", column("markup"), None)
    shops, sales = grouped(it.shops, [by]), grouped(it.sales, [by])
    expected = {key: [len(sales[key]), markup.of(shops[key])] for key in {*shops, *sales}}
    check(ask(it, [COUNT, markup], group_by=by), expected)


@settings(max_examples=40)
@given(
    seeds,
    some(LABELS, 0),
    conditions,
    periods,
    st.none() | own,
    pick(["highest", "lowest"]),
    st.none() | st.integers(1, 5),
)
def test_lists_keep_the_order_of_the_file(worlds, seed, labels, where, period, sort, order, limit):
    rows = grouped(worlds[seed].sales, [], where, period)[()]
    if sort:
        sign = -1 if order == "highest" else 1
        ranked = sorted((it for it in rows if sort.of(it) is not None), key=lambda it: sign * sort.of(it))
        top = [it for it in ranked if sign * sort.of(it) <= sign * sort.of(ranked[:limit][-1])]
        rows = top if limit else ranked + [it for it in rows if sort.of(it) is None]
    names = ["ref", *labels, *([sort.text] if sort else [])]
    more = {"sort": sort.text, "order": order} if sort else {}
    data = ask(worlds[seed], (), where, period, columns=["sales.ref", *labels], limit=limit, **more)
    assert data.rows == [[row[it] for it in names] for row in (rows if sort else rows[:limit])]


def test_coded_columns_give_the_same_results(tmp_path):
    it = world(1, rows=50_000)
    with desk(tmp_path, it.files, **it.settings) as it.desk:
        assert it.desk.run.catalog.tables["sales"].column("kind").coded
        for test in (among("kind", KINDS[:3], False), among("kind", KINDS[:1], True), *FIXED[:4]):
            groups = grouped(it.sales, ["kind", "area"], [test])
            data = ask(it, [TAKINGS], [test], group_by=["kind", "area"])
            check(data, {key: [TAKINGS.of(rows)] for key, rows in groups.items()})
        now, before = (grouped(it.sales, ["kind"], period=month(n)) for n in (13, 12))
        data = ask(it, [COUNT], period=month(13), group_by="kind", compare="previous", sort="kind")
        check(data, {key: [len(rows), *changes(len(rows), len(before[key]))] for key, rows in now.items()})
        assert [row[0] for row in data.rows] == [*sorted(KINDS, key=str.lower), None]
