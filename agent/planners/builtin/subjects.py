"""Reads what a clause measures: a declared metric, a column's aggregate, or a count of rows."""

from dataclasses import dataclass

from agent.catalog.catalog import WORK_ITEMS
from agent.catalog.linker import says
from agent.catalog.profiles.naming import is_called, is_named_for, subjects
from agent.language.lexicon import lexicon
from agent.language.tokens import key
from agent.planners.builtin.clause import AGGREGATES, QUANTITIES, Clause
from agent.planners.builtin.goals import NotUnderstood
from agent.query.kinds import counts_rows, declared_style, is_money, kind_of
from agent.query.plan import Declared
from connectors.tables.derived import wide_form
from connectors.tables.model import Column
from connectors.text import has_han


@dataclass(frozen=True)
class Subject:
    metric: str
    names: tuple[str, ...]  # all that it is called
    single_rows: bool = False
    is_closing: bool = False  # a level, which the compiler takes on its last date
    assumed_for: int | None = None  # the position of the vague word that it stands in for


def read_subjects(clause: Clause, *, grouped: bool, rank: int | None, filtered: bool) -> list[Subject]:
    """Every subject that fits. More than one means that the asker has to choose."""
    table = clause.table.name
    named = [n for n in clause.free() if clause.spans[n].linked("metric", table) or _numeric(clause, n)]
    # A word like "total" is a column only when nothing else is there to be added up.
    named = [n for n in named if not clause.plays(n, *AGGREGATES, *QUANTITIES)] or named[-1:]
    # In 幾筆訂單 the word for rows only counts what follows it.
    clause.use(
        "subject", *(n for n in clause.free("rows") if has_han(clause.spans[n].text) and _spans_rows(clause, n + 1))
    )
    nouns = [n for n in clause.free() if _names_rows(clause, n)]
    measures = [n for n in named if n not in nouns]
    counted = [clause.beside(n, 1) for n in clause.free("how_many") if not has_han(clause.spans[n].text)]
    if measures and any(n in nouns for n in counted):
        raise clause.refuse(*measures)  # "how many visits had a discount" counts visits
    chosen = measures or [n for n in named if n in nouns]
    if len({_identity(clause, n) for n in chosen}) > 1:
        raise clause.refuse(*chosen)
    if measures and any(clause.plays(n - 1, "per") for n in nouns) and not clause.free("avg"):
        raise clause.refuse(*(m for n in nouns for m in (n - 1, n)))
    clause.use("subject", *chosen)
    clause.use("rows", *(n for n in nouns if n not in chosen))
    if chosen:
        return _named(clause, chosen[0])
    return _implied(clause, nouns, counted, grouped=grouped, rank=rank, filtered=filtered)


