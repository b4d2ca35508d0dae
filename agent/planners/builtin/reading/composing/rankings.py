"""Questions with a ranking word: the top groups, the largest or latest rows, or a column's extreme."""

from dataclasses import replace

from agent.language.lexicon import lexicon
from agent.language.thesaurus import is_about
from agent.planners.builtin.goals import Measure, NotUnderstood
from agent.planners.builtin.reading.composing.ends import order_of
from agent.planners.builtin.reading.composing.listings import listing
from agent.planners.builtin.reading.composing.measures import measures
from agent.planners.builtin.reading.composing.scope import on_groups
from agent.planners.builtin.reading.composing.sketch import Sketch, is_fixed
from agent.planners.builtin.reading.composing.things import of_figures
from agent.planners.builtin.reading.lattice.units import CHANGING
from agent.planners.builtin.reading.parts import Figure
from agent.planners.builtin.reading.vocabulary.senses import Property, Quantity, Thing


def ranking(sketch: Sketch, figures: list[Figure]) -> list[Measure]:
    parts, home, rank = sketch.parts, sketch.home, sketch.parts.rank
    assert rank
    if parts.ranks_by_date and not (figures and figures[0].of is rank.sense):
        return [_by_date(sketch, figures)]
    if rank.concepts & {"price"} and any("sell" in it.concepts for it in parts.read_as):
        raise sketch.refuse_rank()  # "the cheapest that we sell" is not the one that sells least
    first, cell = figures[0], _of_one_row(sketch, figures[0])
    if not parts.noun:
        return _extreme(sketch, first, cell)
    if home.is_row(parts.noun) and not parts.gap:
        if not isinstance(first.of, Quantity):
            raise NotUnderstood("no_measure", rank.text)  # counted, they would all tie
        if (
            rank.plays("mass")
            and home.lists_events
            and not parts.says("subject")
            and (parts.top or parts.says("who", "which"))
        ):
            raise sketch.refuse_rank()  # whoever gave the most may have done so in several rows
        if cell and not (parts.by or first.function):
            parts.figures = figures
            return [listing(sketch, parts.shown, cell, order_of(sketch, first))]
    is_of_leaders = parts.top and parts.says("share") and not parts.part  # their share together is no ranking
    if is_of_leaders or parts.shown or first.of == parts.noun or is_fixed(sketch, parts.noun):
        raise sketch.refuse_rank()
    if _asks_for_usual_pay(sketch, first):
        sketch.figures = figures = [replace(first, function="avg"), *figures[1:]]
    return measures(sketch, figures, on_groups(sketch, has_figure=True))


def _asks_for_usual_pay(sketch: Sketch, figure: Figure) -> bool:
    """The job that pays the most is not the one that the most people have."""
    parts, home, noun, pay = sketch.parts, sketch.home, sketch.parts.noun, figure.of
    if not (isinstance(pay, Quantity) and isinstance(noun, Property)):
        return False
    if figure.function or pay.whole or home.is_party(noun) or parts.is_about("spend") or parts.says("share"):
        return False
    is_verb = any(it.sense == pay and lexicon().is_one_of("yielding", it.text) for it in parts.read_as)
    return is_about(pay.name, "salary", "monthly_pay", "yearly_pay") and (is_verb or noun.field in home.about("role"))


def _of_one_row(sketch: Sketch, figure: Figure) -> Quantity | None:
    """The figure, if rows can simply be sorted by it."""
    parts, of = sketch.parts, figure.of
    is_worked = parts.gap or parts.part or parts.per or parts.compares
    is_worked = is_worked or parts.says(*CHANGING, "share", "rate", "ratio", "difference")
    return of if isinstance(of, Quantity) and of.row and not of.where and not is_worked else None


def _by_date(sketch: Sketch, figures: list[Figure]) -> Measure:
    parts, home = sketch.parts, sketch.home
    time, is_of_rows = parts.dated_by or home.time, parts.noun in (None, Thing(home.name)) or home.is_row(parts.noun)
    are_cells = all(isinstance(it.of, Quantity) and not it.function for it in figures)
    if not (time and is_of_rows and are_cells and parts.rank) or parts.by:
        raise sketch.refuse_rank()
    return listing(sketch, parts.shown, time, "highest" if parts.rank.plays("latest") else "lowest")


def _extreme(sketch: Sketch, figure: Figure, cell: Quantity | None) -> list[Measure]:
    """With nothing to rank, "the highest price" is a column's maximum, and "who has it" is a row."""
    parts, rank = sketch.parts, sketch.parts.rank
    if not (cell and rank and rank.plays("highest", "lowest")) or figure.function or (parts.by and parts.top):
        raise sketch.refuse_rank()
    asks_which = parts.says("which") and not parts.says("what", "who")
    if rank.plays("mass") and parts.is_about("spend", "sell"):
        raise sketch.refuse_rank()  # what we spend the most on is not the largest payment
    if asks_which and not parts.says("which_row"):
        raise sketch.refuse("which")  # which what?
    if not parts.by and (parts.top or asks_which or parts.says("who") or rank.sense or "price" in rank.concepts):
        return [listing(sketch, parts.shown, cell, order_of(sketch, figure))]
    parts.rank = None
    return of_figures(sketch, [replace(figure, function="max" if rank.plays("highest") else "min")])
