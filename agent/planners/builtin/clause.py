"""One clause being read against one table, keeping track of what each span was used for."""

from dataclasses import dataclass, field

from agent.catalog.catalog import Catalog
from agent.catalog.linker import Span
from agent.catalog.profiles.profile import Profile
from agent.catalog.profiles.stamps import read_stamp
from agent.language.wording.voice import Voice
from agent.planners.builtin.goals import NotUnderstood
from agent.query.plan import GRAINS as GRAINS
from connectors.tables.model import Column, Table

WEAK = ("glue", "filler", "verb", "break", "pronoun", "follow_up")
RANKS = ("highest", "lowest", "worst", "best")
QUANTITIES = ("how_many", "how_much", "quantity")
AGGREGATES = ("avg", "median", "max", "min", "sum")


@dataclass(frozen=True)
class Setting:
    """What reading a question needs besides its words."""

    catalog: Catalog
    say: Voice
    chosen: frozenset[str] = frozenset()  # the asker's replies to our questions about it
    has_documents: bool = True

    def is_measure(self, span: Span) -> bool:
        columns = (self.catalog.tables[link.table].column(link.name) for link in span.linked("column"))
        return bool(span.linked("metric")) or (not span.is_grammar and any(it and it.is_number for it in columns))


@dataclass
class Clause:
    spans: list[Span]
    table: Table
    setting: Setting
    uses: dict[int, str] = field(default_factory=dict)  # by position
    assumptions: list[str] = field(default_factory=list)

    @property
    def profile(self) -> Profile:
        return self.setting.catalog.profile(self.table)

    @property
    def time(self) -> Column | None:
        return self.profile.time

    @property
    def has_periods_as_columns(self) -> bool:
        stamps = (read_stamp(it.header) for it in self.table.columns if it.is_number)
        return sum(bool(it.stamp) and not it.rest.strip() for it in stamps) > 1

    def free(self, *roles: str) -> list[int]:
        """Positions of the spans that are not yet used, and that play one of the roles if any are given."""
        return [n for n, span in enumerate(self.spans) if n not in self.uses and (not roles or span.plays(*roles))]

    def use(self, purpose: str, *positions: int | None) -> None:
        self.uses |= {n: purpose for n in positions if n is not None}

    def beside(self, n: int, step: int, skipping: tuple[str, ...] = ("glue", "filler")) -> int | None:
        """The next span that way which carries some meaning."""
        n += step
        while 0 <= n < len(self.spans) and self.spans[n].plays(*skipping) and self.is_bare(n):
            n += step
        return n if 0 <= n < len(self.spans) else None

    def plays(self, n: int | None, *roles: str) -> bool:
        return n is not None and 0 <= n < len(self.spans) and self.spans[n].plays(*roles)

    def is_bare(self, n: int) -> bool:
        span = self.spans[n]
        is_value = self.uses.get(n, "").startswith(("value", "exclude"))
        return not (is_value or span.plays("and", "which", "rows") or self.column(n))

    def column(self, n: int | None) -> Column | None:
        """The column that the span names, if it names just one."""
        if n is None or not 0 <= n < len(self.spans):
            return None
        links = self.spans[n].linked("column", self.table.name)
        return self.table.column(links[0].name) if len({link.name for link in links}) == 1 else None

    def assume(self, n: int, name: str) -> None:
        self.assumptions.append(self.setting.say("assume_name", word=self.spans[n].text, name=name))

    def refuse(self, *positions: int) -> NotUnderstood:
        spans = [self.spans[n] for n in positions]
        unknown = [span for span in spans if span.is_unknown]
        return NotUnderstood("unknown_words" if unknown else "unplaced_words", *(it.text for it in unknown or spans))