def _named(clause: Clause, n: int) -> list[Subject]:
    catalog, column = clause.setting.catalog, _numeric(clause, n)
    words = clause.free(*AGGREGATES)
    functions = {role for m in words for role in AGGREGATES if clause.plays(m, role)}
    functions -= {"sum"} if "avg" in functions and all(clause.plays(m, "avg", "filler") for m in words) else set()
    if len(functions) > 1:
        raise clause.refuse(*words)
    function = next(iter(functions), None)
    clause.use("subject", *words)
    subjects = []
    for link in clause.spans[n].linked("metric", clause.table.name):
        metric = catalog.metrics[link.name]
        # "How much were repairs?" wants money, and this metric would count them.
        if counts_rows(metric.sql) and clause.free("how_much") and not clause.plays(n - 1, "how_much"):
            raise clause.refuse(*clause.free("how_much"), n)
        names, formula = (link.name, *metric.synonyms), Declared(link.name, metric.table, metric.sql)
        kind, own = kind_of(formula), metric.sql.strip().lower().partition("(")[0].strip()
        if (
            clause.free("how_many")
            and function is None
            and kind == "total"
            and is_money(declared_style(formula, metric), link.name)
        ):
            clause.assume(n, clause.setting.say("rows_with", clause.spans[n].text))
            subjects.append(Subject(f'count("{link.name}")', names))
        elif (
            function in (None, own)
            or (function == "sum" and kind not in ("average", "extreme"))
            or (function == "avg" and kind == "ratio")
        ):
            subjects.append(Subject(link.name, names))
        elif (
            own in AGGREGATES and kind != "ratio" and not column and function == "sum"
        ):  # the total of what an average averages
            subjects.append(Subject(f'{function}("{link.name}")', names))
    if subjects:
        return subjects
    if not column:
        raise clause.refuse(*words, n)
    if _is_partial(clause, n):
        clause.assume(n, column.name)
    names = tuple(catalog.glossary.names_for(column.name))
    role = clause.profile.roles[column.name]
    if role == "id" and function in (None, "sum", "avg", "median"):
        raise clause.refuse(*words, n)
    is_undated = not any(use in ("period", "group") for use in clause.uses.values())
    if wide_form(clause.table) and clause.free("how_many") and is_undated and clause.spans[n].linked("table"):
        raise NotUnderstood("no_measure", clause.spans[n].text)  # its rows, or all its periods added up?
    is_closing = role == "level" and clause.profile.has_readings
    is_single = role in ("rate", "level") or (function is None and lexicon().hinted("level", *names))
    if is_single and not is_closing and function in (None, "sum"):
        return [Subject(f"avg({clause.table.name}.{column.name})", names, single_rows=True)]
    return [
        Subject(
            f"{function or 'sum'}({clause.table.name}.{column.name})",
            names,
            is_closing=is_closing and function in (None, "sum"),
        )
    ]


def _implied(
    clause: Clause, nouns: list[int], counted: list[int | None], *, grouped: bool, rank: int | None, filtered: bool
) -> list[Subject]:
    """What a clause measures when it names no measure. `nouns` are its words for the rows."""
    table = clause.table
    metrics = {name: it for name, it in clause.setting.catalog.metrics.items() if it.table == table.name}
    declared = {name: Subject(name, (name, *metric.synonyms), assumed_for=rank) for name, metric in metrics.items()}
    counts = [name for name, metric in metrics.items() if counts_rows(metric.sql)]
    # A word like "lines" counts rows, and the table's name counts what it is named for.
    of = f"{table.name}.*" if clause.profile.counted and nouns and clause.plays(nouns[0], "rows") else table.name
    count = Subject(counts[0], declared[counts[0]].names) if counts else Subject(f"count({of})", (table.name,))
    asks_count = says(clause.spans, "how_many", "quantity") or clause.plays(rank, "frequent")

    names_money = nouns and lexicon().hinted("money", clause.spans[nouns[0]].text)
    if names_money and not metrics and not says(clause.spans, "how_many"):
        return _sums(clause, nouns[0])  # "the highest sales" is not the most rows of a table called sales
    if clause.free("how_much"):
        raise NotUnderstood("not_a_question")
    is_plain = grouped or ((filtered or clause.free("sum")) and len(counts) == len(metrics))
    if (nouns and (asks_count or is_plain)) or clause.plays(rank, "frequent"):
        is_assumed = not (asks_count or clause.plays(rank, "countable"))
        if nouns and not counts and not clause.plays(nouns[0], "rows") and _holds_summaries(clause, is_assumed):
            raise NotUnderstood("no_measure", clause.spans[nouns[0]].text)
        if is_assumed:
            clause.assume(nouns[0], clause.setting.say("count", table.name))
        clause.use("subject", *clause.free("sum"))
        return [count]
    if asks_count and (distinct := _distinct_count(clause, counted)):
        return [distinct]
    values = [n for n, use in clause.uses.items() if use.startswith("value")]
    counts_values = any(n in values for n in counted) or (asks_count and not counted and values)
    if filtered and not metrics and counts_values:
        return [count]  # "how many bugs"
    if rank is None or not grouped or not metrics:
        raise NotUnderstood("not_a_question")
    if verbs := clause.free("yielding"):
        raise NotUnderstood("no_measure", clause.spans[verbs[0]].text)
    leads_with_count = counts[:1] == list(metrics)[:1]
    if leads_with_count and clause.plays(rank, "highest", "lowest") and not clause.free("problem"):
        return [declared[counts[0]]]
    return [declared[name] for name in metrics if metrics[name].worse] or list(declared.values())


