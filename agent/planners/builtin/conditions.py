"""Reads a clause's conditions: its periods, and the values that it keeps or leaves out."""

from itertools import pairwise

from agent.catalog.linker import Link
from agent.language.calendars import Period
from agent.language.lexicon import lexicon
from agent.language.tokens import lowered, tidy
from agent.planners.builtin.clause import AGGREGATES, GRAINS, QUANTITIES, RANKS, WEAK, Clause
from agent.planners.builtin.goals import NotUnderstood, choose
from connectors.tables.derived import wide_form
from connectors.tables.model import Column
from connectors.text import has_han, stems

Values = dict[str, list[str]]
_OPERATORS = (*RANKS, *QUANTITIES, *AGGREGATES, *GRAINS, "by", "and", "or", "not", "which", "what", "compare", "than")


def read_periods(clause: Clause) -> tuple[tuple[Period, ...], Column | None]:
    """The periods, and the date column that the clause names for them, if it names one."""
    table, time = clause.table, clause.time
    dated = time or any(column.is_date for column in table.columns)
    unplaced = [n for n in clause.free() if clause.spans[n].period and not clause.spans[n].links]
    if unplaced and not dated and (clause.has_periods_as_columns or wide_form(table)):
        raise NotUnderstood("periods_as_columns", wide_form(table) or table.name)
    positions = [
        n
        for n in clause.free()
        if clause.spans[n].period and dated and not clause.column(n) and not _follows_own_column(clause, n, time)
    ]
    for n in positions:
        # "Up to March" is not "in March", and "from one to the other" is a comparison.
        after_to = n and lowered(clause.spans[n - 1].text) == "to"
        if after_to and not clause.free("compare", "difference"):
            raise clause.refuse(n - 1, n)
    clause.use("period", *positions)
    periods = tuple(dict.fromkeys(period for n in positions if (period := clause.spans[n].period)))
    if periods and max(it.days for it in periods) > 1.5 * min(it.days for it in periods):
        raise clause.refuse(*positions)
    named = {n: column for n in clause.free() if (column := _date_column(clause, n))}
    if len(set(named.values())) > 1:
        raise clause.refuse(*named)
    for n, column in named.items():
        # What was open in March is not what was opened in March.
        if periods and clause.spans[n].linked("value", table.name) and lexicon().cued("lasting", clause.spans[n].text):
            raise NotUnderstood("past_state", clause.spans[n].text)
        # With no period, "closed" is a condition on the rows, unless every row has that date.
        if periods or not (column.blanks or clause.spans[n].linked("value", table.name)):
            clause.use("dated", n)
    return periods, next(iter(named.values()), None)


def read_values(clause: Clause) -> tuple[Values, Values]:
    found = {n: link for n in clause.free() if (link := _value(clause, n))}
    for n, link in found.items():
        clause.use(f"value:{link.name}", n)
    found |= _unlisted_values(clause)
    filters: Values = {}
    exclude: Values = {}
    for run in _lists(clause, found):
        column = found[run[0]].name
        # The column's own name may stand by its values: "the north region", "region north".
        ends = [_past_column(clause, run[0], -1, column), _past_column(clause, run[-1], 1, column)]
        negations = [
            n for n, role in zip(ends, ("not", "not_after"), strict=True) if n is not None and clause.plays(n, role)
        ]
        if negations and ends[1] in found and ends[1] == run[-1] + 1:
            raise clause.refuse(*(n for n in (*negations, *run, ends[1]) if n is not None))  # how far does "not" reach?
        if negations and clause.plays(negations[0] - 1, "and", "or") and clause.plays(negations[0] - 2, "glue"):
            raise clause.refuse(*range(negations[0] - 2, negations[0] + 1))  # "with and without" asks for both
        if negations:
            clause.use(f"exclude:{column}", *run, *negations)
        values = (exclude if negations else filters).setdefault(column, [])
        values += [value for value in dict.fromkeys(found[n].value for n in run) if value not in values]
    if len(filters) > 1 and sum(len(values) > 1 for values in filters.values()) > 1:
        raise clause.refuse(*found)  # pairs, or every combination?
    return filters, exclude


def _follows_own_column(clause: Clause, n: int, time: Column | None) -> bool:
    column = clause.column(n - 1)
    return bool(clause.spans[n].number and column and column != time and not column.is_date and column.values)


def _date_column(clause: Clause, n: int) -> Column | None:
    span = clause.spans[n]
    if span.plays(*GRAINS) or span.linked("metric", clause.table.name) or span.linked("table", clause.table.name):
        return None
    if column := clause.column(n):
        return column if column.is_date else None
    if len(links := span.linked("date", clause.table.name)) == 1:
        return clause.table.column(links[0].name)
    if not (span.is_loose or span.plays("verb") or span.linked("value", clause.table.name)):
        return None
    # Another form of the verb that names the column: "opened" for open_date.
    word = stems(span.text)
    fits = [it for it in clause.table.columns if it.is_date and stems(it.name)[: len(word)] == word]
    return fits[0] if len(fits) == 1 and word and (len(word) > 1 or not has_han(span.text)) else None


