"""Tells when a watched figure has crossed a value. One that stays past it is no news."""

import operator
from dataclasses import dataclass, field
from typing import Literal

from agent.answer.answer import Answer
from agent.language.figures import written
from agent.language.wording.voice import Voice
from asktrail.schedules.checks.changes import listed
from asktrail.schedules.checks.findings import doubts_of, rounded
from asktrail.schedules.checks.gauges import Gauge, gauges_of
from asktrail.schedules.wording import voice
from config.sections import Section

Comparison = Literal[">", "<", ">=", "<="]
_TESTS = {">": operator.gt, "<": operator.lt, ">=": operator.ge, "<=": operator.le}
_NAMES = {">": "above", "<": "below", ">=": "at_least", "<=": "at_most"}


class Unreadable(Exception):
    """The message says why the figure can't be watched now."""


class Threshold(Section):
    column: str
    row: str | None = None  # none for every row
    comparison: Comparison
    value: float
    title: str  # of the column
    by: str = ""  # what each of its rows is, if it has several
    written: str  # the value, with its unit

    def is_past(self, value: float) -> bool:
        return bool(_TESTS[self.comparison](rounded(value), self.value))

    def figure(self, say: Voice) -> str:
        return figure_name(self.title, self.row, self.by, say)

    def in_words(self, say: Voice) -> str:
        return say(f"goes_{_NAMES[self.comparison]}", figure=self.figure(say), value=self.written)


@dataclass(frozen=True)
class Standing:
    """What one check leaves for the next."""

    past: dict[str, bool] = field(default_factory=dict)  # by row
    doubts: list[str] = field(default_factory=list)


def figure_name(title: str, row: str | None, by: str, say: Voice) -> str:
    return say("figure_of_row" if row is not None else "figure_of_any" if by else "figure", title, row or by or "–")


def watch(threshold: Threshold, answer: Answer, before: Standing) -> tuple[Standing, list[str]]:
    """How it stands now, and the news. A row that has gone or a new doubt is news too, as it may hide a crossing."""
    say, (gauge, readings) = voice(answer.language), read(threshold, answer)
    past = {row: value for row, value in readings if threshold.is_past(value)}
    now = Standing({row: row in past for row, _ in readings}, doubts_of(answer))
    news = [
        say(
            f"is_{_NAMES[threshold.comparison]}",
            figure=say("threshold_of", row, gauge.title) if row else gauge.title,
            now=written(value, gauge.style),
            value=threshold.written,
        )
        for row, value in past.items()
        if not before.past.get(row)
    ]
    if gauge.has_lasting_rows and threshold.is_past(0):
        news += [say("threshold_row_gone", row) for row, was in before.past.items() if not was and row not in now.past]
    return now, listed([*news, *(it for it in now.doubts if it not in before.doubts)], say)


def read(threshold: Threshold, answer: Answer) -> tuple[Gauge, list[tuple[str, float]]]:
    """The watched figure of each row that has one. Raises `Unreadable`."""
    say = voice(answer.language)
    gauge = next((it for it in gauges_of(answer) if it.column == threshold.column), None)
    watched = [it for it in gauge.readings if threshold.row in (None, it[0])] if gauge else []
    if gauge and gauge.is_cut and threshold.row is None:
        raise Unreadable(say("threshold_cut", threshold.figure(say)))
    if not (gauge and (readings := [(row, value) for row, value in watched if value is not None])):
        raise Unreadable(say("threshold_missing", threshold.figure(say)))
    return gauge, readings
