"""Compiles a Query to DuckDB's SQL. Each table is aggregated on its own, for each period, before any of them meet."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Any

from sqlglot import exp

from agent.catalog.profiles.profile import Thing
from agent.catalog.profiles.roles import year_offset
from agent.language.calendars import Period, period_around
from agent.query.dating import finest
from agent.query.kinds import ADDITIVE, COUNTS, kind_of
from agent.query.plan import (
    WEEKDAYS,
    Across,
    Aggregate,
    Arithmetic,
    Condition,
    Constant,
    DatePart,
    Declared,
    Earlier,
    Either,
    Field,
    Grain,
    Growth,
    Handling,
    Join,
    Query,
    RowSql,
    Source,
    Test,
    Value,
    fields_in,
    is_day,
    walk,
)

OPERATORS = {"+": exp.Add, "-": exp.Sub, "*": exp.Mul, "<": exp.LT, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE}
MATCHERS = {"contains": "contains", "starts": "starts_with", "ends": "ends_with"}
LABELS = {"day": "%Y-%m-%d", "week": "%Y-%m-%d", "month": "%Y-%m", "year": "%Y"}
NOW, EARLIER, LIKE_FOR_LIKE = range(3)  # the stretches of time that a query reads
PLACE = "its place"
Node = Any
Leaves = Callable[[Value], Node]


def compiled(query: Query) -> str:
    """Its columns are the query's, and then how many rows stand behind each."""
    inner = _measured(query) if query.measures else _listed(query)
    within = [_sortable(query, n) for n in query.within]
    lead = [] if query.sort is None else [_ordered(_sortable(query, query.sort), query.order == "highest")]
    if query.measures:
        ties = [_sortable(query, n) for n in range(len(query.by))]
    else:
        ties = [_name("place")] if "place" in inner.named_selects else []

    shown = [_name(f"c{n}") for n in range(len(query.names) + 1)]
    for n, it in enumerate(query.measures, len(query.by)):
        if it.role == "rank":
            rank = _over(_call("rank"), within, [_ordered(shown[n], not query.lowest_first)])
            shown[n] = _only_if(_filled(shown[n]), rank)
        elif it.role == "running_total":
            shown[n] = _over(_call("sum", shown[n]), within, ties if query.grains else lead + ties)

    select = exp.Select(expressions=shown).from_(exp.Subquery(this=inner), copy=False)
    if query.having:
        select.where(_name("keep"), copy=False)
    if query.limit and lead:  # a blank is neither among the highest nor the lowest
        is_top = _over(_call("rank"), within, lead) <= query.limit
        select.qualify(is_top, _filled(_name(f"c{query.sort}")), copy=False)
    elif query.limit:
        select.set("limit", exp.Limit(expression=exp.convert(query.limit)))
    if query.by and (order := [*within, *lead, *ties]):
        select.set("order", exp.Order(expressions=order))
    return str(select.sql("duckdb", copy=False))


def distinct_values(test: Test) -> str:
    """Those of the test's column that pass it, in any case."""
    assert isinstance(test.subject, Field)
    rows = _alone(test.subject.table, ())
    select = rows.select().select(rows.value(test.subject)).where(_condition(test, rows.value))
    return str(select.distinct().sql("duckdb", copy=False))


def by_each_group(query: Query, periods: Sequence[Period]) -> str:
    """One table's aggregates in each period: over all rows, and by each group on its own. Its columns are the period's
    place, the group's place, each group, the number of rows, and the aggregates."""
    selects = []
    for n, period in enumerate(periods):
        rows = _Rows(query.sources[0], replace(query, period=period))
        groups = rows.groups()
        places = [exp.If(this=_call("grouping", it.copy()).eq(0), true=exp.convert(at)) for at, it in enumerate(groups)]
        figures = [_call("count", exp.Star()), *(rows.value(it.formula) for it in query.measures)]
        columns = [exp.convert(n), exp.Case(ifs=places) if places else exp.null(), *groups, *figures]
        sets = exp.GroupingSets(expressions=[exp.Tuple(), *(exp.Tuple(expressions=[it.copy()]) for it in groups)])
        selects.append(_selecting(rows.select(), _numbered("c", columns), [sets] if groups else []))
    return " UNION ALL ".join(it.sql("duckdb", copy=False) for it in selects)


