"""Lines over time as Vega-Lite. The scale always takes in zero."""

from collections.abc import Iterator
from math import ceil
from typing import Any

from agent.language.lexicon import Language
from asktrail.charts.chart import Chart, Series
from asktrail.charts.looks import Look, on_one_line, width_of

SCALES = {"en": ((1e9, "B"), (1e6, "M"), (1e3, "K")), "zh": ((1e8, "億"), (1e4, "萬"))}
DOTTED_POINTS = 32  # with more, only a point that stands alone gets a dot
AXIS_WIDTH = 70
TICK = "(datum.value < 0 ? '-' : '') + prefix + format(abs(datum.value) / unit, ',~r') + (datum.value ? scale : '')"
Spec = dict[str, Any]


def lines(chart: Chart, look: Look, colours: list[str], language: Language) -> Spec:
    count, palette = len(chart.categories), look.palette
    room = (look.width - AXIS_WIDTH) / count
    every = ceil((max(map(width_of, chart.categories)) + 16) / room)
    x = {
        "field": "x",
        "type": "quantitative",
        "scale": {"domain": [-0.5, count - 0.5], "nice": False, "zero": False},
        "axis": {"values": list(range(count - 1, -1, -every)), "labelExpr": "periods[datum.value]", "grid": False},
    }
    y = {
        "field": "y",
        "type": "quantitative",
        "scale": {"zero": True} | ({"padding": 22} if min(chart.values) < 0 else {}),
        "axis": {"tickCount": 4, "labelExpr": f"{TICK} + suffix", "ticks": False, "domain": False}
        | ({"tickMinStep": 1} if all(isinstance(it, int) for it in chart.values) else {}),
    }
    encoding = {"x": x, "y": y, "color": {"field": "colour", "type": "nominal", "scale": None}}

    def layer(values: list[Spec], mark: Spec, **more: Spec) -> Spec:
        return {"data": {"values": values}, "mark": mark, "encoding": encoding | more}

    points = [it for series, colour in zip(chart.series, colours, strict=True) for it in _points(chart, series, colour)]
    stroke = {"type": "line", "strokeWidth": 2.25 if count <= 60 else 1.5, "strokeCap": "round", "strokeJoin": "round"}
    whole = [it | {"y": None} if it["is_partial"] else it for it in points]
    to_partial = [it if it["is_partial"] or it["is_beside_partial"] else it | {"y": None} for it in points]
    dots = [
        it for it in points if it["y"] is not None and (count <= DOTTED_POINTS or it["is_alone"] or it["is_partial"])
    ]
    dot = {"type": "point", "size": 34, "opacity": 1, "strokeWidth": 1.75}
    layers = [
        layer(whole, stroke | {"invalid": "break-paths-filter-domains"}),
        layer(to_partial, stroke | {"invalid": "break-paths-filter-domains", "strokeDash": [2, 5]}),
        layer([it for it in dots if not it["is_partial"]], dot | {"filled": True}),
        layer([it for it in dots if it["is_partial"]], dot | {"fill": palette.card}),
    ]
    if len(chart.series) == 1:
        text = {"type": "text", "dy": {"expr": "datum.is_dip ? 14 : -13"}, "fontSize": 12}
        layers.append(layer(_labelled(points, room), text, text={"field": "text"}, color={"value": palette.text}))
    # Labels go in as values, and never into an expression.
    values = _units(chart, language) | {"periods": [on_one_line(it) for it in chart.categories]}
    return {
        "width": look.width,
        "height": 190 if look.is_narrow else 240,
        "params": [{"name": name, "value": it} for name, it in values.items()],
        "layer": layers,
    }


def _points(chart: Chart, series: Series, colour: str) -> Iterator[Spec]:
    partial = {n for n, it in enumerate(chart.categories) if it in chart.partial}
    whole = {n for n, it in enumerate(series.points) if it} - partial
    for n, it in enumerate(series.points):
        yield {
            "x": n,
            "y": it.value if it else None,
            "text": on_one_line(it.text) if it else "",
            "colour": colour,
            "is_partial": n in partial,
            "is_beside_partial": bool({n - 1, n + 1} & partial),
            "is_dip": _is_dip(series, n),
            "is_alone": not {n - 1, n + 1} & whole,
        }


def _is_dip(series: Series, n: int) -> bool:
    """Then its figure goes under it, clear of the line, unless that is where the axis is."""
    it, around = series.points[n], [each.value for each in series.points[max(n - 1, 0) : n + 2] if each]
    highest = max(each.value for each in series.points if each) if it else 0
    return bool(it and not 0 <= it.value <= highest / 8 and it.value < sum(around) / len(around))


def _labelled(points: list[Spec], room: float) -> list[Spec]:
    """Every point if there is room, or else the highest."""
    known = [it for it in points if it["y"] is not None]
    return known if max(width_of(it["text"], 12) for it in known) + 6 < room else [max(known, key=lambda it: it["y"])]


def _units(chart: Chart, language: Language) -> dict[str, object]:
    style, largest = chart.style, max(map(abs, chart.values))
    if style.percent:
        return {"prefix": "", "unit": 0.01, "scale": "", "suffix": "%"}
    unit, scale = next((it for it in SCALES[language] if largest >= max(it[0], 10_000)), (1, ""))
    suffix = " " * style.suffix.startswith(" ") + on_one_line(style.suffix)
    return {"prefix": on_one_line(style.prefix), "unit": unit, "scale": scale, "suffix": suffix}
