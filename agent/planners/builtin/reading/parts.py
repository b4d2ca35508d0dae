"""What a clause said of a query, before anything is assumed. A follow-up edits these."""

from dataclasses import dataclass, field
from typing import Literal

from agent.language.calendars import Period
from agent.language.figures import Figure as Amount
from agent.planners.builtin.reading.lattice.units import CHANGING, Unit
from agent.planners.builtin.reading.vocabulary.senses import Echo, Holds, Property, Quantity, Thing
from agent.planners.builtin.reading.vocabulary.sheet import Sheet
from agent.query.plan import Field, fields_in

Subject = Thing | Property
Group = Subject | str  # or a unit of time
Operator = Literal["in", "<", "<=", ">", ">="]
Gap = Literal["", "any", "over", "under", "used"]


@dataclass(frozen=True)
class Figure:
    of: Quantity | Subject  # things and labels are counted
    function: str = ""  # as the question has it
    per: Subject | None = None  # an average for each of these, and not for each row


@dataclass(frozen=True)
class Bound:
    """A condition on a figure. Whether it is tested on each row or on each group depends on what is asked for."""

    figure: Figure | None  # none for what a row is worth
    operator: Operator
    limit: Amount | Quantity | int
    negated: bool = False


Restriction = Holds | Bound


@dataclass
class Parts:
    home: Sheet  # whose rows it is about
    figures: list[Figure] = field(default_factory=list)
    function: str = ""  # said of no figure
    noun: Group | None = None  # what is listed or ranked
    shown: list[Subject] = field(default_factory=list)
    by: list[Group] = field(default_factory=list)
    per: Group | Quantity | None = None
    where: list[Restriction] = field(default_factory=list)
    part: list[Restriction] = field(default_factory=list)  # of a share
    sides: list[Holds] = field(default_factory=list)  # that are set against each other
    periods: list[Period] = field(default_factory=list)
    limits: list[tuple[Operator, Period]] = field(default_factory=list)  # before one, or after it
    dated_by: Field | None = None
    compare: str = ""  # previous or year_before
    step: str = ""  # the unit of time that "month on month" goes by
    rank: Unit | None = None
    top: int = 0
    gap: Gap = ""  # between what was planned and what happened
    asks: dict[str, str] = field(default_factory=dict)  # its words, by the role that they play
    passed: list[tuple[str, Thing | Echo]] = field(default_factory=list)  # words that the query must bear out
    read_as: list[Unit] = field(default_factory=list)  # whose sense was inferred
    flows: dict[str, str] = field(default_factory=dict)  # its loose words for revenue or spend, by the concept
    concepts: frozenset[str] = frozenset()  # of all its words

    @property
    def stands_alone(self) -> bool:
        is_asked = self.says("subject", "list", "how_many") or self.periods or self.where
        return bool(self.figures or (isinstance(self.noun, Thing) and (is_asked or self.noun.metric)))

    @property
    def states(self) -> list[Holds]:
        return [it for it in self.where if isinstance(it, Holds)]

    @property
    def bounds(self) -> list[Bound]:
        return [it for it in (*self.where, *self.part) if isinstance(it, Bound)]

    @property
    def tested(self) -> list[Field]:
        return fields_in(*(it.condition for it in self.states))

    @property
    def amounts(self) -> list[Quantity]:
        """Its figures, but for counts."""
        return [it.of for it in self.figures if isinstance(it.of, Quantity)]

    @property
    def compares(self) -> bool:
        """Whether it is about more than one period."""
        return bool(self.compare or self.periods[1:])

    @property
    def ranks_by_date(self) -> bool:
        return self.rank is not None and self.rank.plays("latest", "earliest")

    @property
    def is_plain(self) -> bool:
        """Whether it asks for figures that are neither ranked, listed nor worked into others."""
        is_worked = self.says(*CHANGING, "share", "rate", "ratio", "difference") or self.sides or self.gap or self.per
        return not (is_worked or self.rank or self.noun or self.shown)

    def uses(self, column: Field) -> bool:
        """Whether it tests the column, groups by it or shows it."""
        conditions = (it.condition for it in (*self.where, *self.part, *self.sides) if isinstance(it, Holds))
        return column in fields_in(*conditions) or Property(column) in (*self.by, self.noun, self.per, *self.shown)

    def is_about(self, *concepts: str) -> bool:
        return not self.concepts.isdisjoint(concepts)

    def forget(self, *roles: str) -> None:
        self.asks = {role: it for role, it in self.asks.items() if role not in roles}

    def says(self, *roles: str) -> bool:
        return not self.asks.keys().isdisjoint(roles)

    def word(self, *roles: str) -> list[str]:
        return [self.asks[it] for it in roles if it in self.asks][:1]