def _sortable(query: Query, n: int) -> Node:
    match query.sources[0].groups[n] if n < len(query.by) else None:
        case Field(_, column) if column.coded:
            return _collated(_name(f"c{n}"), "nocase")
        case DatePart("weekday"):
            return _call("list_position", exp.convert(list(WEEKDAYS)), _name(f"c{n}"))
    return _name(f"c{n}")


def _listed(query: Query) -> Node:
    rows = _Rows(query.sources[0], query)
    is_placed = bool(rows.source.joins or rows.source.things or query.sort is not None)  # each loses the file's order
    select = rows.select(placed=is_placed)
    columns = _numbered("c", [*map(rows.value, rows.source.groups), exp.convert(1)])
    if is_placed:
        columns["place"] = _quoted(PLACE)
    return _selecting(select, columns)


def _measured(query: Query) -> Node:
    nodes = [*(it.formula for it in query.measures), *query.having]
    leaves = list(dict.fromkeys(_leaves(nodes, NOW)))
    stretches = sorted({stretch for _, stretch in leaves})
    parts = [_Rows(source, query, stretch) for stretch in stretches for source in query.sources]
    is_direct = len(parts) == 1 and not query.with_empty
    if is_direct:
        select, groups, behind = parts[0].select(), parts[0].groups(), _call("count", exp.Star())
    else:
        branches = [it.aggregated(leaves) for it in parts] + ([_every_group(query)] if query.with_empty else [])
        union = branches[0]
        for branch in branches[1:]:
            union = exp.Union(this=union, expression=branch, distinct=False, by_name=True)
        select = exp.Select().from_(exp.Subquery(this=union), copy=False)
        groups = [_name(f"g{n}") for n in range(len(query.by))]
        behind = _call("coalesce", _filtered(_call("sum", _name("n")), _name("stretch") <= EARLIER), exp.convert(0))

    def leaf(value: Value, stretch: int = NOW) -> Node:
        match value:
            case Earlier(of, like_for_like):
                return _value(of, partial(leaf, stretch=LIKE_FOR_LIKE if like_for_like else EARLIER))
            case Across("share", of):
                whole = _over(_call("sum", _value(of, leaf)), [groups[n] for n in query.within], [])
                return _divided(_value(of, leaf), whole)
            case Across(_, of):  # `compiled` works it out, over the groups that are kept
                return _value(of, leaf)
        if is_direct:
            return parts[0].value(value)
        return _gathered(value, stretch, _name(f"a{leaves.index((value, stretch))}"), query)

    columns = _numbered("c", [*groups, *(_value(it.formula, leaf) for it in query.measures), behind])
    if query.having:
        columns["keep"] = _all(query.having, leaf)
    return _selecting(select, columns, groups)


def _leaves(nodes: Sequence[Value | Condition], stretch: int) -> Iterator[tuple[Value, int]]:
    for it in walk(*nodes):
        if isinstance(it, Aggregate | Declared):
            yield it, stretch
        elif isinstance(it, Earlier):
            yield from _leaves([it.of], LIKE_FOR_LIKE if it.like_for_like else EARLIER)


