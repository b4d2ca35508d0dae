"""Compiles a Query to DuckDB's SQL. Each table is aggregated on its own, for each period, and only then do they meet."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from typing import Any, NamedTuple

from sqlglot import exp

from agent.query.kinds import ADDITIVE, kind_of
from agent.query.plan import (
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
    Join,
    Query,
    Source,
    Test,
    Value,
    walk,
)

OPERATORS = {"+": exp.Add, "-": exp.Sub, "*": exp.Mul, "<": exp.LT, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE}
MATCHERS = {"contains": "contains", "starts": "starts_with", "ends": "ends_with"}
LABELS = {"day": "%Y-%m-%d", "week": "%Y-%m-%d", "month": "%Y-%m", "year": "%Y"}
NOW, EARLIER, LIKE_FOR_LIKE = range(3)
Node = Any
Leaves = Callable[[Value], Node]


class _Leaf(NamedTuple):
    measure: Aggregate | Declared
    stretch: int


def compiled(query: Query) -> str:
    """Its columns are the query's, and then how many rows stand behind each."""
    groups = len(query.by)
    if query.measures:
        select, columns, keep = _measured(query)
    else:
        rows = _Rows(query.sources[0], query)
        select, keep = rows.select(), None
        columns = [*map(rows.value, rows.source.groups), exp.convert(1)]
    # Rows that tie, and rows that aren't sorted, stay in the order of the file.
    ties = range(groups if query.measures else 0)
    late = {groups + n: it.role for n, it in enumerate(query.measures) if it.role in ("rank", "running_total")}
    if keep is None and not late and not (query.limit and query.sort is not None):
        select.set("expressions", columns)
        select.set("limit", exp.Limit(expression=exp.convert(query.limit)) if query.limit else None)
        return _sorted(select, query, lambda n: exp.convert(n + 1), ties)

    def column(n: int) -> Node:
        return _name(f"c{n}")

    extra = [] if keep is None else [keep.as_("keep")]
    select.set("expressions", [*(exp.Alias(this=it, alias=f"c{n}") for n, it in enumerate(columns)), *extra])
    lead = [] if query.sort is None else [_ordered(column(query.sort), query.order == "highest")]
    window = partial(_over, by=[column(n) for n in query.within])
    shown = [column(n) for n in range(len(columns))]
    for n, role in late.items():
        is_rank = role == "rank"
        order = lead or [_ordered(column(n), query.order == "highest")] if is_rank else [*lead, *map(column, ties)]
        shown[n] = window(_call("rank") if is_rank else _call("sum", column(n)), order=order)
    outer = exp.Select(expressions=shown).from_(exp.Subquery(this=select), copy=False)
    outer.set("where", exp.Where(this=_name("keep")) if extra else None)
    if query.limit:
        outer.set("qualify", exp.Qualify(this=window(_call("rank"), order=lead) <= query.limit))
    return _sorted(outer, query, column, ties)


def distinct_values(test: Test) -> str:
    assert isinstance(test.subject, Field)
    source = Source(test.subject.table, (test.subject,), (test,))
    rows = _Rows(source, Query((), (source,)), exactly=False)
    return str(rows.select().select(rows.value(test.subject)).distinct().sql("duckdb", copy=False))


def _sorted(select: Node, query: Query, column: Callable[[int], Node], ties: range) -> str:
    def by_label(n: int) -> Node:
        group = query.sources[0].groups[n]
        return _collated(column(n), "nocase") if isinstance(group, Field) and group.column.coded else column(n)

    order = [_ordered(by_label(n)) for n in query.within]
    order += [] if query.sort is None or not query.by else [_ordered(column(query.sort), query.order == "highest")]
    order += [_ordered(by_label(n)) for n in ties]
    select.set("order", exp.Order(expressions=order) if order else None)
    return str(select.sql("duckdb", copy=False))


