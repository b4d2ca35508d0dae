"""Decides which of an answer's figures a limit is on, and puts the limit into that figure's unit."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import cast

from agent.answer.answer import Answer
from agent.language.figures import figures_in, written
from agent.language.wording.voice import Voice
from asktrail.schedules.checks.gauges import Gauge, gauges_of
from asktrail.schedules.checks.thresholds import Comparison, Threshold, figure_name
from asktrail.subscriptions.replies import Refusal
from asktrail.subscriptions.requests import Limit, Subscribe
from asktrail.subscriptions.words import listed
from config.settings import Settings
from connectors.text import Glossary, stems

OFFERED = 60


@dataclass(frozen=True)
class Figure:
    gauge: Gauge
    row: str | None = None  # none for every row

    @property
    def key(self) -> str:
        return ascii([self.gauge.column, self.row])

    @property
    def values(self) -> list[float]:
        return [value for row, value in self.gauge.readings if self.row in (None, row) and value is not None]

    def name(self, say: Voice) -> str:
        return figure_name(self.gauge.title, self.row, self.gauge.by, say)


class Figures:
    def __init__(self, answer: Answer, title: str, settings: Settings, say: Voice) -> None:
        self._all = [it for gauge in gauges_of(answer) for it in _figures(gauge)]
        self._title, self._say = title, say
        self._glossary = Glossary(settings.glossary).with_groups({n: it.synonyms for n, it in settings.metrics.items()})

    def threshold(self, request: Subscribe, limit: Limit) -> Threshold:
        """Raises `Refusal`."""
        if not self._all:
            raise Refusal("no_figure")
        figure = self._chosen(request, limit)
        value, style = self._in_its_unit(limit, figure), figure.gauge.style
        comparison = limit.comparison
        if comparison in ("passes", "reaches"):
            comparison = ("<" if value < min(figure.values) else ">") + "=" * (comparison == "reaches")
        # Every digit that was typed is said back.
        places = -int(Decimal(f"{value * (100 if style.percent else 1):.13g}").normalize().as_tuple().exponent)
        return Threshold(
            column=figure.gauge.column,
            row=figure.row,
            comparison=cast(Comparison, comparison),
            value=value,
            title=figure.gauge.title,
            by=figure.gauge.by,
            written=written(value, replace(style, decimals=max(places, 0))),
        )

    def is_whole_answer(self, subject: str) -> bool:
        """Whether those words stand for the answer, and not for a part of it or for something else."""
        rows = self._words(it.row for it in self._all if it.row)
        named = self._words([self._title, *(name for it in self._all for name in (it.gauge.title, it.gauge.column))])
        return _meaningful(subject) <= named - rows

    def _chosen(self, request: Subscribe, limit: Limit) -> Figure:
        if request.figure is not None:
            found = [it for it in self._all if request.figure in ("", it.key)]
        elif wanted := _meaningful(request.subject):
            found = self._named(wanted, "") or self._named(wanted, self._title)
        else:
            in_percent = [it for it in self._all if limit.scale == 0.01 and "%" in it.gauge.style.unit]
            found = _likeliest(in_percent or self._all)
        if len(found) == 1:
            return found[0]
        offered = {it.key: it.name(self._say) for it in sorted(self._all, key=_order)[:OFFERED]}
        names = self._say.join([*list(offered.values())[:8], "…" * (len(offered) > 8)], "semicolon")
        template = "no_such_figure" if request.subject and not found else "which_figure"
        raise Refusal(template, names, request.subject, figures=offered)

    def _named(self, wanted: set[str], context: str) -> list[Figure]:
        def words(it: Figure) -> set[str]:
            own = it.gauge.rows if len(it.gauge.rows) == 1 else [it.row or ""]
            labels = [part for row in own for part in (row, *row.split(", "))]
            return self._words([it.gauge.title, it.gauge.column, it.gauge.by, *labels]) | self._words(
                [context]
            ) - self._words(it.gauge.rows)

        found = [it for it in self._all if wanted <= words(it)]
        exact = [it for it in found if wanted in (_meaningful(it.gauge.title), _meaningful(it.row or ""))]
        return _likeliest(exact or found)

    def _in_its_unit(self, limit: Limit, figure: Figure) -> float:
        style, is_percent = figure.gauge.style, limit.scale == 0.01
        known = f"{style.unit} {figure.gauge.title} {figure.gauge.column} {self._title}"
        if not self._fits(limit.unit, style.unit, known) or (is_percent and "%" not in style.unit):
            raise Refusal("other_unit", figure.name(self._say), written(figure.values[0], style))
        if style.percent and not is_percent and (limit.scale != 1 or 0 < abs(limit.number) <= 1):
            raise Refusal("give_percent", figure.name(self._say))
        if "%" in style.unit:
            return float(f"{limit.number / (100 if style.percent else 1):.13g}")
        # A column may be in thousands already.
        own = max(
            (figures_in(f"1 {word}")[0].scale for word in style.suffix.split() if len(word) > 1 or word in "千萬億kKM"),
            default=1,
        )
        return float(f"{limit.number * (limit.scale / own if limit.scale != 1 else 1):.13g}")

    def _fits(self, typed: str, unit: str, known: str) -> bool:
        """A currency is compared only with a figure that has a unit."""
        signs = [it for it in typed.split() if it[-1] in "$£€¥"]
        words = _meaningful(" ".join(it for it in typed.split() if it not in signs))
        return words <= self._words([known]) and (not unit or all(it in unit.lower() for it in signs))

    def _words(self, texts: Iterable[str]) -> set[str]:
        names = (name for text in texts for name in self._glossary.names_for(text))
        return {word for name in names for word in stems(name.replace("_", " "))}


def _figures(gauge: Gauge) -> Iterator[Figure]:
    yield Figure(gauge)
    if len(set(gauge.rows)) == len(gauge.rows) > 1:
        yield from (Figure(gauge, row) for row, value in gauge.readings if value is not None)


def _order(figure: Figure) -> tuple[bool, bool]:
    return figure.row is not None, not figure.gauge.is_main


def _likeliest(figures: list[Figure]) -> list[Figure]:
    best = min(map(_order, figures), default=None)
    return [it for it in figures if _order(it) == best]


def _meaningful(text: str) -> set[str]:
    return set(stems(text.replace("_", " "))) - {word for it in listed("naming") for word in stems(it)}
