"""A table in a manager's words: what a row is, what its columns hold, what it joins and what is in doubt."""

from collections.abc import Iterator
from dataclasses import dataclass

from agent.catalog.catalog import Catalog
from agent.catalog.profiles.profile import Marked, Profile, Relation
from agent.catalog.withheld import Withheld
from agent.language.calendars import Period
from agent.language.wording.voice import Voice, sentence
from agent.query.dating import date_range
from agent.query.formulas import MeasureReader
from agent.query.kinds import style_of
from agent.query.plan import Aggregate, Field
from agent.query.words import Words
from agent.run import Run
from connectors.tables.model import Column, Table
from connectors.tables.stored.derived import Derived
from connectors.text import identifier

EXAMPLES = 4
EXAMPLE_CHARS = 30


@dataclass(frozen=True)
class Described:
    table: Table
    run: Run
    say: Voice

    @property
    def catalog(self) -> Catalog:
        return self.run.catalog

    @property
    def description(self) -> str:
        declared = {identifier(name): it.description for name, it in self.run.settings.tables.items()}
        return declared.get(self.table.name, "")

    @property
    def title(self) -> str:
        return self.title_of(self.table.name)

    @property
    def profile(self) -> Profile:
        return self.catalog.profile(self.table)

    @property
    def dates(self) -> Period | None:
        return date_range(self.profile.time) if self.profile.time else None

    @property
    def doubts(self) -> list[str]:
        return [sentence(it.with_advice(self.say.language)) for it in self.table.notes if it.is_warning]

    @property
    def decisions(self) -> list[str]:
        return [sentence(it.finding(self.say.language)) for it in self.table.notes if not it.is_warning]

    @property
    def withheld(self) -> list[str]:
        """That a rule hides rows or columns is told, but never which."""
        names = {self.table.name, *(it.name for it in self.parts)}
        parts = (it.part for it in self.catalog.gaps if isinstance(it, Withheld) and it.item in names)
        return [self.say(f"some_{part}_closed") for part in dict.fromkeys(parts)]

    @property
    def parts(self) -> tuple[Table, ...]:
        return self.table.parts if isinstance(self.table, Derived) else ()

    @property
    def row(self) -> str:
        return self.say("row_is", self._headers(self.profile.key, "and")) if self.profile.key else ""

    @property
    def handling(self) -> Iterator[str]:
        """What answers allow for without being asked."""
        profile, say = self.profile, self.say
        for thing in profile.things:
            yield say("rows_share", self._headers(thing.key, "and"))
            if thing.once:
                yield say("counts_once", columns=self._headers(thing.once), key=self._headers(thing.key, "and"))
        if levels := tuple(name for name, role in profile.roles.items() if role == "level"):
            yield say("levels", self._headers(levels))
        if profile.former:
            yield say("leavers", self._marked(profile.former))
        if profile.negative:
            yield say("negative", columns=self._headers(profile.signed), rows=self._marked(profile.negative))
        if profile.time:
            yield say("dated_by", profile.time.header)

    @property
    def relations(self) -> list[tuple[str, Relation]]:
        return [(self._headers(it.columns, "and"), it) for it in self.catalog.profiler.relations(self.table)]

    def title_of(self, name: str) -> str:
        return sentence(Words(self.say, self.catalog).table(name))

    def role(self, column: Column) -> str:
        is_joined = any(column.name in it.columns for it in self.catalog.profiler.relations(self.table))
        role = self.profile.roles[column.name]
        return self.say(f"role_{'id' if is_joined and role == 'amount' else role}")

    def unit(self, column: Column) -> str:
        """As an answer writes its total, so a metric on the column can give the unit."""
        total = Aggregate("sum", self.table.name, Field(self.table.name, column))
        return style_of(total, "", self.catalog, MeasureReader(self.catalog, self.run.today, lambda it: it).plain).unit

    def contents(self, column: Column) -> str:
        """The commonest labels, or the dates that it spans. Figures are left to answers, which are on the trail."""
        if column.is_date and (dates := date_range(column)):
            return self.say("dates", start=dates.start, end=dates.end)
        if self.profile.roles[column.name] != "label" or not column.values:
            return ""
        shown = self.say.join(it[:EXAMPLE_CHARS] + "…" * (len(it) > EXAMPLE_CHARS) for it in column.values[:EXAMPLES])
        more = column.distinct - EXAMPLES
        return self.say("and_more", shown=shown, more=f"{more:,}") if more > 0 else shown

    def _headers(self, names: tuple[str, ...], separator: str = "comma") -> str:
        return self.say.join((it.header if (it := self.table.column(name)) else name for name in names), separator)

    def _marked(self, rows: Marked) -> str:
        if not rows.values:
            return self.say("is_filled", rows.column.header)
        return self.say("is_one_of", column=rows.column.header, values=self.say.join(rows.values, "or"))