def _gathered(measure: Value, stretch: int, column: Node, query: Query) -> Node:
    """A group with no rows in a period had nothing then. An amount that one of two tables lacks is only unknown."""
    found, kind, source = _call("max", column), kind_of(measure), query.sources[0]
    if kind in COUNTS:
        found = _call("coalesce", found, exp.convert(0))
    elif kind in ADDITIVE and len(query.sources) == 1:
        has_rows = _call("bool_or", exp.and_(_name("stretch").eq(stretch), _name("n") > 0))
        found = _only_if(has_rows, found).else_(exp.convert(0))
    if stretch == EARLIER and query.grains:  # so is a month before the data starts
        unit, start = finest(query.grains), max(it.covers.start for it in query.sources if it.covers)
        label = _name(f"g{source.groups.index(Grain(unit))}")
        return _only_if(label >= _label(unit, _moved(_constant(start), query)), found)
    return found


def _every_group(query: Query) -> Node:
    """The labels that the one grouping could have, whether or not any row of the period has them."""
    source = query.sources[0]
    (group,) = source.groups
    if isinstance(group, Grain):
        spans = [it for it in (query.period, *(each.covers for each in query.sources)) if it]
        ends = _constant(max(it.start for it in spans)), _constant(min(it.end for it in spans))
        days = _call("unnest", _call("generate_series", *ends, _call("to_days", exp.convert(1))))
        return _selecting(exp.Select(), {"g0": _label(group.unit, days)})
    assert isinstance(group, Field)
    # A condition on the thing itself, such as a customer's region, leaves it out of the question.
    about = {it for it in fields_in(*source.where) if it.table == group.table != source.table} | {group}
    where = [it for it in source.where if set(fields_in(it)) <= about]
    rows = _alone(group.table, (*where, Test(group, "blank", negated=True)))
    return _selecting(rows.select(), {"g0": rows.value(group)}).distinct(copy=False)


def _alone(table: str, where: tuple[Condition, ...]) -> "_Rows":
    source = Source(table, (), where)
    return _Rows(source, Query((), (source,)))


