"""Figures that leave out rows because their value is blank."""

from collections.abc import Iterator

from agent.catalog.catalog import Catalog
from agent.query.plan import Aggregate, Field, Query, Test, walk

RARELY_BLANK = 0.25  # a column that is often blank, as Debit is beside Credit, lacks nothing


def blank_counts(query: Query, catalog: Catalog) -> Iterator[tuple[Field, Aggregate]]:
    """Each combined column that has a few blanks, with a count of the rows that its figure leaves out."""
    for it in dict.fromkeys(walk(*(measure.formula for measure in query.measures))):
        if not (isinstance(it, Aggregate) and it.function in ("sum", "avg", "median") and isinstance(it.of, Field)):
            continue
        if 0 < it.of.column.blanks <= RARELY_BLANK * catalog.tables[it.of.table].rows:
            yield it.of, Aggregate("count", it.table, None, (*it.where, Test(it.of, "blank")))
