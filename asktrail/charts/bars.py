"""Bars and waterfalls as Vega-Lite. They lie on their side, so that long labels fit, and each has its figure."""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

from asktrail.charts.chart import Chart, Point, Series
from asktrail.charts.looks import Look, clipped, on_one_line, width_of

BAR, GROUPED_BAR, SPACE, LABEL_HEIGHT = 20, 15, 12, 19
LABEL_SHARE = 0.36  # of the width; longer labels stand above their bars
SMALL_CHANGE = 0.2  # of the whole scale
PARTIAL_OPACITY = 0.45
Spec = dict[str, Any]


def bars(chart: Chart, look: Look, colours: list[str]) -> Spec:
    def bar(n: int, series: Series, colour: str) -> Spec:
        point = series.points[n] or Point(0, "–")
        colour = look.palette.series[1] if point.value < 0 and len(chart.series) == 1 else colour
        is_partial = any(it in chart.categories[n] or it == series.name for it in chart.partial)
        return _bar(0, point, colour) | {"opacity": PARTIAL_OPACITY if is_partial else 1}

    groups = [[bar(n, *it) for it in zip(chart.series, colours, strict=True)] for n in range(len(chart.categories))]
    return _laid_out(chart, groups, look, [0, *chart.values], lambda bars: [_rule(look, [{"x": 0}])])


def waterfall(chart: Chart, look: Look) -> Spec:
    """Where steps from zero would be too small to see, the levels are marks, so that no bar is cut short."""
    first, *steps, last = (it for it in chart.series[0].points if it)
    levels, (up, down, *_) = list(accumulate((it.value for it in steps), initial=first.value)), look.palette.series
    is_zoomed = max(levels) - min(levels) < SMALL_CHANGE * max(map(abs, levels))
    start, end = (
        _bar(it.value, Point(0, it.text), look.palette.text) if is_zoomed else _bar(0, it, look.palette.earlier)
        for it in (first, last)
    )
    moves = [_bar(level, it, up if it.value > 0 else down) for level, it in zip(levels, steps, strict=False)]

    def links(bars: list[Spec]) -> list[Spec]:
        ends = [{"x": x, "y": a["y2"], "y2": b["y"]} for x, a, b in zip(levels, bars, bars[1:], strict=False)]
        return [_rule(look, ends, y=_at("y"), y2={"field": "y2"})]

    return _laid_out(chart, [[it] for it in (start, *moves, end)], look, levels + [0] * (not is_zoomed), links)


def _bar(start: float, point: Point, colour: str) -> Spec:
    low, high = sorted((start, start + point.value))
    return {"x": low, "x2": high, "text": on_one_line(point.text), "colour": colour, "opacity": 1}


def _laid_out(
    chart: Chart, groups: list[list[Spec]], look: Look, scale: list[float], rules: Callable[[list[Spec]], list[Spec]]
) -> Spec:
    """Heights are in pixels from the top."""
    widest = max(map(width_of, chart.categories))
    is_above = widest > LABEL_SHARE * look.width
    left, thickness = 0 if is_above else widest + SPACE, BAR if len(chart.series) == 1 else GROUPED_BAR
    right = min(max(width_of(it["text"]) for group in groups for it in group) + SPACE, look.width // 2)
    labels, placed, top = [], [], SPACE // 2
    for category, group in zip(chart.categories, groups, strict=True):
        height = len(group) * (thickness + 2) - 2
        labels.append({"text": clipped(category, look.width), "y": top + (7 if is_above else height / 2)})
        top += LABEL_HEIGHT * is_above
        for n, it in enumerate(group):
            y = top + n * (thickness + 2)
            placed.append(it | {"y": y, "y2": y + thickness, "middle": y + thickness / 2})
        top += height + SPACE

    low, high = min(scale), max(scale)
    along = {"domain": [low, high if high > low else low + 1], "range": [left + 2, look.width - right]}
    x = {"field": "x", "type": "quantitative", "axis": None, "scale": along | {"nice": False, "zero": False}}
    shape = {
        "data": {"values": [it for it in placed if it["x2"] > it["x"]]},
        "mark": {"type": "rect", "cornerRadius": 3},
        "encoding": {"x": x, "x2": {"field": "x2"}, "y": _at("y"), "y2": {"field": "y2"}}
        | {"fill": _as_given("colour"), "opacity": _at("opacity")},
    }
    ticks = {
        "data": {"values": [it for it in placed if it["x2"] == it["x"] and chart.kind == "waterfall"]},
        "mark": {"type": "rule", "strokeWidth": 3, "strokeCap": "round"},
        "encoding": {"x": x, "y": _at("y"), "y2": {"field": "y2"}, "stroke": _as_given("colour")},
    }
    figures = {
        "data": {"values": placed},
        "mark": {"type": "text", "align": "left", "dx": 7, "color": look.palette.text},
        "encoding": {"x": x | {"field": "x2"}, "y": _at("middle"), "text": {"field": "text"}},
    }
    names = {
        "data": {"values": labels},
        "mark": {"type": "text", "align": "left" if is_above else "right", "color": look.palette.muted}
        | {"x": 0 if is_above else left - SPACE + 2},
        "encoding": {"y": _at("y"), "text": {"field": "text"}},
    }
    lines = [it | {"encoding": it["encoding"] | {"x": x}} for it in rules(placed) if not is_above]
    return {"width": look.width, "height": top - SPACE // 2, "layer": [*lines, shape, ticks, figures, names]}


def _rule(look: Look, values: list[Spec], **encoding: Spec) -> Spec:
    return {"data": {"values": values}, "mark": {"type": "rule", "color": look.palette.earlier}, "encoding": encoding}


def _at(field: str) -> Spec:
    return {"field": field, "type": "quantitative", "scale": None}


def _as_given(field: str) -> Spec:
    return {"field": field, "type": "nominal", "scale": None}