@dataclass(frozen=True)
class _Rows:
    """One table's rows in one period."""

    source: Source
    query: Query
    stretch: int = NOW

    def select(self, *, placed: bool = False) -> Node:
        select = exp.Select(joins=[self._join(it) for it in self.source.joins])
        tests = map(self._test, filter(None, (*self.source.where, self.source.current)))
        return select.from_(self._table(placed=placed), copy=False).where(*tests, *self._dated(), copy=False)

    def groups(self) -> list[Node]:
        is_alone = len(self.query.sources) == 1 and not self.query.with_empty  # else it meets other spellings
        return [self._exact(it, keeps_case=True) if is_alone else self.value(it) for it in self.source.groups]

    def aggregated(self, leaves: list[tuple[Value, int]]) -> Node:
        groups = self.groups()
        columns = _numbered("g", groups) | {"n": _call("count", exp.Star()), "stretch": exp.convert(self.stretch)}
        for n, (measure, stretch) in enumerate(leaves):
            assert isinstance(measure, Aggregate | Declared)
            if (measure.table, stretch) == (self.source.table, self.stretch):
                columns[f"a{n}"] = self.value(measure)
        return _selecting(self.select(), columns, groups)

    def _table(self, *, placed: bool) -> Node:
        """With each row's place in the file, the thing that it belongs to, and what that thing's first row holds."""
        source = self.source
        table = exp.Table(this=_quoted(source.table))
        if not (placed or source.things):
            return table
        layers = [
            {PLACE: _over(_call("row_number"), [], [])},
            {_thing_name(it): _identity(it) for it in source.things},
            {
                _carried_name(name): _over(_call("any_value", _quoted(name)), [_quoted(_thing_name(it))], [])
                for it in source.things
                for name in it.carried
                if name in source.columns
            },
        ]
        names = list(source.columns)
        for layer in filter(None, layers):
            table = _subquery(table, source.table, {it: _quoted(it) for it in names} | layer)
            names += layer
        return table

    def value(self, value: Value) -> Node:
        return _value(value, self._leaf)

    def _leaf(self, value: Value) -> Node:
        match value:
            case Field(table):
                return exp.Column(this=_quoted(self._name_of(value)), table=_quoted(table))
            case DatePart(part, of):
                return _call("dayname" if part == "weekday" else part, self.value(of))
            case Grain(unit):
                return _label(unit, self._day())
            case Aggregate() | Declared() if how := next(
                (it for it in self.source.handlings if it.asked == value), None
            ):
                return self._aggregate(how)
            case Aggregate():
                return self._aggregate(Handling(value, value))
            case Declared(sql=sql) | RowSql(sql):  # as it was written, which no translation can improve
                return exp.Paren(this=exp.Var(this=sql + "\n" * ("--" in sql)))
        raise AssertionError(value)

    def _aggregate(self, how: Handling) -> Node:
        it = how.plain
        tests = [*map(self._test, it.where), *([self._is_closing(it)] if how.closing else [])]

        def over_rows(function: str, inner: Node, *, distinct: bool = False) -> Node:
            call = _call(function, exp.Distinct(expressions=[inner]) if distinct else inner)
            return _filtered(call, exp.and_(*tests, copy=False)) if tests else call

        inner = self.value(it.of) if it.of else exp.Star()
        if it.function == "count_distinct" and isinstance(it.of, Field) and it.of.column.cased:
            inner = _collated(inner, "binary")
        if how.negative:
            inner = _only_if(self._test(how.negative), exp.Neg(this=exp.Paren(this=inner.copy()))).else_(inner)
        if not how.once:
            return over_rows(it.function.removesuffix("_distinct"), inner, distinct=it.function == "count_distinct")
        thing = _quoted(_thing_name(how.once))
        if not it.of:
            return over_rows("count", thing, distinct=True)
        pair = _call("row", thing, exp.cast(inner, "double") if it.function == "median" else inner)
        values = _call("list_transform", over_rows("list", pair, distinct=True), exp.Var(this="lambda it: it[2]"))
        found = _call("list_aggregate", values, exp.convert(it.function))
        return _call("coalesce", found, exp.convert(0)) if it.function == "count" else found

    def _is_closing(self, it: Aggregate) -> Node:
        """Whether a row is of the last date that the query's dates allow, in each month or so that it goes by."""
        time = self.source.time
        assert time
        on_dates = tuple(each for each in (*self.source.where, *it.where) if time in fields_in(each))
        groups = [self.value(each) for each in self.source.groups if isinstance(each, Grain) or time in fields_in(each)]
        dates = replace(self, source=replace(self.source, where=on_dates, current=None)).select()
        last = _selecting(dates, {"last": _call("max", self.value(time))}, groups)
        return exp.In(this=self.value(time), query=exp.Subquery(this=last))

    def _name_of(self, field: Field) -> str:
        """Another table's columns come in under names that no metric's SQL can mean."""
        if field.table != self.source.table:
            return f"{field.table}.{field.column.name}"
        is_carried = any(field.column.name in it.carried for it in self.source.things)
        return _carried_name(field.column.name) if is_carried else field.column.name

    def _exact(self, value: Value, *, keeps_case: bool = False) -> Node:
        """Ignoring case makes a query several times slower, and a coded column's own values don't need it."""
        is_exact = isinstance(value, Field) and (value.column.coded or (keeps_case and value.column.cased))
        return _collated(self.value(value), "binary") if is_exact else self.value(value)

    def _test(self, it: Condition) -> Node:
        is_listed = isinstance(it, Test) and it.operator == "in" and not fields_in(*it.operands)
        return _condition(it, self._exact if is_listed else self.value)

    def _dated(self) -> Iterator[Node]:
        period, compare, grains = self.query.period, self.query.compare, self.query.grains
        if compare and self.stretch and grains:
            # Only as far as the data goes: what follows it has not fallen to nothing.
            last = period_around(min(it.covers.end for it in self.query.sources if it.covers), finest(grains)).end
            period = Period(period.start if period else date.min, min(last, period.end) if period else last)
            if compare.months and "day" in grains:  # or 28 February would meet the 29th too
                yield _call("day", self._day()).eq(_call("day", self._own_day()))
        elif compare and self.stretch:
            period = compare.like_for_like if self.stretch == LIKE_FOR_LIKE else compare.period
        if period:
            yield exp.Between(this=self._day(), low=_constant(period.start), high=_constant(period.end))

    def _day(self) -> Node:
        """An earlier row is moved forward, so that it meets the month that it is compared with."""
        return _moved(self._own_day(), self.query) if self.stretch and self.query.grains else self._own_day()

    def _own_day(self) -> Node:
        time = self.source.time
        assert time
        if time.column.is_date:
            return _as_date(self.value(time))
        year: Node = exp.cast(self.value(time), "int")
        if offset := year_offset(time.column):
            year = exp.Add(this=year, expression=exp.convert(offset))
        return _call("make_date", year, exp.convert(1), exp.convert(1))

    def _join(self, join: Join) -> Node:
        source, query, table = self.source, self.query, join.relation.other
        used = [source.time, *source.groups, *source.where, *(it.formula for it in query.measures), *query.having]
        used += [end for it in source.joins for end in (*it.many, *it.one)]
        columns = {self._name_of(it): _quoted(it.column.name) for it in fields_in(*used) if it.table == table}
        on = exp.and_(*map(self._meets, join.many, join.one), copy=False)
        return exp.Join(this=_subquery(exp.Table(this=_quoted(table)), table, columns), side="LEFT", on=on)

    def _meets(self, ours: Field, theirs: Field) -> Node:
        many, one, key = self.value(ours), self.value(theirs), theirs.column
        if "VARCHAR" in (ours.column.type, key.type):
            # Keys that may differ only by case are different keys, or a row would meet both.
            collation = "nocase" if len({it.lower() for it in key.values}) == key.distinct else "binary"
            many, one = (_collated(exp.cast(it, "text"), collation) for it in (many, one))
        return exp.EQ(this=many, expression=one)


