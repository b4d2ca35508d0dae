"""Says a query in words, in the asker's language."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import zip_longest

from agent.catalog.catalog import Catalog
from agent.catalog.profiles.long_forms import AMOUNT
from agent.language.calendars import Period
from agent.language.figures import Style, is_number, written
from agent.language.lexicon import lexicon
from agent.language.tokens import key
from agent.language.wording.voice import Voice, sentence
from agent.query.dating import STEPS, finest
from agent.query.kinds import column_style, counts_rows
from agent.query.plan import (
    WEEKDAYS,
    Across,
    Aggregate,
    Arithmetic,
    Comparison,
    Condition,
    Constant,
    DatePart,
    Declared,
    Earlier,
    Either,
    Field,
    Grain,
    Growth,
    Measure,
    Query,
    RowSql,
    Test,
    Value,
    fields_in,
    is_day,
    walk,
)
from connectors.tables.stored.derived import Derived, wide_form
from connectors.text import mentions

SIGNS = {"+": "+", "-": "−", "*": "×", "/": "÷"}
TESTS = {"<": "under", "<=": "at_most", ">": "over", ">=": "at_least"}
DAY_TESTS = {"<": "before", "<=": "until", ">": "after", ">=": "since"}


@dataclass(frozen=True)
class Words:
    say: Voice
    catalog: Catalog
    of: Query | None = None  # whose parts it says, if that is known

    def about(self, query: Query) -> "Words":
        return replace(self, of=query)

    def query(self, query: Query, *, combined: bool = True) -> str:
        """Without `combined`, each figure is a single row's, so its aggregate goes unsaid."""
        say, source, words = self.say, query.sources[0], self.about(query)
        what = say.join(words.value(it.formula, combined=combined) for it in query.measures if it.role == "figure")
        if not query.measures:
            what = say("rows_of", self.table(source.table))
        elif query.by:
            what = say("grouped", measure=what, groups=say.join(map(words.value, source.groups), "and_group"))
        return sentence(what + self.scope(query))

    def scope(self, query: Query) -> str:
        """All that limits it, as an aside."""
        say, source, words = self.say, query.sources[0], self.about(query)
        said = [*words._conditions(source.where, alone=True), words.dates(query), *words._conditions(query.having)]
        limit = words._limit(query)
        if query.within:
            groups = say.join((words.value(source.groups[n]) for n in query.within), "and_group")
            limit = say("limit_within", limit=limit, groups=groups) if limit else say("within", groups)
        return say.aside(*said, limit)

    def dates(self, query: Query) -> str:
        say, source, compare = self.say, query.sources[0], query.compare
        tested = fields_in(*(it.subject for it in query.conditions))
        dated = [(it.time, it.covers) for it in query.sources if it.time and it.covers and it.time not in tested]
        if query.period:
            dates = self.period(query.period)
        elif len(query.sources) > 1 and dated:  # they may cover different dates
            spans = (say("table_dates", self.table(time.table), self.period(covers)) for time, covers in dated)
            dates = say("all_dates", say.join(dict.fromkeys(spans)))
        else:
            dates = say("all_dates", self.period(dated[0][1])) if dated else ""
        if compare and compare.period and not query.grains:
            dates = say("against", dates, self.period(compare.period))
        elif compare:
            dates = say.join([dates, self._each_against(compare, query.grains)], "semicolon")
        if dates and source.time and self._may_be_in_doubt(source.time, query):
            times = dict.fromkeys(self.value(it.time) for it in query.sources if it.time)
            return say("dated_by", dates=dates, column=say.join(times))
        return dates

    def period(self, period: Period) -> str:
        return self.say("dates", start=period.start, end=period.end) if period.days > 1 else str(period.start)

    def header(self, measure: Measure, query: Query) -> str:
        """Short, since the query's meaning stands beside it."""
        say, formula = self.say, measure.formula
        if measure.role == "figure":
            is_metric = isinstance(formula, Declared) and measure.name == formula.name
            is_alias = measure.name.isidentifier() and not is_metric
            return measure.name.replace("_", " ") if is_alias else self.about(query).value(formula)
        said = say("header_growth" if isinstance(formula, Growth) else f"header_{measure.role}")
        if any(isinstance(it, Earlier) and it.like_for_like for it in walk(formula)):
            said += say.aside(say("like_for_like"))
        if measure.role == "rank" and query.lowest_first:
            said += say.aside(say("lowest_first"))
        base = next(it.of for it in walk(formula) if isinstance(it, Earlier | Across))
        figures = [it for it in query.measures if it.role == "figure"]
        of = next(it for it in query.measures if it.formula == base)
        return said if figures == [of] else say("header_of", self.header(of, query), said)

    def value(self, value: Value, *, combined: bool = True) -> str:
        say = self.say
        match value:
            case Field(table, column):
                is_foreign = self.of and table not in (it.table for it in self.of.sources)
                return (
                    self._qualified(value)
                    if is_foreign
                    else self.name(column.name, *column.names[: 2 * (column.name != AMOUNT)])
                )
            case Constant(it):
                return self._constant(it, Style())
            case Grain(unit):
                return say(unit)
            case DatePart(part, of):
                return say("part_of", part=say(part), column=self.value(of))
            case Declared(name):
                return self.name(name, *self.catalog.metrics[name].synonyms)
            case RowSql(sql):
                return sql
            case Aggregate(where=where):
                said = self._aggregate(value) if combined else self._subject(value)
                return say("limited", said, say.join(self._conditions(where), "and")) if where else said
            case Arithmetic("-", of, Earlier()):
                return say("change_in", say("header_change"), self.value(of))
            case Arithmetic("-", left, right) if is_day(left) and is_day(right):
                return say("days_between", self.value(right), self.value(left))
            case Arithmetic(operator, left, right):
                return f" {SIGNS[operator]} ".join(map(self._operand, (left, right)))
            case Earlier(of):
                return say("header_of", self.value(of), say("header_previous"))
            case Growth(of):
                return say("change_in", say("header_growth"), self.value(of))
            case Across(function, of):
                return say("header_of", self.value(of), say(f"header_{function}"))

    def condition(self, it: Condition) -> str:
        return self._condition(it, alone=True)

    def label(self, value: str) -> str:
        """A cell's text, led by the glossary's name for it in the asker's language."""
        local = self.say.local(self.catalog.glossary, value)
        return value if local == value else local + self.say.aside(value)

    def name(self, name: str, *synonyms: str) -> str:
        local = self.say.local(self.catalog.glossary, name, *synonyms)
        return self.catalog.spaced_names.get(local, local).replace("_", " ")

    def table(self, name: str) -> str:
        """A table that we made goes by what its sources are called, and one in a document by its caption."""
        it = self.catalog.tables[name]
        it = self.catalog.tables.get(wide_form(it), it)
        return self.name(it.names[0] if (isinstance(it, Derived) or it.in_document) and it.names else it.name)

    def _aggregate(self, it: Aggregate) -> str:
        say, subject = self.say, self._subject(it)
        if it.function in ("min", "max") and is_day(it.of):
            return say(f"{it.function}_day", subject)
        match it:
            case Aggregate("count_distinct", _, Arithmetic("+", Arithmetic("*", DatePart("year")), DatePart(part))):
                return say("count_periods", say(part))
        if it.counts_things:
            return say("count_things", subject)
        counts = (
            name for name, each in self.catalog.metrics.items() if each.table == it.table and counts_rows(each.sql)
        )
        if it.function == "count" and it.where and not it.of and (name := next(counts, "")):
            return self.name(name, *self.catalog.metrics[name].synonyms)
        if it.function == "count" and it.of:
            return say("count_values", subject)
        is_said = it.function in ("sum", "avg") and isinstance(it.of, Field) and mentions(subject, say(it.function, ""))
        if is_said and subject == say(it.function, "").strip():  # a column that is only called Total
            return say("column_of", table=self.table(it.table), column=subject)
        return subject if is_said else say(it.function, subject)

    def _subject(self, it: Aggregate) -> str:
        if isinstance(it.of, Field) and it.of.column.name == AMOUNT and wide_form(self.catalog.tables[it.table]):
            return self.say("column_of", table=self.table(it.table), column=self.say(AMOUNT))
        if isinstance(it.of, Field) and (it.function == "count_distinct" or (self.of and len(self.of.sources) > 1)):
            return self._qualified(it.of)
        return self._operand(it.of) if it.of else self.table(it.table)

    def _operand(self, value: Value) -> str:
        is_compound = isinstance(value, Arithmetic) and not is_day(value.right)
        is_compound |= isinstance(value, Aggregate) and bool(value.where)
        return f"({self.value(value)})" if is_compound else self.value(value)

    def _qualified(self, field: Field) -> str:
        """With its table's name, if another table has such a column too."""
        name = self.name(field.column.name)
        holders = self.catalog.foremost(it.name for it in self.catalog.tables.values() if it.column(field.column.name))
        is_clear = len(holders) == 1 or set(key(field.table)) & set(key(field.column.name))
        return name if is_clear else self.say("column_of", table=self.table(field.table), column=name)

    def _constant(self, value: object, style: Style) -> str:
        if isinstance(value, bool):
            return self.say("yes" if value else "no")
        if is_number(value):  # a threshold is never rounded
            exact = Decimal(str(value)) * (100 if style.percent else 1)
            return written(value, replace(style, decimals=len(f"{exact.normalize():f}".partition(".")[2])))
        return self.say.local(self.catalog.glossary, str(value))

    def _conditions(self, conditions: Sequence[Condition], *, alone: bool = False) -> list[str]:
        """`alone`: each is a clause of its own, and not a part of a phrase."""
        said = []
        for it, following in zip_longest(conditions, conditions[1:]):
            if not (
                isinstance(it, Test) and (it.operator, it.negated) == ("blank", True) and following == _nonzero(it)
            ):
                said.append(self._condition(it, alone=alone))
        return said

    def _condition(self, it: Condition, *, alone: bool) -> str:
        say = self.say
        if isinstance(it, Either):
            options = [say.join(self._conditions(option), "and") for option in it.options]
            is_mixed = any(say("and") in each or say("or") in each for each in options)
            said = say.join(options, "or_else" if is_mixed else "or")
            said = say("not_so", said) if it.negated else said
            return said if alone else f"({said})"
        style = self._style(it.subject)
        values = [
            self._constant(each.value, style) if isinstance(each, Constant) else self.value(each)
            for each in it.operands
        ]
        if isinstance(it.subject, DatePart) and it.subject.part == "weekday":
            values = [say(each.lower()) if each in WEEKDAYS else each for each in values]
        name = (DAY_TESTS if is_day(it.subject) else TESTS).get(it.operator, it.operator)
        name = "is" if name == "in" and not alone else name
        parts = {"column": self.value(it.subject), "values": say.join(values, "comma" if alone else "or")}
        if it.negated and it.operator in TESTS:
            return say("not_so", say(f"test_{name}", **parts))
        return say(f"test_not_{name}" if it.negated else f"test_{name}", **parts)

    def _style(self, subject: Value) -> Style:
        if isinstance(subject, Field):
            return column_style(subject.column)
        known = (it.style for it in (self.of.measures if self.of else ()) if it.formula == subject)
        return next(known, Style(is_code=isinstance(subject, DatePart)))

    def _limit(self, query: Query) -> str:
        if not query.limit or query.sort is None:
            return self.say("limit_first", count=query.limit) if query.limit else ""
        by = [*query.sources[0].groups, *(it.formula for it in query.measures)][query.sort]
        end = (
            {"highest": "latest", "lowest": "earliest"}[query.order]
            if is_day(by) or isinstance(by, Grain)
            else query.order
        )
        return self.say(f"limit_{end}", count=query.limit, by=self.value(by))

    def _each_against(self, compare: Comparison, grains: list[str]) -> str:
        step = compare.months, compare.days
        if step == STEPS["year"]:
            return self.say("against_year_before")
        if step == STEPS[finest(grains)]:
            return self.say("against_one_before", self.say(finest(grains)))
        return self.say("against_period", self.period(compare.period) if compare.period else "")

    def _may_be_in_doubt(self, time: Field, query: Query) -> bool:
        """Whether a reader could take another column to date the rows."""
        table = self.catalog.tables[time.table]
        has_rivals = sum(it.is_date for it in table.columns) > 1 or table.name != query.sources[0].table
        is_plain = self.catalog.profile(table).is_time_declared or key(time.column.name) in lexicon().roles
        return (has_rivals or not is_plain) if query.period else (has_rivals and bool(query.grains))


def _nonzero(test: Test) -> Test:
    return Test(test.subject, "in", (Constant(0),), negated=True)
