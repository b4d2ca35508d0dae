"""What a scan found, as rows that an answer can cite."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import floor, log10
from typing import Any

from agent.language.calendars import Period, period_around
from agent.language.figures import Style, is_number, written
from agent.query.plan import Declared, Earlier, Growth, Role, walk
from agent.results import Heading, MetricRows, Rows, Standouts
from agent.run import Run
from agent.tools.scan.looking import Look
from agent.tools.scan.series import Judged
from agent.tools.scan.standouts import standouts

MAX_FINDINGS = 5
MAX_COMPARED = 10
LABELS = ("metric", "by", "segment", "period")


def standout_rows(looks: Sequence[Look], run: Run) -> Standouts:
    say, everything = run.say, [it for look in looks for it in look.judged]
    found, by_table = standouts(everything), {look.subject.table.name: look for look in looks}
    shown, rows = found[:MAX_FINDINGS], list[list[Any]]()
    for it in shown:
        look, expected = by_table[it.table], _rounded(it)
        by = run.words.value(it.divider) if it.divider else None
        labels = [_title(it.heading, look, run), by, it.segment or None, period_label(it.period, run)]
        rows.append([*labels, it.value, expected, (it.value - expected) / abs(expected) if expected else None])
    figures: dict[str, Role] = {"value": "figure", "expected": "previous", "vs_expected": "change"}
    scope = say.join(_scope(looks[0], run))
    behind = [it.result.data for it in shown if isinstance(it.result.data, Rows)]
    ran = behind or [look.rows[1] for look in looks]
    notes = [say("scan_more", written(len(found) - len(shown)))] if len(found) > len(shown) else []
    notes += [
        *(note for look in looks for note in _looked_at(look, run)),
        *(it for each in behind for it in each.notes),
    ]
    return Standouts(
        _headings(figures, Heading("", ""), run), rows, len(rows), say("scan_meaning") + say.aside(scope), tuple(notes),
        _sql(ran), queries=tuple(it.query for it in ran if it.query), tables=tuple(by_table), labels=len(LABELS),
        shape=looks[0].rows[0].shape, row_headings=tuple(_headings(figures, it.heading, run) for it in shown),
        scope=scope, segments=tuple(dict.fromkeys(it.segment for it in everything if it.divider)),
        watched=tuple(dict.fromkeys(_title(it.heading, by_table[it.table], run) for it in everything)),
    )  # fmt: skip


def comparison_rows(looks: Sequence[Look], run: Run) -> MetricRows:
    """Each table's first metric comes before any table's second."""
    say, found = run.say, [(n, at, look, *it) for n, look in enumerate(looks) for at, it in enumerate(_pairs(look))]
    shown = sorted(sorted(found, key=lambda it: (it[1], it[0]))[:MAX_COMPARED], key=lambda it: it[:2])
    rows, notes = list[list[Any]](), list[str]()
    for _, _, look, heading, cells in shown:
        assert look.part
        rows.append([_title(heading, look, run), period_label(look.part, run), *cells])
        query = look.rows[-1].query
        if not (query and query.compare and query.compare.period):
            notes.append(say("scan_no_earlier", run.words.table(look.subject.table.name)))
        elif look.part != look.period or not _unit_of(look.part):
            notes.append(say("told", say("scan_against", *map(run.words.period, (look.part, query.compare.period)))))
        notes += look.rows[-1].notes if look.part == look.period else ()
    notes += [say("scan_more_metrics", len(found) - len(shown))] if len(found) > len(shown) else []
    figures: dict[str, Role] = {"value": "figure", "previous": "previous", "change_pct": "change"}
    labels, meaning = ("metric", "period"), say("overview_meaning") + say.aside(*_scope(looks[0], run))
    return MetricRows(
        _headings(figures, Heading("", ""), run, labels), rows, len(rows), meaning, tuple(notes),
        _sql([look.rows[-1] for look in looks]), tables=tuple(look.subject.table.name for look in looks),
        shape=looks[0].rows[0].shape, labels=len(labels),
        queries=tuple(filter(None, (it.rows[-1].query for it in looks))),
        row_headings=tuple(_headings(figures, it[3], run, labels) for it in shown),
    )  # fmt: skip


def period_label(period: Period, run: Run) -> str:
    year, month = period.start.year, period.start.month
    names = {"month": f"{year}-{month:02}", "quarter": f"{year}-Q{(month + 2) // 3}", "year": str(year)}
    return names.get(_unit_of(period)) or run.words.period(period)


def _unit_of(period: Period) -> str:
    units = ("day", "week", "month", "quarter", "year")
    return next((it for it in units if period_around(period.start, it) == period), "")


def _pairs(look: Look) -> Iterator[tuple[Heading, list[Any]]]:
    """Each metric that has a figure, with the one before and the growth."""
    found = look.rows[-1]
    assert found.query
    cells = {it.formula: cell for it, cell in zip(found.query.measures, found.rows[0], strict=True)}
    for it, heading in zip(found.query.measures, found.headings, strict=True):
        if it.role == "figure" and is_number(value := cells[it.formula]):
            before = Earlier(it.formula)
            yield heading, [value, cells.get(before), cells.get(Growth(it.formula, before))]


def _headings(figures: dict[str, Role], like: Heading, run: Run, labels: Sequence[str] = LABELS) -> tuple[Heading, ...]:
    def heading(name: str, role: Role) -> Heading:
        title = run.say("header_growth" if name == "change_pct" else f"header_{name}")
        if role == "change":
            return Heading(name, title, role, Style(percent=True, decimals=1), "ratio")
        if role == "label":
            return Heading(name, title, role)
        return replace(like, name=name, title=like.title if role == "figure" and like.title else title, role=role)

    return (*(heading(name, "label") for name in labels), *map(heading, figures, figures.values()))


def _title(heading: Heading, look: Look, run: Run) -> str:
    """An inferred metric says its table, since several may have an amount."""
    query, table = look.rows[0].query, run.words.table(look.subject.table.name)
    formulas = [it.formula for it in (query.measures if query else ()) if it.name == heading.name]
    if heading.kind in ("count", "distinct") or any(isinstance(it, Declared) for it in walk(*formulas)):
        return heading.title
    return heading.title if table in heading.title else run.say("column_of", column=heading.title, table=table)


def _scope(look: Look, run: Run) -> list[str]:
    query = look.rows[0].query
    return list(map(run.words.condition, query.sources[0].where)) if query and look.subject.filters else []


def _looked_at(look: Look, run: Run) -> Iterator[str]:
    say, words = run.say, run.words
    assert look.part
    metrics = say.join(dict.fromkeys(it.heading.title for it in look.judged))
    columns = say.join(dict.fromkeys(words.value(it.divider) for it in look.judged if it.divider))
    period = period_label(look.part, run) + say.aside(*_scope(look, run))
    table, template = words.table(look.subject.table.name), "scan_looked_by" if columns else "scan_looked"
    yield say(template, table=table, metrics=metrics, period=period, columns=columns)
    seen = {it.heading.name for it in look.judged}
    if thin := [_title(it, look, run) for it in look.rows[0].headings if it.name not in seen]:
        yield say("scan_thin", say.join(thin))


def _rounded(it: Judged) -> int | float:
    """An estimate gets three significant digits, and a count none after the point."""
    expected = it.surprise.expected
    places = 2 - floor(log10(abs(expected))) if expected else 0
    is_whole = places <= 0 or (isinstance(it.value, int) and abs(expected) >= 1)
    return int(round(expected, min(places, 0))) if is_whole else round(expected, places)


def _sql(results: Sequence[Rows]) -> str:
    return ";\n".join(dict.fromkeys(it.sql for it in results))
