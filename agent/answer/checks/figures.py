"""Finds the figures in a text, with the precision to which each is given."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from agent.language.calendars import Calendar
from agent.language.lexicon import lexicon
from agent.language.periods import find_periods
from agent.language.tokens import lowered

MARKER = re.compile(r"\[(\d{1,4}(?:\s*[,，、]\s*\d{1,4})*)\]")
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9}
_SCALES |= {"千": 1e3, "万": 1e4, "百万": 1e6, "千万": 1e7, "亿": 1e8}
_PERCENT = r"%|percent(?:age points?)?|per cent|个百分点"
_FIGURE = re.compile(
    r"(?<![a-z\d_.])(?<![a-z]-)(\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.(\d+))?"
    rf"(?:\s?({_PERCENT})|\s?(百万|千万|[千万亿]|(?:thousand|million|billion|bn|k|m|b)(?![a-z])))?"
)
_SIGN = re.compile(r"[\s(:|]([-+−])(?:[a-z]{0,3}[$£€¥])?$")
MAX_ROUNDING = 0.1  # "2K" is no fair way to write 1,600
_SHORT_DATES = re.compile(r"\d\d?/\d\d?\s*[-–~至到]\s*\d\d?/\d\d?")
LIST_NUMBER = re.compile(r"^\s*\d\d?[.)](?=\s)", re.MULTILINE)


@dataclass(frozen=True)
class Figure:
    text: str
    start: int
    end: int
    number: float  # as written, before any scale
    decimals: int
    scale: float  # 0.01 for a percentage
    sign: str  # if one is written; words such as "less" are left to other checks
    hedged: bool

    @property
    def value(self) -> float:
        return self.number * self.scale

    def states(self, value: float, *, in_percent: bool = False) -> bool:
        """Whether this is the value, exactly or fairly rounded. `in_percent`: the value may be 12 for 12%."""
        for scale in (0.01, 1) if in_percent and self.is_percent else (self.scale,):
            error = abs(self.number * scale - abs(value))
            if error <= self._leeway * scale and error <= MAX_ROUNDING * abs(value):
                return value >= 0 if self.sign == "+" else value <= 0 or self.sign != "-"
        return False

    def sizes(self) -> list[tuple[float, float]]:
        """Ranges that hold the size of every value that it could state."""
        margin = 2 * self._leeway + self.number * 1e-9
        scales = (self.scale, 1) if self.is_percent else (self.scale,)
        return [((self.number - margin) * scale, (self.number + margin) * scale) for scale in scales]

    @cached_property
    def _leeway(self) -> float:
        digits = f"{self.number:.0f}"
        # "About 1,600" is rounded to hundreds; a bare "1,600" is not.
        places = self.decimals or (len(digits.rstrip("0")) - len(digits) if self.hedged and self.number else 0)
        return 0.50001 * 10.0**-places

    @property
    def is_percent(self) -> bool:
        return self.scale == 0.01


def figures_in(text: str, calendar: Calendar) -> list[Figure]:
    """Leaves out step markers, list numbers, dates and codes such as AB-12. A bare year stays in: it may be a count."""
    plain = lowered(text)
    skipped = [match.span() for pattern in (MARKER, LIST_NUMBER, _SHORT_DATES) for match in pattern.finditer(plain)]
    skipped += [(it.start, it.end) for it in find_periods(text, calendar) if not plain[it.start : it.end].isdecimal()]
    matches = (it for it in _FIGURE.finditer(plain) if not any(start <= it.start() < end for start, end in skipped))
    return [_figure(match, text) for match in matches]


def _figure(match: re.Match[str], text: str) -> Figure:
    (start, end), (whole, decimals, percent, scale) = match.span(), match.groups("")
    before = match.string[max(0, start - 18) : start]
    sign = _SIGN.search(before[-6:])
    return Figure(
        text[start:end],
        start,
        end,
        number=float(f"{whole.replace(',', '')}.{decimals or 0}"),
        decimals=len(decimals),
        scale=0.01 if percent else _SCALES.get(scale, 1),
        sign=sign[1].replace("−", "-") if sign else "",
        hedged=lexicon().cued("hedges", before) or "~" in before[-5:],
    )


def scaled_by(figure: Figure, heading: str) -> Figure:
    """A table may give the scale once, in a column's heading."""
    unit = re.search(r"%|百万|千万|[千万亿]|(?<![a-z])(thousand|million|billion|bn|k|m)s?(?![a-z])", lowered(heading))
    return replace(figure, scale=_SCALES.get(unit[1] or unit[0], 0.01)) if unit and figure.scale == 1 else figure


def cited_steps(text: str) -> list[int]:
    return list(dict.fromkeys(int(n) for marker in MARKER.findall(text) for n in re.findall(r"\d+", marker)))
