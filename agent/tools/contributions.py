"""Lays an explained change out as rows: the whole, each main segment, the parts of the first, and what is left."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

from agent.language.figures import Style
from agent.query.changes.dimensions import split_by
from agent.query.changes.search import Found, Split
from agent.query.changes.segments import Change, Segment, Sums
from agent.query.inferences import inferences
from agent.query.kinds import column_style
from agent.results import Explanation, Heading, Result, Rollup, Rows
from agent.run import Run
from agent.tools.tables import evidence_of
from connectors.tables.naming import free_name

SEGMENTS, PARTS = 5, 2  # how many get a row of their own
SHARE = Style(percent=True, decimals=0)
Line = tuple[list[Any], list[Segment], Segment | None]  # its labels, the segments that it covers, and their parent


def with_contributions(whole: Result, rows: Rows, found: Found, run: Run) -> Result:
    """`whole` and `rows` are those of the figure before it was split."""
    assert rows.query and found.split
    splits = [it for it in (found.split, found.inside) if it]
    dimensions, say, words = [it.dimension for it in splits], run.say, run.words.about(rows.query)
    source = split_by(rows.query.sources[0], dimensions, run.catalog)
    grouped = replace(rows.query, by=tuple(it.column.name for it in dimensions), sources=(source,))

    figures = list(_figure_headings(rows, found.change, run))
    labels: list[Heading] = []
    for it in dimensions:
        name = free_name(it.column.name, [each.name for each in (*labels, *figures)])
        labels.append(Heading(name, words.value(it), "label", column_style(it.column)))
    lines = list(_lines(found))
    cells = [_figures(found.change, segments, parent) for _, segments, parent in lines]
    table = [
        [*line[0], *(own[it.name if n else "now"] for n, it in enumerate(figures))]
        for line, own in zip(lines, cells, strict=True)
    ]

    def row_of(*names: Any) -> int:
        return next(n for n, row in enumerate(table, 1) if tuple(row[: len(names)]) == names)

    leaders = [it.segment.label for it in found.split.leaders]
    searched = say.join(dict.fromkeys(map(words.value, found.searched)))
    said = say(f"change_{found.verdict}", searched)
    explanation = Explanation(
        found.verdict,
        said * (found.verdict != "stands_out"),
        tuple(map(row_of, leaders)),
        row_of(leaders[0], found.inside.leaders[0].segment.label) if found.inside else 0,
    )
    names = dict.fromkeys([*rows.tables, *(it.relation.other for it in source.joins)])
    more = evidence_of(run, [run.catalog.tables[it] for it in names], grouped.by)
    data = replace(
        rows,
        headings=(*labels, *figures),
        rows=table,
        total=len(table),
        meaning=run.words.query(grouped),
        notes=tuple(dict.fromkeys([*rows.notes, *inferences(grouped, words), said])),
        behind=tuple(sum(it.both.rows for it in segments) for _, segments, _ in lines),
        tables=tuple(names),
        explanation=explanation,
    )
    both = ("gaps", "reached", "citations", "warnings", "doubts", "filtered")
    merged: dict[str, Any] = {it: tuple(dict.fromkeys(getattr(whole, it) + getattr(more, it))) for it in both}
    return replace(whole, data=data, **merged)


def _lines(found: Found) -> Iterator[Line]:
    assert found.split
    every = [Rollup.ALL] * bool(found.inside)
    yield [Rollup.ALL, *every], found.split.segments, None
    for n, (label, segments) in enumerate(_shown(found.split, found.change, SEGMENTS)):
        yield [label, *every], segments, None
        if found.inside and not n:
            yield from (([label, part], own, segments[0]) for part, own in _shown(found.inside, found.change, PARTS))


def _shown(split: Split, change: Change, most: int) -> list[tuple[Any, list[Segment]]]:
    """The leaders, then the largest contributions either way, and then the others together."""
    leaders = [it.segment for it in split.leaders]
    rest = sorted((it for it in split.segments if it not in leaders), key=lambda it: -abs(change.contribution(it)))
    ordered = [*leaders, *rest]
    if len(ordered) <= most + 1:
        return [(it.label, [it]) for it in ordered]
    return [*((it.label, [it]) for it in ordered[:most]), (Rollup.OTHERS, ordered[most:])]


def _figures(change: Change, segments: Sequence[Segment], parent: Segment | None) -> dict[str, float | None]:
    it = Segment(
        None, *(reduce(Sums.plus, each) for each in zip(*((it.before, it.now) for it in segments), strict=True))
    )
    before, now, contribution = change.figure(it.before), change.figure(it.now), change.contribution(it)
    moved = None if before is None or now is None else now - before
    figures = {"now": now, "previous": before, "change": moved, "share_of_change": contribution / change.amount}
    if change.is_ratio:
        mix = sum(change.mix(each, parent) for each in segments)
        figures |= dict(zip(("share_before", "share_now"), change.weights(it), strict=True))
        figures |= {"mix": mix, "within": contribution - mix}
    else:
        whole = change.whole.before.top
        figures["change_pct"] = moved / abs(before) if before and moved is not None else None
        figures["share_before"] = it.before.top / whole if whole and it.before.top * whole >= 0 else None
    return {name: _tidy(figure) for name, figure in figures.items()}


def _tidy(figure: float | None) -> float | None:
    """Without the last digits, which depend on the order of adding."""
    if figure is None or isinstance(figure, int):
        return figure
    figure = round(float(f"{figure:.13g}"), 10)
    return int(figure) if figure.is_integer() else figure


def _figure_headings(rows: Rows, change: Change, run: Run) -> Iterator[Heading]:
    def share(name: str) -> Heading:
        return Heading(name, run.say(f"header_{name}"), "share", SHARE)

    now, before, moved, growth = rows.headings[:4]
    is_taken = now.name in ("previous", "change", "change_pct", "mix", "within") or now.name.startswith("share_")
    yield from (
        replace(now, name="figure") if is_taken else now,
        replace(before, name="previous"),
        replace(moved, name="change"),
    )
    if change.is_ratio:
        yield from map(share, ("share_before", "share_now"))
        style = replace(moved.style, decimals=2) if moved.style.percent else moved.style
        yield from (replace(moved, name=it, title=run.say(f"header_{it}"), style=style) for it in ("mix", "within"))
    else:
        yield from (replace(growth, name="change_pct"), share("share_before"))
    yield share("share_of_change")
