"""Decides what kind of answer a clause's parts call for, and makes the queries for it."""

from dataclasses import replace
from datetime import date

from agent.language.calendars import shifted
from agent.planners.builtin.goals import Measure, NotUnderstood
from agent.planners.builtin.reading.composing.checks import assumptions_of, check_words
from agent.planners.builtin.reading.composing.groupings import settle_alternatives, settle_leavers, settle_per
from agent.planners.builtin.reading.composing.implied import settled
from agent.planners.builtin.reading.composing.money import keep_currencies_apart, leave_out_failures
from agent.planners.builtin.reading.composing.nouns import drop_unasked_noun, settle_noun
from agent.planners.builtin.reading.composing.rankings import ranking
from agent.planners.builtin.reading.composing.sides import keep_sides_apart
from agent.planners.builtin.reading.composing.sketch import Sketch
from agent.planners.builtin.reading.composing.summaries import summary
from agent.planners.builtin.reading.composing.things import of_figures, of_things
from agent.planners.builtin.reading.parts import Figure
from agent.planners.builtin.reading.vocabulary.senses import Thing


def compose(sketch: Sketch) -> list[Measure]:
    """Raises `NotUnderstood` or `Fork`."""
    sketch.parts = replace(sketch.parts, asks=dict(sketch.parts.asks))  # a follow-up edits them as they were said
    for settle in (_drop_own_year, settle_alternatives, settle_per, settle_leavers):
        settle(sketch)
    goals = summary(sketch) or _goals(sketch)
    check_words(sketch, goals)
    assumptions = assumptions_of(sketch, goals)
    given = ({name: value for name, value in it.arguments.items() if value} for it in goals)
    return [replace(it, arguments=each, assumptions=assumptions) for it, each in zip(goals, given, strict=True)]


def _goals(sketch: Sketch) -> list[Measure]:
    settle_noun(sketch)
    sketch.figures = figures = drop_unasked_noun(sketch, settled(sketch))
    if figures and not any(_is_at_home(it, sketch) for it in figures):
        raise NotUnderstood("not_a_question")  # it is read with the figure's own table as its home
    leave_out_failures(sketch)
    keep_sides_apart(sketch)
    keep_currencies_apart(sketch)
    if sketch.parts.rank:
        return ranking(sketch, figures)
    return of_figures(sketch, figures) if figures else of_things(sketch)


def _is_at_home(figure: Figure, sketch: Sketch) -> bool:
    home = sketch.home
    return figure.of.table == home.name or (isinstance(figure.of, Thing) and figure.of.table in home.reach.paths)


def _drop_own_year(sketch: Sketch) -> None:
    """A table with no dates may be of one year, which its name gives."""
    parts, home = sketch.parts, sketch.home
    years = {int(it.text) for it in home.terms if it.text.isdecimal() and 1900 < int(it.text) < 2100}
    is_dated = home.time or home.has_long_form or any(it.column.is_date for it in home.fields)
    if (
        not (is_dated or parts.compare)
        and parts.periods == [shifted(date(it, 1, 1), "year", 0) for it in years][:2]
        and len(years) == 1
    ):
        parts.periods = []