def _subquery(rows: Node, name: str, columns: dict[str, Node]) -> Node:
    named = [exp.Alias(this=it, alias=_quoted(alias)) for alias, it in columns.items()]
    select = exp.Select(expressions=named).from_(rows, copy=False)
    return exp.Subquery(this=select, alias=exp.TableAlias(this=_quoted(name)))


def _identity(thing: Thing) -> Node:
    """A row with no key is a thing of its own, unless keys stand only on first rows."""
    key = [_quoted(it) for it in thing.key]
    if thing.leads:
        return _over(_call("count", key[0]), [], [_ordered(_quoted(PLACE), descending=False)])
    return _call("row", *key, _only_if(exp.not_(_filled(key[-1])), _quoted(PLACE)))


def _thing_name(thing: Thing) -> str:
    return f"its {' and '.join(thing.key)} thing"


def _carried_name(column: str) -> str:
    return f"{column} of its thing"


def _value(value: Value, leaf: Leaves) -> Node:
    match value:
        case Constant(it):
            return _constant(it)
        case Growth(now, before):
            return _divided(_value(Arithmetic("-", now, before), leaf), _call("abs", _value(before, leaf)))
        case Arithmetic("/", left, right):
            return _divided(_value(left, leaf), _value(right, leaf))
        case Arithmetic(operator, left, right):
            first, second = (_as_date(_value(it, leaf)) if is_day(it) else _value(it, leaf) for it in (left, right))
            return exp.Paren(this=OPERATORS[operator](this=first, expression=second))
    return leaf(value)


def _all(conditions: Sequence[Condition], leaf: Leaves) -> Node:
    return exp.and_(*(_condition(it, leaf) for it in conditions), copy=False)


