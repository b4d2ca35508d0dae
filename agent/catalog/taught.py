"""What memories add to one run's catalog. A catalog that is kept between runs has none of it."""

from dataclasses import dataclass

from connectors.text import identifier


@dataclass(frozen=True)
class TaughtMetric:
    words: str
    table: str
    formula: str  # as query_metric takes it

    @property
    def name(self) -> str:
        return identifier(self.words)


@dataclass(frozen=True)
class TaughtRows:
    """A name for the rows that meet all of some conditions."""

    words: str
    table: str
    where: tuple[str, ...]


@dataclass(frozen=True)
class DefaultRows:
    """Conditions on a table's rows, for a query that says nothing of their columns."""

    memory: int
    table: str
    where: tuple[str, ...]


@dataclass(frozen=True)
class DefaultDate:
    memory: int
    table: str
    column: str


@dataclass(frozen=True)
class Taught:
    metrics: tuple[TaughtMetric, ...] = ()
    rows: tuple[DefaultRows, ...] = ()
    dates: tuple[DefaultDate, ...] = ()
    named_rows: tuple[TaughtRows, ...] = ()

    def words_for(self, table: str) -> "Taught":
        """The part that changes how a question about this table is read."""
        metrics = tuple(it for it in self.metrics if it.table == table)
        named_rows = tuple(it for it in self.named_rows if it.table == table)
        return Taught(metrics, (), tuple(it for it in self.dates if it.table == table), named_rows)

    def date_of(self, table: str) -> DefaultDate | None:
        return next((it for it in self.dates if it.table == table), None)