def _measured(query: Query) -> tuple[Node, list[Node], Node]:
    """The select without its columns, those columns, and the condition on its groups."""
    nodes = [*(it.formula for it in query.measures), *query.having]
    leaves = list(dict.fromkeys(_leaves(nodes, NOW)))
    is_one = len(query.sources) == 1 and not query.compare
    if is_one:
        rows = _Rows(query.sources[0], query)
        groups, select, behind = list(map(rows.value, rows.source.groups)), rows.select(), _call("count", exp.Star())
    else:
        groups, behind = [_name(f"g{n}") for n in range(len(query.by))], _call("sum", _name("n"))
        stretches = sorted({it.stretch for it in leaves})
        branches = [_branch(_Rows(it, query, stretch), leaves) for stretch in stretches for it in query.sources]
        select = exp.Select().from_(exp.Subquery(this=exp.union(*branches, distinct=False, copy=False)), copy=False)
        # A month that only the earlier period has is no month of the answer.
        select.set(
            "having", exp.Having(this=_call("bool_or", _name("now"))) if query.compare and query.grains else None
        )
    select.set("group", exp.Group(expressions=[it.copy() for it in groups]) if groups else None)

    def leaf(value: Value, stretch: int = NOW) -> Node:
        match value:
            case Earlier(of, like_for_like):
                return _value(of, partial(leaf, stretch=LIKE_FOR_LIKE if like_for_like else EARLIER))
            case Across("share", of):
                whole = _over(_call("sum", _value(of, leaf)), by=[groups[n].copy() for n in query.within])
                return _divided(_value(of, leaf), whole)
            case Across(_, of):
                return _value(of, leaf)
        assert isinstance(value, Aggregate | Declared)
        if is_one:
            return rows.value(value)
        found = _call("max", _name(f"a{leaves.index(_Leaf(value, stretch))}"))
        # A group with no rows in one period had nothing then. One that is missing from a table is only unknown.
        is_nothing = kind_of(value) in ("count", "distinct") or (kind_of(value) in ADDITIVE and len(query.sources) == 1)
        return (
            _call("coalesce", found, exp.convert(0)) if is_nothing and not (query.compare and query.grains) else found
        )

    columns = [*groups, *(_value(it.formula, leaf) for it in query.measures), behind]
    return select, columns, _all(query.having, leaf)


def _leaves(nodes: Sequence[Value | Condition], stretch: int) -> list[_Leaf]:
    found = [_Leaf(it, stretch) for it in walk(*nodes) if isinstance(it, Aggregate | Declared)]
    earlier = (it for it in walk(*nodes) if isinstance(it, Earlier))
    return found + [leaf for it in earlier for leaf in _leaves([it.of], LIKE_FOR_LIKE if it.like_for_like else EARLIER)]


def _branch(rows: "_Rows", leaves: list[_Leaf]) -> Node:
    select, groups = rows.select(), list(map(rows.value, rows.source.groups))
    columns = {f"g{n}": it for n, it in enumerate(groups)}
    for n, (measure, stretch) in enumerate(leaves):
        columns[f"a{n}"] = (
            rows.value(measure) if (measure.table, stretch) == (rows.source.table, rows.stretch) else exp.null()
        )
    columns |= {"n": _call("count", exp.Star()), "now": exp.convert(rows.stretch == NOW)}
    select.set("expressions", [exp.Alias(this=it, alias=name) for name, it in columns.items()])
    select.set("group", exp.Group(expressions=[exp.convert(n + 1) for n in range(len(groups))]) if groups else None)
    return select


class _Rows:
    """One table's rows in one period."""

    def __init__(self, source: Source, query: Query, stretch: int = NOW, *, exactly: bool = True) -> None:
        self.source, self.query, self.stretch = source, query, stretch
        # Ignoring case makes a query several times slower, and changes nothing in a coded column.
        self._exactly = exactly and len(query.sources) == 1

    def select(self) -> Node:
        select = exp.Select().from_(exp.Table(this=_quoted(self.source.table)), copy=False)
        where, period, compare = [_all(self.source.where, self._leaf)], self.query.period, self.query.compare
        if compare and self.stretch and not self.query.grains:
            period = compare.like_for_like if self.stretch == LIKE_FOR_LIKE else compare.period
        if period:
            where.append(exp.Between(this=self._day(), low=_constant(period.start), high=_constant(period.end)))
        if tests := [it for it in where if it is not None]:
            select.set("where", exp.Where(this=exp.and_(*tests, copy=False)))
        select.set("joins", [self._join(it) for it in self.source.joins])
        return select

    def value(self, value: Value) -> Node:
        return _value(value, self._leaf)

    def _leaf(self, value: Value) -> Node:
        match value:
            case Field(_, column):
                return (
                    _collated(self._column(value), "binary") if column.coded and self._exactly else self._column(value)
                )
            case DatePart(part, of):
                return _call("dayname" if part == "weekday" else part, self._column(of))
            case Grain("quarter"):
                return _call(
                    "nullif",
                    _call("concat", _call("year", self._day()), exp.convert("-Q"), _call("quarter", self._day())),
                    exp.convert("-Q"),
                )
            case Grain(unit):
                day = _call("date_trunc", exp.convert(unit), self._day()) if unit == "week" else self._day()
                return _call("strftime", day, exp.convert(LABELS[unit]))
            case Declared(sql=sql):  # as it was written, which no translation can improve
                return exp.Paren(this=exp.Var(this=sql + "\n" * ("--" in sql)))
            case Aggregate(function, _, of, where):
                inner = self.value(of) if of else exp.Star()
                is_distinct = function == "count_distinct"
                call = _call("count", exp.Distinct(expressions=[inner])) if is_distinct else _call(function, inner)
                return exp.Filter(this=call, expression=exp.Where(this=_all(where, self._leaf))) if where else call
        raise AssertionError(value)

    def _column(self, field: Field) -> Node:
        """Another table's columns come in under names that no metric's SQL can mean."""
        name = field.column.name if field.table == self.source.table else f"{field.table}.{field.column.name}"
        return exp.Column(this=_quoted(name), table=_quoted(field.table))

    def _day(self) -> Node:
        time, compare = self.source.time, self.query.compare
        assert time
        day = self._column(time)
        day = (
            _as_date(day)
            if time.column.is_date
            else _call("make_date", exp.cast(day, "int"), *map(exp.convert, (1, 1)))
        )
        if (
            compare and self.stretch and self.query.grains
        ):  # moved forward, so that it meets the month it is compared with
            step = _call("to_months", exp.convert(compare.months)) if compare.months else exp.convert(compare.days)
            return _as_date(exp.Add(this=day, expression=step))
        return day

    def _join(self, join: Join) -> Node:
        table, ends = join.one.table, [self._column(join.many), self._column(join.one)]
        source = self.source
        used = [
            source.time,
            *source.groups,
            *source.where,
            *(m.formula for m in self.query.measures),
            *self.query.having,
        ]
        fields = [*walk(*used), *(end for it in source.joins for end in (it.many, it.one))]
        names = dict.fromkeys(it.column.name for it in fields if isinstance(it, Field) and it.table == table)
        columns = [exp.Alias(this=exp.Column(this=_quoted(it)), alias=_quoted(f"{table}.{it}")) for it in names]
        lookup = exp.Select(expressions=columns).from_(exp.Table(this=_quoted(table)), copy=False)
        if "VARCHAR" in (join.many.column.type, join.one.column.type):
            # Keys that differ only by case are different keys, or a row would meet both.
            keys = join.one.column
            is_safe = len({it.lower() for it in keys.values}) == keys.distinct
            ends = [_collated(exp.cast(it, "text"), "nocase" if is_safe else "binary") for it in ends]
        joined = exp.Subquery(this=lookup, alias=exp.TableAlias(this=_quoted(table)))
        return exp.Join(this=joined, side="LEFT", on=exp.EQ(this=ends[0], expression=ends[1]))


