"""Draws a chart: as SVG for a page, which the reader's own fonts show, or as a PNG that stands by itself."""

import json
from base64 import b64decode
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from agent.language.lexicon import Language
from agent.language.wording.voice import sentence
from asktrail.charts.bars import bars, waterfall
from asktrail.charts.chart import Chart
from asktrail.charts.lines import lines
from asktrail.charts.looks import DARK, FONT_SIZE, LIGHT, Look, clipped, fonts_for, width_of, wrapped
from asktrail.charts.painter import paint

WIDE, NARROW = 680, 320
MARGINS = {"left": 4, "top": 4, "right": 10, "bottom": 2}  # the reader's fonts may run a little wider
TITLE_SIZE, TITLE_CHARS = 16, 400


class MissingFont(Exception):
    """No font on this machine has some characters of the chart, so a PNG would show them as empty boxes."""


def svg(chart: Chart, dark: bool = False, narrow: bool = False, language: Language = "en") -> str:
    """With no title and no background. Show `chart.notes` beside it."""
    return str(paint("svg", _spec(chart, Look(DARK if dark else LIGHT, NARROW if narrow else WIDE), language)))


def titled_svg(chart: Chart, language: Language = "en", title: str = "", credit: Sequence[str] = ()) -> str:
    """On white, under its title, its notes and the lines of `credit`."""
    look, title = Look(LIGHT, WIDE), sentence(title or chart.measure)
    title = title[:TITLE_CHARS] + "…" * (len(title) > TITLE_CHARS)
    heading = {
        "text": wrapped(title, WIDE - 40, TITLE_SIZE),
        "subtitle": [line for it in (*chart.notes(language), *credit) for line in wrapped(it, WIDE, 12)],
        "anchor": "start", "frame": "bounds", "offset": 18, "color": LIGHT.text, "fontSize": TITLE_SIZE,
        "lineHeight": 22, "subtitleColor": LIGHT.muted, "subtitleFontSize": 12, "subtitlePadding": 8,
        "subtitleLineHeight": 17,
    }  # fmt: skip
    framed = {"title": heading, "background": LIGHT.card, "padding": 28}
    return str(paint("svg", _spec(chart, look, language, **framed)))


def png(chart: Chart, language: Language = "en", title: str = "", credit: Sequence[str] = ()) -> bytes:
    if not (picture := paint("png", titled_svg(chart, language, title, credit))):
        raise MissingFont
    return b64decode(picture)


def _spec(chart: Chart, look: Look, language: Language, **frame: Any) -> str:
    palette = look.palette
    own = iter(palette.series)
    colours = [palette.earlier if it.is_earlier else next(own) for it in chart.series]
    match chart.kind:
        case "bars":
            spec = bars(chart, look, colours)
        case "lines":
            spec = lines(chart, look, colours, language)
        case "waterfall":
            spec = waterfall(chart, look)
    if len(chart.series) > 1:
        names = [clipped(it.name, look.width - 100) for it in chart.series]
        spec["layer"].append(_legend(names, look, colours))
        spec["params"] = [*spec.get("params", ()), {"name": "names", "value": names}]
        spec["resolve"] = {"scale": {"color": "independent"}}
    axis = {
        "title": None, "labelColor": palette.muted, "labelFontSize": 12, "labelPadding": 6, "gridColor": palette.grid,
        "domainColor": palette.grid, "tickColor": palette.grid,
    }  # fmt: skip
    config = {
        "font": fonts_for(json.dumps([asdict(chart), frame, language == "zh" and "萬"], ensure_ascii=False)),
        "view": {"stroke": None},
        "axis": axis,
        "text": {"fontSize": FONT_SIZE, "baseline": "middle"},
        "aria": False,
    }
    sizing = {"type": "fit-x" if chart.kind == "lines" else "pad"}
    return json.dumps(spec | {"config": config, "background": None, "padding": MARGINS, "autosize": sizing} | frame)


def _legend(names: list[str], look: Look, colours: list[str]) -> dict[str, Any]:
    widths, room = [width_of(it) + 36 for it in names], look.width - 20
    legend = {
        "title": None, "orient": "top", "offset": 12, "labelExpr": "names[datum.value]", "labelLimit": 0,
        "labelColor": look.palette.text, "labelFontSize": FONT_SIZE, "symbolType": "circle", "symbolOpacity": 1,
        "columns": len(names) if sum(widths) <= room else max(room // max(widths), 1), "columnPadding": 20,
    }  # fmt: skip
    scale = {"domain": list(range(len(names))), "range": colours}
    return {
        "data": {"values": []},
        "mark": {"type": "circle"},
        "encoding": {"color": {"field": "series", "type": "nominal", "scale": scale, "legend": legend}},
    }