def _value(clause: Clause, n: int) -> Link | None:
    span, table = clause.spans[n], clause.table.name
    if (column := clause.column(n)) and column.type == "BOOLEAN" and not clause.plays(n - 1, "by", "which"):
        return Link("value", column.name, table, "true")
    links = span.linked("value", table)
    if not links or column or span.linked("table", table):
        return None
    other_metrics = [it for it in clause.spans if it is not span and it.linked("metric", table)]
    if span.linked("metric", table) and not other_metrics:
        return None
    neighbours = {it.name for m in (clause.beside(n, -1, ("glue",)), n + 1) if (it := clause.column(m))}
    beside_column = [link for link in links if link.name in neighbours]
    may_be_grammar = span.plays(*WEAK, *_OPERATORS) or span.number
    if may_be_grammar and not _cannot_be_grammar(clause, n, links, bool(beside_column)):
        return None
    links = beside_column or links
    links = [link for link in links if lowered(tidy(link.value)) == lowered(span.text)] or links
    readings = {f"{link.name}: {link.value}": link for link in links}
    if len(readings) > 8:
        raise clause.refuse(n)
    link = choose(readings, clause.setting.chosen, clause.setting.say("which_value", span.text))
    if link.partial:
        clause.assume(n, link.value)
    return link


def _cannot_be_grammar(clause: Clause, n: int, links: list[Link], beside_column: bool) -> bool:
    """A value that is also an everyday word or a number counts only where it stands as a value would."""
    span, columns = clause.spans[n], {link.name for link in links}
    after_column = getattr(clause.column(n - 1), "name", None) in columns
    if span.number:
        return after_column
    is_last = all(it.plays(*WEAK) for it in clause.spans[n + 1 :])
    in_capitals = span.text.isupper() and any(link.value == span.text for link in links) and bool(n or span.text[1:])
    if in_capitals or span.plays("verb") or (after_column and is_last):
        return True
    if span.plays("glue", "which", "what", "by"):
        return False
    in_a_list = any(
        clause.plays(n + step, "and", "or", "compare") and link.name in columns
        for step in (-1, 1)
        for other in clause.spans[max(n + 2 * step, 0) : max(n + 2 * step + 1, 0)]
        for link in other.linked("value", clause.table.name)
    )
    as_object = clause.plays(n - 1, "glue") and not span.plays(*_OPERATORS)
    may_rank = span.plays(*RANKS) and not clause.free("how_many")
    return in_a_list or as_object or (beside_column and not span.plays("filler") and not may_rank)


def _unlisted_values(clause: Clause) -> dict[int, Link]:
    """A strange word by a column's name is looked up in that column, so the answer can be a true "not found"."""
    found = {}
    for n in clause.free():
        span = clause.spans[n]
        neighbours = (n + 1, n - 1) if span.is_unknown and span.text.isalnum() else (n - 1,) if span.number else ()
        for m in neighbours:
            column = clause.column(m)
            grouped = clause.plays(m - 1, "by", "which", *RANKS) or clause.plays(n - 1, "which", *RANKS)
            if not column or m in clause.uses or grouped or clause.spans[m].linked("metric") or column.is_date:
                continue
            is_name = has_han(span.text) or not span.text.islower() or clause.plays(n - 1, "glue")
            # "Store 12" is a store only while some other word says what to measure.
            if (is_name and not column.is_number) or (span.number and _measures_besides(clause, m)):
                found[n] = Link("value", column.name, clause.table.name, span.text)
                clause.use(f"value:{column.name}", n)
                break
    return found


def _measures_besides(clause: Clause, m: int) -> bool:
    others = [n for n in clause.free() if n != m]
    return any(clause.spans[n].linked("metric") or getattr(clause.column(n), "is_number", False) for n in others)


def _lists(clause: Clause, found: dict[int, Link]) -> list[list[int]]:
    """Groups neighbouring values of one column. "A or B" across two columns is more than a filter can say."""
    positions = sorted(found)
    lists = [positions[:1]] if positions else []
    for first, second in pairwise(positions):
        between = [n for n in range(first + 1, second) if not _names(clause, n, found[first].name)]
        joined = all(clause.plays(n, "and", "or", "break", "glue") for n in between)
        same = found[first].name == found[second].name
        if not same and between and all(clause.plays(n, "and", "or", "compare", "than") for n in between):
            raise clause.refuse(first, *between, second)
        if same and [lowered(clause.spans[n].text) for n in between] == ["to"] and not clause.free("compare"):
            raise clause.refuse(first, *between, second)  # a route or a range
        if same and joined:
            clause.use(f"value:{found[first].name}", *between)
            lists[-1].append(second)
        else:
            lists.append([second])
    return lists


def _past_column(clause: Clause, n: int, step: int, column: str) -> int | None:
    neighbour = clause.beside(n, step)
    return clause.beside(neighbour, step) if neighbour is not None and _names(clause, neighbour, column) else neighbour


def _names(clause: Clause, n: int, column: str) -> bool:
    return any(link.name == column for link in clause.spans[n].linked("column", clause.table.name))