def _condition(it: Condition, leaf: Leaves) -> Node:
    test = exp.or_(*(_all(each, leaf) for each in it.options), copy=False) if isinstance(it, Either) else _met(it, leaf)
    return exp.Not(this=_call("coalesce", test, exp.false())) if it.negated else test


def _met(test: Test, leaf: Leaves) -> Node:
    values = [test.subject, *test.operands]
    sides = [_value(it, leaf) for it in values]
    are_moments = all(isinstance(it, Field) and it.column.type == "TIMESTAMP" for it in values)
    if all(map(is_day, values)) and not are_moments:
        sides = list(map(_as_date, sides))  # a day takes in all its hours
    if test.operator == "blank":
        return exp.Is(this=sides[0], expression=exp.null())
    if test.operator == "in":
        return exp.In(this=sides[0], expressions=sides[1:])
    if test.operator in MATCHERS:
        return _call(MATCHERS[test.operator], *(_call("lower", exp.cast(it, "text")) for it in sides))
    return OPERATORS[test.operator](this=sides[0], expression=sides[1])


def _label(unit: str, day: Node) -> Node:
    if unit == "quarter":
        year = _call("strftime", day, exp.convert("%Y-Q"))
        return exp.Paren(this=exp.DPipe(this=year, expression=_call("quarter", day.copy())))
    day = _call("date_trunc", exp.convert(unit), day) if unit == "week" else day
    return _call("strftime", day, exp.convert(LABELS[unit]))


def _moved(day: Node, query: Query) -> Node:
    assert query.compare
    months, days = query.compare.months, query.compare.days
    step = _call("to_months", exp.convert(months)) if months else exp.convert(days)
    return _as_date(exp.Add(this=day, expression=step))


def _numbered(prefix: str, columns: Iterable[Node]) -> dict[str, Node]:
    return {f"{prefix}{n}": it for n, it in enumerate(columns)}


def _selecting(select: Node, columns: dict[str, Node], groups: Sequence[Node] = ()) -> Node:
    select.set("expressions", [exp.Alias(this=it, alias=exp.Identifier(this=name)) for name, it in columns.items()])
    select.set("group", exp.Group(expressions=[it.copy() for it in groups]) if groups else None)
    return select


def _constant(value: object) -> Node:
    if isinstance(value, date):
        return _as_date(exp.convert(str(value)))
    return exp.Paren(this=node) if isinstance(node := exp.convert(value), exp.Neg) else node


def _divided(top: Node, bottom: Node) -> Node:
    return exp.Paren(this=exp.Div(this=top, expression=_call("nullif", bottom, exp.convert(0))))


def _only_if(test: Node, value: Node) -> Node:
    return exp.Case(ifs=[exp.If(this=test, true=value)])


def _filled(node: Node) -> Node:
    return exp.Not(this=exp.Is(this=node.copy(), expression=exp.null()))


def _filtered(call: Node, test: Node) -> Node:
    return exp.Filter(this=call, expression=exp.Where(this=test))


def _over(call: Node, by: Sequence[Node], order: Sequence[Node]) -> Node:
    ordered = exp.Order(expressions=[it.copy() for it in order]) if order else None
    return exp.Window(this=call, partition_by=[it.copy() for it in by], order=ordered, over="OVER")


def _ordered(node: Node, descending: bool) -> Node:
    return exp.Ordered(this=node, desc=descending or None, nulls_first=False)


def _collated(node: Node, collation: str) -> Node:
    return exp.Collate(this=node, expression=_quoted(collation))


def _as_date(node: Node) -> Node:
    return exp.Cast(this=node, to=exp.DataType(this=exp.DataType.Type.DATE))


def _call(function: str, *arguments: Node) -> Node:
    return exp.Anonymous(this=function, expressions=list(arguments))


def _name(name: str) -> Node:
    return exp.Column(this=exp.Identifier(this=name))


def _quoted(name: str) -> Node:
    return exp.Identifier(this=name, quoted=True)