def _value(value: Value, leaf: Leaves) -> Node:
    match value:
        case Constant(it):
            return _constant(it)
        case Growth(now, before):
            return _divided(_value(Arithmetic("-", now, before), leaf), _call("abs", _value(before, leaf)))
        case Arithmetic("/", left, right):
            return _divided(_value(left, leaf), _value(right, leaf))
        case Arithmetic("-", left, right) if _is_day(left) and _is_day(right):
            return _call("date_diff", exp.convert("day"), _value(right, leaf), _value(left, leaf))
        case Arithmetic(operator, left, right):
            sides = [_as_date(_value(it, leaf)) if _is_day(it) else _value(it, leaf) for it in (left, right)]
            return exp.Paren(this=OPERATORS[operator](this=sides[0], expression=sides[1]))
    return leaf(value)


def _all(conditions: Sequence[Condition], leaf: Leaves) -> Node:
    return exp.and_(*(_condition(it, leaf) for it in conditions), copy=False) if conditions else None


def _condition(it: Condition, leaf: Leaves) -> Node:
    if isinstance(it, Either):
        test = exp.or_(*(_all(option, leaf) for option in it.options), copy=False)
    else:
        subject, operands = _value(it.subject, leaf), [_value(each, leaf) for each in it.operands]
        if any(isinstance(each, Constant) and _is_day(each) for each in it.operands):
            subject = _as_date(subject)  # a day takes in all its hours
        if it.operator == "blank":
            test = exp.Is(this=subject, expression=exp.null())
        elif it.operator == "in":
            test = exp.In(this=subject, expressions=operands)
        elif it.operator in MATCHERS:
            test = _call(MATCHERS[it.operator], *(_call("lower", exp.cast(x, "text")) for x in (subject, *operands)))
        else:
            test = OPERATORS[it.operator](this=subject, expression=operands[0])
    return exp.Not(this=_call("coalesce", test, exp.false())) if it.negated else test


def _is_day(value: Value) -> bool:
    return (
        value.column.is_date
        if isinstance(value, Field)
        else isinstance(value, Constant) and isinstance(value.value, date)
    )


def _constant(value: object) -> Node:
    if isinstance(value, date):
        return _as_date(exp.convert(str(value)))
    return exp.Paren(this=node) if isinstance(node := exp.convert(value), exp.Neg) else node


def _divided(top: Node, bottom: Node) -> Node:
    return exp.Paren(this=exp.Div(this=top, expression=_call("nullif", bottom, exp.convert(0))))


def _over(call: Node, by: list[Node], order: Sequence[Node] = ()) -> Node:
    ordered = exp.Order(expressions=[it.copy() for it in order]) if order else None
    return exp.Window(this=call, partition_by=[it.copy() for it in by], order=ordered, over="OVER")


def _ordered(node: Node, descending: bool = False) -> Node:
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
