"""Says a query in words, in the asker's language."""

from dataclasses import dataclass

from agent.catalog.catalog import Catalog
from agent.language.calendars import Period
from agent.language.figures import Style, written
from agent.language.lexicon import lexicon
from agent.language.tokens import key
from agent.language.wording.voice import Voice, sentence
from agent.query.kinds import column_style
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
    Measure,
    Query,
    Test,
    Value,
)
from connectors.text import mentions

SIGNS = {"+": "+", "-": "−", "*": "×", "/": "÷"}
TESTS = {"<": "under", "<=": "at_most", ">": "over", ">=": "at_least"}


@dataclass(frozen=True)
class Words:
    say: Voice
    catalog: Catalog

    def query(self, query: Query, *, combined: bool = True) -> str:
        """Without `combined`, each figure is a single row's, so its aggregate goes unsaid."""
        say, source = self.say, query.sources[0]
        if query.measures:
            what = say.join(self.value(it.formula, combined=combined) for it in query.measures if it.role == "figure")
            what = say("grouped", measure=what, groups=say.join(map(self.value, source.groups))) if query.by else what
        else:
            what = say("rows_of", self.name(source.table))
        return sentence(what + self.scope(query))

    def scope(self, query: Query) -> str:
        """All that limits it, as an aside."""
        say, source = self.say, query.sources[0]
        said = [*map(self.condition, source.where), self.dates(query), *map(self.condition, query.having)]
        if query.limit:
            groups, measures = source.groups, query.measures
            ends = "first" if query.sort is None else query.order
            by = self.value([*groups, *(it.formula for it in measures)][query.sort or 0])
            said.append(say(f"limit_{ends}", count=query.limit, by=by))
        if query.within:
            said.append(say("within", say.join(self.value(source.groups[n]) for n in query.within)))
        return say.aside(*said)

    def dates(self, query: Query) -> str:
        say, source, compare = self.say, query.sources[0], query.compare
        if not source.time or not source.covers or (len(query.sources) > 1 and not query.period):
            return ""
        table = self.catalog.tables[source.time.table]
        in_doubt = sum(column.is_date for column in table.columns) > 1 or table.name != source.table
        if query.period:
            dates = self.period(query.period)
            in_doubt |= not (self.catalog.settings_of(table).time or key(source.time.column.name) in lexicon().roles)
        elif any(source.time in (it.subject, getattr(it.subject, "of", None)) for it in query.conditions):
            return ""
        else:
            dates, in_doubt = say("all_dates", self.period(source.covers)), in_doubt and bool(query.grains)
        if compare:
            earlier = (
                self.period(compare.period)
                if compare.period
                else say("year_before" if compare.months == 12 else "one_before")
            )
            dates = say("against", dates, earlier)
        return say("dated_by", dates=dates, column=self.value(source.time)) if in_doubt else dates

    def period(self, period: Period) -> str:
        return self.say("dates", start=period.start, end=period.end) if period.days > 1 else str(period.start)

    def header(self, measure: Measure, query: Query) -> str:
        """Short, since the query's meaning stands beside it."""
        own, formula = measure.name.replace("_", " "), measure.formula
        if measure.role == "figure":
            is_named = measure.name.isidentifier() and not isinstance(formula, Declared)
            return own if is_named else self.value(formula)
        before = formula if isinstance(formula, Earlier) else getattr(formula, "before", None)
        said = self.say(f"header_{'growth' if isinstance(formula, Growth) else measure.role}")
        said += self.say.aside(self.say("like_for_like")) if before and before.like_for_like else ""
        figures = [it for it in query.measures if it.role == "figure"]
        of = next((it for it in figures[1:] if measure.name.startswith(f"{it.name}_")), figures[0])
        return (
            self.say("header_of", self.header(of, query), said)
            if len(figures) > 1 and measure.role in ("previous", "change")
            else said
        )

    def value(self, value: Value, *, combined: bool = True, style: Style = Style()) -> str:  # noqa: B008
        say = self.say
        match value:
            case Field(_, column):
                return self.name(column.name)
            case Constant(str(text)):
                return say.local(self.catalog.glossary, text)
            case Constant(it):
                return say("yes" if it else "no") if isinstance(it, bool) else written(it, style)
            case Grain(unit):
                return say(unit)
            case DatePart(part, of):
                return say("part_of", part=say(part), column=self.value(of))
            case Declared(name):
                return self.name(name, *self.catalog.metrics[name].synonyms)
            case Aggregate(function, table, of, where):
                subject = self.value(of) if of else self.name(table)
                is_said = not combined or (function in ("sum", "avg") and mentions(subject, say(function, "")))
                said = subject if is_said else say("count_values" if function == "count" and of else function, subject)
                return said + say.aside(*map(self.condition, where))
            case Arithmetic(operator, left, right):
                sides = (
                    f"({self.value(it)})" if isinstance(it, Arithmetic) else self.value(it) for it in (left, right)
                )
                return f" {SIGNS[operator]} ".join(sides)
            case Earlier(of):
                return say("header_of", self.value(of), say("header_previous"))
            case Growth(of) | Across(_, of):
                return say("header_of", self.value(of), say(f"header_{getattr(value, 'function', 'growth')}"))

    def condition(self, it: Condition) -> str:
        say = self.say
        if isinstance(it, Either):
            said = say.join((say.join(map(self.condition, option), "and") for option in it.options), "or")
            return say("not_so", said) if it.negated else said
        name = TESTS.get(it.operator, it.operator)
        values = say.join(self.value(each, style=_style(it)) for each in it.operands)
        if it.negated and it.operator in TESTS:
            return say("not_so", say(f"test_{name}", column=self.value(it.subject), values=values))
        return say(f"test_{'not_' * it.negated}{name}", column=self.value(it.subject), values=values)

    def label(self, value: str) -> str:
        """A cell's text, led by the glossary's name for it in the asker's language."""
        local = self.say.local(self.catalog.glossary, value)
        return value if local == value else local + self.say.aside(value)

    def name(self, name: str, *synonyms: str) -> str:
        return self.say.local(self.catalog.glossary, name, *synonyms).replace("_", " ")


def _style(test: Test) -> Style:
    if isinstance(test.subject, Field):
        return column_style(test.subject.column)
    return Style(percent=isinstance(test.subject, Growth | Across), is_code=isinstance(test.subject, DatePart))
