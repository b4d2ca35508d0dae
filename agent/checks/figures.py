"""Finds the figures in a text, with the precision to which each is given."""

import re
from dataclasses import dataclass

from agent.language.periods import Calendar, find_periods
from agent.language.tokens import lowered

MARKER = re.compile(r"\[(\d{1,4}(?:\s*[,，、]\s*\d{1,4})*)\]")
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9}
_SCALES |= {"千": 1e3, "万": 1e4, "百万": 1e6, "千万": 1e7, "亿": 1e8}
_PERCENT = r"%|percent(?:age points?)?|per cent|个百分点"
_FIGURE = re.compile(
    r"(?<![a-z\d_.])(?<![a-z]-)(\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.(\d+))?"
    rf"(?:\s?({_PERCENT})|\s?(百万|千万|[千万亿]|(?:thousand|million|billion|bn|k|m|b)(?![a-z])))?"
)
_LIST_NUMBER = re.compile(r"^\s*\d\d?[.)](?=\s)", re.MULTILINE)


@dataclass(frozen=True)
class Figure:
    text: str
    start: int
    end: int
    number: float  # as written, before any scale
    decimals: int
    scale: float  # 0.01 for a percentage

    @property
    def value(self) -> float:
        return self.number * self.scale

    def states(self, value: float) -> bool:
        """Whether this is the value, exactly or fairly rounded. Signs are left to the wording."""
        # A cell may hold a percentage as 0.12 or as 12.
        scales = (0.01, 1) if self.scale == 0.01 else (self.scale,)
        return any(abs(self.number * it - abs(value)) <= 0.50001 * 10**-self.decimals * it for it in scales)


def figures_in(text: str, calendar: Calendar) -> list[Figure]:
    """Leaves out step markers, list numbers, dates and codes such as AB-12. A bare year stays in: it may be a count."""
    plain = lowered(text)
    skipped = [match.span() for pattern in (MARKER, _LIST_NUMBER) for match in pattern.finditer(plain)]
    skipped += [(it.start, it.end) for it in find_periods(text, calendar) if not plain[it.start : it.end].isdecimal()]
    return [
        Figure(
            text[match.start() : match.end()],
            *match.span(),
            float(f"{match[1].replace(',', '')}.{match[2] or 0}"),
            len(match[2] or ""),
            0.01 if match[3] else _SCALES.get(match[4], 1),
        )
        for match in _FIGURE.finditer(plain)
        if not any(start <= match.start() < end for start, end in skipped)
    ]


def cited_steps(text: str) -> list[int]:
    return list(dict.fromkeys(int(n) for marker in MARKER.findall(text) for n in re.findall(r"\d+", marker)))
