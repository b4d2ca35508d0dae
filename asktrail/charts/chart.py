"""A chart as data, apart from how it is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from agent.language.figures import Style
from agent.language.lexicon import Language
from agent.language.wording.voice import Voice


@dataclass(frozen=True)
class Point:
    value: float
    text: str  # as the answer writes it


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Point | None]  # one for each category; a missing figure is never drawn as zero
    is_earlier: bool = False  # it is only there to compare with


@dataclass(frozen=True)
class Chart:
    """Bars of several series are grouped. A waterfall's first and last points are levels, with the steps between."""

    kind: Literal["bars", "lines", "waterfall"]
    measure: str
    by: str  # what the categories are
    style: Style  # of every figure in it
    categories: Sequence[str]
    series: Sequence[Series]
    partial: Sequence[str] = ()  # periods that the data covers only in part
    cut: tuple[int, int] | None = None  # how many of the result's rows are drawn, and how many it has
    has_every_column: bool = True

    @property
    def values(self) -> list[float]:
        return [point.value for it in self.series for point in it.points if point]

    @property
    def has_gaps(self) -> bool:
        return any(point is None for it in self.series for point in it.points)

    def notes(self, language: Language) -> list[str]:
        """What a reader must know so as not to misread it. They go wherever the picture goes."""
        say = Voice(language, "asktrail.charts")
        is_unnamed = not self.has_every_column and len(self.series) == 1
        subject = "steps" if self.kind == "waterfall" else "drawn"
        notes = [say(subject, measure=self.measure, by=self.by)] if is_unnamed else []
        notes += [say("cut", drawn=f"{self.cut[0]:,}", total=f"{self.cut[1]:,}")] if self.cut else []
        notes += [say("partial", say.join(self.partial))] if self.partial else []
        return notes + [say("gaps")] * self.has_gaps
