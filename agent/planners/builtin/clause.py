"""What reading a clause needs besides its words."""

from dataclasses import dataclass, field

from agent.catalog.catalog import Catalog
from agent.catalog.linker import Span
from agent.language.calendars import Calendar
from agent.language.wording.voice import Voice
from agent.query.words import Words

WEAK = ("glue", "filler", "verb", "break", "pronoun", "follow_up")
RANKS = ("highest", "lowest", "worst", "best")
QUANTITIES = ("how_many", "how_much", "quantity")
AGGREGATES = ("avg", "median", "max", "min", "sum")


@dataclass(frozen=True)
class Setting:
    catalog: Catalog
    say: Voice
    calendar: Calendar
    chosen: frozenset[str] = frozenset()  # the asker's replies to our questions about it
    has_documents: bool = True
    preferred: set[str] = field(default_factory=set)  # what the asker has chosen so far in the thread
    wants_figure: bool = False  # so things are counted, and never listed

    @property
    def words(self) -> Words:
        return Words(self.say, self.catalog)

    def is_measure(self, span: Span) -> bool:
        columns = (self.catalog.tables[link.table].column(link.name) for link in span.linked("column"))
        return bool(span.linked("metric")) or (not span.is_grammar and any(it and it.is_number for it in columns))
