"""The names of the metrics and the rows that people have taught."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import Literal

from agent.language.thesaurus import terms_of
from agent.planners.builtin.reading.vocabulary.names import Name
from agent.planners.builtin.reading.vocabulary.senses import Holds, Quantity
from agent.planners.builtin.reading.vocabulary.sheet import Sheet
from agent.query.defaults import conditions_of
from agent.query.kinds import ADDITIVE, kind_of
from agent.query.plan import Aggregate, Either
from agent.query.planning import formula_of

TAUGHT = -1.5  # whoever taught a word means that by it, whatever else it could be


def taught_names(sheet: Sheet, today: date) -> Iterator[Name]:
    for metric in sheet.catalog.taught.metrics:
        if formula := formula_of(metric, sheet.catalog, today):
            plain = formula if isinstance(formula, Aggregate) and "count" not in formula.function else None
            row, where = (plain.of, plain.where) if plain else (None, ())
            usual: Literal["sum", "avg"] = "sum" if kind_of(formula) in ADDITIVE else "avg"
            quantity = Quantity(sheet.name, metric.words, row, usual, formula, where)
            yield replace(Name.exactly(quantity, terms_of(metric.words)).literally(), cost=TAUGHT)
    for rows in sheet.catalog.taught.named_rows:
        if tests := conditions_of(rows, sheet.catalog, today):
            holds = Holds(sheet.name, Either((tests,)) if len(tests) > 1 else tests[0])
            yield replace(Name.exactly(holds, terms_of(rows.words)).literally(), cost=TAUGHT)
