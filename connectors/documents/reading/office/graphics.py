"""Charts, SmartArt, pictures and equations, which Word and PowerPoint store alike."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

from connectors.documents.reading.blocks import Block, table_blocks, tidy
from connectors.documents.reading.office.package import Element, Part, name_of, whole

CENTIMETRE = 360_000
LARGE_PICTURE = 80 * CENTIMETRE**2  # a logo or a signature is smaller; a pasted table or page is not
EQUATIONS = {"f": "({})/({})", "sSup": "{}^({})", "sSub": "{}_({})", "rad": "{}√({})", "d": "({})"}


def graphic_blocks(graphic: Element, part: Part, area: int) -> list[Block]:
    """Reads a chart or SmartArt, and counts as unread what is neither."""
    kind, unread = graphic.get("uri", "").rpartition("/")[2], part.package.unread
    if kind in ("chart", "chartex"):
        chart = part.target(graphic[0])
        if blocks := list(_chart(chart.root)) if chart else []:
            return blocks
        unread["chart"] += 1
    elif kind == "diagram":
        if diagram := part.target(graphic[0], "dm"):
            return list(_diagram(diagram.root))
        unread["diagram"] += 1
    elif kind == "ole":
        unread["embedded_file"] += 1
    elif kind == "picture" and area > LARGE_PICTURE:
        unread["large_picture"] += 1
    return []


def equation(element: Element) -> str:
    if name_of(element) == "t":
        return element.text or ""
    parts = [equation(child) for child in element if not name_of(child).endswith("Pr") and name_of(child) != "del"]
    pattern = EQUATIONS.get(name_of(element), "")
    if pattern and pattern.count("{}") == len(parts):
        return pattern.format(*parts)
    return ("" if name_of(element) in ("r", "oMath", "e", "num", "den", "sup", "sub") else " ").join(parts)


def _text(element: Element | None) -> str:
    paragraphs = [] if element is None else element.iter("{*}p", "{*}v")
    return tidy(" ".join(it.text or "" if name_of(it) == "v" else _runs(it) for it in paragraphs))


def _runs(paragraph: Element) -> str:
    return "".join(it.text or " " for it in paragraph.iter("{*}t", "{*}br"))


def _chart(root: Element) -> Iterator[Block]:
    """The figures that it draws, as a table with a row for each category."""
    tables: dict[tuple[str, ...], list[list[str]]] = {}  # series with the same categories share one
    axes = [_text(root.find(f".//{{*}}{axis}/{{*}}title")) for axis in ("catAx", "valAx")]
    for series in root.iterfind("{*}chart/{*}plotArea/*/{*}ser"):
        labels, values = (
            _points(next(series.iterchildren(*tags), None)) for tags in (("{*}cat", "{*}xVal"), ("{*}val", "{*}yVal"))
        )
        if places := sorted(values.keys() | labels.keys()) if values else []:
            name = " ".join(dict.fromkeys(filter(None, [_text(series.find("{*}tx")), axes[1]])))
            columns = tables.setdefault(tuple(labels.get(n, str(n + 1)) for n in places), [])
            columns.append([name, *(values.get(n, "") for n in places)])
    for categories, columns in tables.items():
        rows = list(zip([axes[0], *categories], *columns, strict=True))
        yield from table_blocks(rows, int(any(rows[0])), caption=_text(root.find("{*}chart/{*}title")))


def _points(data: Element | None) -> dict[int, str]:
    if data is None:
        return {}
    style, points = data.findtext(".//{*}formatCode") or "", dict[int, str]()
    for level in reversed(data.findall(".//{*}lvl") or [data]):  # an outer category stands only at its first place
        own = {whole(it.get("idx")): _shown(_text(it), it.get("formatCode", style)) for it in level.iter("{*}pt")}
        points = {
            n: tidy(f"{points[max(above)]} {text}") if (above := [m for m in points if m <= n]) else text
            for n, text in own.items()
        }
    return points


def _shown(value: str, style: str) -> str:
    """A stored number as its format shows it: 0.12 may be 12%, and 46023 a date."""
    bare = re.sub(r'"[^"]*"|\[[^]]*]|\\.|General', "", style)
    with suppress(ValueError, OverflowError):
        number = float(value)
        if re.search("[yd]|mmm", bare):
            return (date(1899, 12, 30) + timedelta(number)).isoformat()[: 10 if "d" in bare else 7]
        if "%" in bare:
            return f"{number * 100:.12g}%"
        return f"{number:.15g}" if "." in value and style else value
    return value


def _diagram(root: Element) -> Iterator[Block]:
    """A line for each box, after the name of the box that it belongs under."""
    points = {it.get("modelId"): it for it in root.iterfind("{*}ptLst/{*}pt")}
    links = [it for it in root.iterfind("{*}cxnLst/{*}cxn") if it.get("type", "parOf") == "parOf"]
    children: dict[str | None, list[str | None]] = {}
    for link in sorted(links, key=lambda it: whole(it.get("srcOrd"))):
        children.setdefault(link.get("srcId"), []).append(link.get("destId"))

    def lines(point: str | None, above: str) -> Iterator[Block]:
        if (element := points.pop(point, None)) is not None:
            if text := _text(element.find("{*}t")):
                yield Block(f"{above} > {text}" if above else text)
            for child in children.get(point, []):
                yield from lines(child, text)

    for point in sorted(points, key=lambda it: points[it].get("type") != "doc"):
        yield from lines(point, "")
