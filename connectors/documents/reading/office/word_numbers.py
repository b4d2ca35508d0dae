"""Word stores no clause numbers. It counts the paragraphs of each list as it shows them, and so does this."""

import re

from connectors.documents.reading.numerals import numeral
from connectors.documents.reading.office.package import Element, Part, whole
from connectors.documents.reading.office.word_styles import Properties, Styles, W, is_on, properties, value
from connectors.documents.reading.symbols import as_drawn, box_in


class Numbering:
    def __init__(self, document: Part, styles: Styles) -> None:
        roots = [part.root for part in document.linked("numbering")]
        self._styles = styles
        self._lists = {it.get(f"{W}numId"): it for root in roots for it in root.iterfind(f"{W}num")}
        schemes = {it.get(f"{W}abstractNumId"): it for root in roots for it in root.iterfind(f"{W}abstractNum")}
        named = {name: it for it in schemes.values() if (name := value(it, "styleLink"))}
        self._schemes = {id: named.get(value(it, "numStyleLink") or "", it) for id, it in schemes.items()}
        self._counts: dict[Element, dict[int, int]] = {}  # lists of one scheme count together
        self._restarted: set[Element] = set()

    def next_label(self, paragraph: Properties) -> str:
        own = self._lists.get(paragraph.get("numId", ""))
        scheme = None if own is None else self._schemes.get(value(own, "abstractNumId"))
        if own is None or scheme is None:
            return ""
        overrides = _by_depth(own, "lvlOverride")
        levels = _by_depth(scheme, "lvl") | {n: it for n, each in overrides.items() for it in each.iterfind(f"{W}lvl")}
        depth = whole(paragraph.get("ilvl"), self._depth_of_style(paragraph["pStyle"], levels))
        if depth not in levels:
            return ""
        counts = self._counts.setdefault(scheme, {})
        for n in range(depth + 1):
            restart = value(overrides.get(n), "startOverride")
            start = whole(restart or value(levels.get(n), "start"))
            if restart and overrides[n] not in self._restarted:
                self._restarted.add(overrides[n])
                counts[n] = start
            else:
                counts[n] = counts[n] + (n == depth) if n in counts else start
        for n in [n for n in counts if n > depth and depth < whole(value(levels.get(n), "lvlRestart"), n)]:
            del counts[n]
        return _label(levels, depth, counts)

    def _depth_of_style(self, style: str, levels: dict[int, Element]) -> int:
        linked = {value(level, "pStyle"): depth for depth, level in levels.items()}
        return next((linked[it] for it in self._styles.lineage(style) if it in linked), 0)


def _by_depth(parent: Element, name: str) -> dict[int, Element]:
    return {depth: it for it in parent.iterfind(W + name) if 0 <= (depth := whole(it.get(f"{W}ilvl"))) < 9}


def _label(levels: dict[int, Element], depth: int, counts: dict[int, int]) -> str:
    level = levels[depth]
    pattern, look = (value(level, "lvlText") or "")[:100], properties(level.find(f"{W}rPr"))
    if _style(level) == "bullet":
        return box_in(as_drawn(pattern, look.get("rFonts", "")))

    def number(place: re.Match[str]) -> str:
        n = int(place[1]) - 1
        style = _style(levels.get(n))
        is_plain = is_on(level, "isLgl") and style != "decimalZero"
        return numeral(counts[n], "decimal" if is_plain else style) if n in counts else ""

    return "" if look.get("vanish") else re.sub("%([1-9])", number, pattern)


def _style(level: Element | None) -> str:
    """A custom style is followed by the nearest usual one."""
    styles = [] if level is None else [it.get(f"{W}val", "") for it in level.iter(f"{W}numFmt")]
    return styles[-1] if styles else "decimal"
