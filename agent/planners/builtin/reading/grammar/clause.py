"""One cover of a clause being read, keeping track of which units have been put to use."""

from dataclasses import dataclass, field

from agent.language.lexicon import lexicon
from agent.planners.builtin.goals import NotUnderstood
from agent.planners.builtin.reading.lattice.units import Unit
from agent.planners.builtin.reading.parts import Bound, Group, Parts, Restriction, Subject
from agent.planners.builtin.reading.vocabulary.senses import Echo, Property, Quantity, Sense, Thing
from agent.query.plan import GRAINS, Field
from connectors.text import has_han

SLIGHT = ("glue", "filler", "classifier")


class Unplaced(NotUnderstood):
    """These units have no place in the query."""

    def __init__(self, *units: Unit) -> None:
        strange = [it for it in units if it.is_strange]
        super().__init__("unknown_words" if strange else "unplaced_words", *(it.text for it in strange or units))
        self.units = units


@dataclass
class Clause:
    units: list[Unit]
    parts: Parts
    used: set[int] = field(default_factory=set)
    placed: dict[int, list[Restriction]] = field(default_factory=dict)  # conditions, by where they stand
    modifiers: set[int] = field(default_factory=set)  # the units of conditions and periods

    def free(self, *roles: str) -> list[int]:
        """Places of the units that are not yet used, and that play one of the roles if any are given."""
        if not roles:
            return [n for n in range(len(self.units)) if n not in self.used]
        return [n for n, it in enumerate(self.units) if not it.roles.isdisjoint(roles) and n not in self.used]

    def use(self, *places: int | None) -> None:
        self.used |= {it for it in places if it is not None}

    def restrict(self, at: int, restrictions: list[Restriction], *others: int | None) -> None:
        self.placed[at] = restrictions
        self.pass_over(at, *others)

    def pass_over(self, *places: int | None) -> None:
        """Uses them, as words that may stand between two that belong together."""
        self.modifiers |= {it for it in places if it is not None}
        self.use(*places)

    def ask(self, *roles: str) -> None:
        """Notes that the clause has words of those roles, and uses them."""
        for n in self.free(*roles):
            self.parts.asks |= {it: self.units[n].text for it in roles if self.plays(n, it)}
            self.use(n)

    def beside(self, n: int | None, step: int, *skipping: str, modifiers: bool = False) -> int | None:
        """The next unit that way, past those of the roles, and past conditions too with `modifiers`."""
        if n is None:
            return None
        n += step
        while self.plays(n, *skipping) or (modifiers and n in self.modifiers) or isinstance(self.sense(n), Echo):
            n += step
        return n if 0 <= n < len(self.units) else None

    def plays(self, n: int | None, *roles: str) -> bool:
        return n is not None and 0 <= n < len(self.units) and not self.units[n].roles.isdisjoint(roles)

    def is_free(self, n: int | None, *roles: str) -> bool:
        return n is not None and n not in self.used and self.plays(n, *roles)

    def is_chinese(self, n: int) -> bool:
        return has_han(self.units[n].text)

    def sense(self, n: int | None) -> Sense | None:
        return self.units[n].sense if n is not None and 0 <= n < len(self.units) else None

    def quantity(self, n: int | None) -> Quantity | None:
        return it if isinstance(it := self.sense(n), Quantity) and n not in self.used else None

    def subject(self, n: int | None, *, as_group: bool = False) -> Subject | None:
        """A thing or a column of labels, not yet used."""
        if not isinstance(it := self.sense(n), Thing | Property) or n in self.used or self.date(n):
            return None
        return it if as_group or not getattr(it, "only_groups", False) else None

    def subjects(self) -> list[int]:
        return [n for n in self.free() if self.subject(n)]

    def group(self, n: int | None) -> Group | None:
        """What could be grouped by, and is not yet used."""
        is_free = n is not None and n not in self.used and not self.grain(n + 1)
        date = self.date(n) if is_free and self.names_a_date(n) else None
        return self.grain(n) or self.subject(n, as_group=True) or (Property(date) if date else None)

    def names_a_date(self, n: int | None) -> bool:
        """As "ship date" does, and "shipped" doesn't."""
        return n is not None and lexicon().hinted("date", self.units[n].text)

    def names_rows(self, n: int | None) -> bool:
        """Whether it is a word for the rows, or for the orders that they are lines of."""
        home, subject = self.parts.home, self.subject(n)
        return isinstance(subject, Thing) and subject.table in (home.name, home.document.name)

    @property
    def has_bounds(self) -> bool:
        return any(isinstance(it, Bound) for each in self.placed.values() for it in each)

    def date(self, n: int | None) -> Field | None:
        return it.field if isinstance(it := self.sense(n), Property) and it.field.column.is_date else None

    def grain(self, n: int | None) -> str:
        return next((it for it in ("weekday", "hourly", *GRAINS) if self.is_free(n, it)), "")

    def refuse(self, *places: int | None) -> Unplaced:
        return Unplaced(*(self.units[n] for n in sorted({it for it in places if it is not None})))