def _holds_summaries(clause: Clause, is_assumed: bool) -> bool:
    """Whether the table is named for its figures, so that the number of its rows says nothing."""
    is_monthly = clause.time is not None and clause.time.grain != "day"
    is_listed = any(is_named_for(clause.table, it) for it in subjects(clause.table.columns[0]))
    return (
        (clause.has_periods_as_columns and (is_assumed or not is_listed))
        or bool(wide_form(clause.table))
        or (is_assumed and is_monthly and any(it.is_number for it in clause.table.columns))
    )


def _distinct_count(clause: Clause, counted: list[int | None]) -> Subject | None:
    """As in "how many regions", which counts a column's values."""
    for n in clause.free():
        column = clause.column(n)
        if not column or (_is_partial(clause, n) and not _is_id(column)):
            continue
        if clause.table.name == WORK_ITEMS and clause.plays(n, "project"):
            continue
        is_totalled = any(m > n for m in clause.free("sum"))  # 時數總共多少 asks for a sum
        if n in counted or clause.plays(n - 1, "distinct") or (has_han(clause.spans[n].text) and not is_totalled):
            clause.use("subject", n, *clause.free("distinct", "sum"))
            return Subject(f"count_distinct({clause.table.name}.{column.name})", (column.name,))
    return None


def _sums(clause: Clause, noun: int) -> list[Subject]:
    columns = [
        it
        for it in clause.table.columns
        if clause.profile.roles[it.name] == "amount" and not lexicon().hinted("level", it.name)
    ]
    if not columns or clause.free(*AGGREGATES[:-1]):
        raise clause.refuse(noun)
    if len(columns) == 1:
        clause.assume(noun, columns[0].name)
    clause.use("subject", *clause.free("sum"))
    return [Subject(f"sum({clause.table.name}.{it.name})", (it.name, clause.table.name)) for it in columns]


def _numeric(clause: Clause, n: int) -> Column | None:
    column = clause.column(n)
    if not column or not column.is_number or column == clause.time:
        return None
    # "How many desks" counts the values of a column called desk, and an id is never added up.
    word = clause.spans[n].text.lower()
    is_plural = word.endswith("s") and not column.name.endswith("s") and key(word) == key(column.name)
    is_code = column.type == "BIGINT" and is_plural and clause.plays(n - 1, "how_many")
    return None if is_code or (_is_id(column) and _is_partial(clause, n)) else column


def _names_rows(clause: Clause, n: int) -> bool:
    """Whether the span is a word for the table's rows themselves."""
    span, table = clause.spans[n], clause.table
    if metrics := span.linked("metric", table.name):
        return all(counts_rows(clause.setting.catalog.metrics[link.name].sql) for link in metrics)
    if (column := clause.column(n)) and not (span.linked("table", table.name) and _is_partial(clause, n)):
        is_named_as_table = bool(span.linked("table", table.name)) and not column.is_number
        if clause.profile.counted and column.name == clause.profile.counted.key[-1]:
            return bool(span.linked("table", table.name)) or _is_partial(clause, n)
        return column.distinct == table.rows and (is_named_as_table or (_is_id(column) and _is_partial(clause, n)))
    return bool(span.linked("table", table.name)) or span.plays("rows")


def _spans_rows(clause: Clause, n: int) -> bool:
    """Whether the span names a thing that takes several rows."""
    column = clause.column(n)
    if column and any(column.name == it.key[-1] for it in clause.profile.things):
        return True
    return bool(clause.profile.counted and n < len(clause.spans) and clause.spans[n].linked("table", clause.table.name))


def _is_id(column: Column) -> bool:
    return is_called(column, "id")


def _is_partial(clause: Clause, n: int) -> bool:
    return clause.spans[n].linked("column", clause.table.name)[0].partial


def _identity(clause: Clause, n: int) -> frozenset[str]:
    links = clause.spans[n].linked("metric", clause.table.name) or clause.spans[n].linked("column", clause.table.name)
    return frozenset(link.name for link in links)
