"""Decides what kind of answer a clause's parts call for, and makes the queries for it."""

import re
from copy import copy
from dataclasses import replace
from datetime import date

from agent.language.calendars import shifted
from agent.language.thesaurus import is_about, terms_of
from agent.language.tokens import lowered
from agent.planners.builtin.goals import Measure, NotUnderstood
from agent.planners.builtin.reading.composing.figures import settled
from agent.planners.builtin.reading.composing.listings import listing, names_rows, person
from agent.planners.builtin.reading.composing.measures import measures
from agent.planners.builtin.reading.composing.ranks import order_of
from agent.planners.builtin.reading.composing.scope import bounded
from agent.planners.builtin.reading.composing.sketch import Sketch, described, is_fixed
from agent.planners.builtin.reading.composing.summaries import summary
from agent.planners.builtin.reading.parts import Bound, Figure, Subject
from agent.planners.builtin.reading.units import Unit
from agent.planners.builtin.reading.vocabulary.amounts import SUMS, worths
from agent.planners.builtin.reading.vocabulary.senses import Echo, Holds, Property, Quantity, Thing
from agent.planners.builtin.reading.vocabulary.sheet import DOCUMENTS, PLACES, mentions_concept
from agent.planners.builtin.reading.vocabulary.tables import terms_around
from agent.query.plan import Field, Test, fields_in
from connectors.text import has_han

_EVENTS = ("leave", "cancelled", "no_show", "churned", "return", "complaint")
_LENGTHS = ("duration", "hour", "minute", "day", "tenure", "night", "downtime", "distance")


def compose(sketch: Sketch) -> list[Measure]:
    """Raises `NotUnderstood` or `Fork`."""
    sketch.parts = copy(sketch.parts)
    sketch.parts.asks = dict(sketch.parts.asks)
    _drop_own_year(sketch)
    _read_alternatives(sketch)
    _read_per(sketch)
    goals = summary(sketch) or _goals(sketch)
    _check_passed(sketch)
    _check_now(sketch)
    parts = sketch.parts
    if parts.says("each") and not (
        parts.by
        or parts.noun
        or parts.per
        or parts.sides
        or parts.figures[1:]
        or goals[1:]
        or parts.compare
        or parts.periods[1:]
        or parts.gap
        or parts.shown
    ):
        raise sketch.refuse("each")

    for unit in sketch.parts.read_as:
        if unit.sense and not (sketch.home.is_tracker and isinstance(unit.sense, Holds | Thing)):
            sketch.assume(unit.text, described(unit.sense, sketch.setting))
    _note_cancelled_rows(sketch, goals)
    assumptions = tuple(dict.fromkeys(sketch.assumptions))
    return [
        replace(it, arguments={k: v for k, v in it.arguments.items() if v}, assumptions=assumptions) for it in goals
    ]


def _goals(sketch: Sketch) -> list[Measure]:
    parts, home = sketch.parts, sketch.home
    if parts.says("where") and not (parts.noun and parts.says("subject", "list")) and not parts.shown:
        places = _places(sketch)
        if parts.rank and not parts.noun:
            parts.noun = (
                places[0] if not places[1:] else sketch.pick({described(it, sketch.setting): it for it in places})
            )
        elif not parts.rank:
            parts.shown = places
    elif parts.says("who") and not parts.noun and not parts.shown and not (home.is_tracker and not parts.rank):
        parts.noun = person(sketch)
    if parts.says("when") and not parts.noun and parts.rank and not parts.rank.plays("latest", "earliest"):
        parts.noun = "month"
    if parts.rank and not parts.noun and parts.by and parts.says("each") and parts.figures and home.is_register:
        parts.noun = Thing(home.name)
    if parts.rank and not parts.noun and len(parts.by) == 1 and not parts.says("each"):
        parts.noun, parts.by = parts.by[0], []
    if parts.rank and not parts.noun and not parts.by:
        parts.noun = _implied_noun(sketch)
    figures = settled(sketch)
    if figures and not any(
        it.of.table == home.name or (isinstance(it.of, Thing) and it.of.table in home.reach.paths) for it in figures
    ):
        raise NotUnderstood("not_a_question")  # it is read with the figure's own table as its home
    tested = [it.figure for it in (*parts.where, *parts.part) if isinstance(it, Bound) and it.figure]
    if parts.says("length") and not any(map(_is_a_length, (*figures, *tested))):
        raise sketch.refuse("length")
    is_asked = parts.rank or parts.says("subject", "who", "list") or any(isinstance(it, Bound) for it in parts.where)
    if figures and not parts.figures and not is_asked and isinstance(parts.noun, Thing | Property):
        if isinstance(parts.noun, Property) and not (
            home.is_party(parts.noun) or parts.noun == home.whole or parts.noun.field in home.about("product")
        ):
            raise NotUnderstood("unplaced_words", described(parts.noun, sketch.setting))
        if parts.function == "avg":
            figures = [replace(it, per=parts.noun) for it in figures]
        parts.passed, parts.noun = (
            [
                *parts.passed,
                *([("", parts.noun)] if isinstance(parts.noun, Thing) and not home.is_party(parts.noun) else []),
            ],
            None,
        )
    if parts.rank:
        return _ranking(sketch, figures)
    return _of_figures(sketch, figures) if figures else _of_things(sketch)


def _places(sketch: Sketch) -> list[Subject]:
    home = sketch.home
    own: list[Subject] = [Property(it) for it in home.document.about(*PLACES) if home.document.role(it) == "label"]
    if not (found := own + [Thing(it.name) for it in home.document.parents.values() if it.is_about(*PLACES)]):
        raise sketch.refuse("where")
    return found


def _implied_noun(sketch: Sketch) -> Subject | None:
    """What sells is a product, and what overspends is whatever the budget is divided by."""
    parts, home = sketch.parts, sketch.home
    if parts.gap:
        labels = [it for it in home.fields if home.role(it) == "label"]
        return Property(max(labels, key=lambda it: it.column.distinct)) if labels else None
    if not (parts.says("trading") and parts.says("what")):
        return None
    products: list[Subject] = [Thing(it) for it in home.reach.paths if home.at(it).is_about("product")]
    if not (products := products or [Property(it) for it in home.about("product") if home.role(it) == "label"]):
        raise sketch.refuse("what")
    return products[0]


def _ranking(sketch: Sketch, figures: list[Figure]) -> list[Measure]:
    parts, home, rank = sketch.parts, sketch.home, sketch.parts.rank
    assert rank
    noun, first = parts.noun, next(iter(figures), None)
    if rank.plays("latest", "earliest") and not (first and first.of is rank.sense):
        time = parts.dated_by or home.time
        if (
            not time
            or parts.by
            or (noun and not (home.is_row(noun) or noun == home.whole == Thing(home.name)))
            or any(it.function or not isinstance(it.of, Quantity) for it in figures)
        ):
            raise NotUnderstood("unplaced_words", rank.text)
        return [listing(sketch, parts.shown, time, "highest" if rank.plays("latest") else "lowest")]
    assert first
    is_plain = not (
        parts.gap
        or parts.part
        or parts.per
        or parts.compare
        or parts.periods[1:]
        or parts.says("share", "rate", "ratio", "growth", "rose", "fell", "difference")
    )
    quantity = first.of if isinstance(first.of, Quantity) and first.of.row and not first.of.where else None
    if not noun:
        if not (
            quantity
            and is_plain
            and rank.plays("highest", "lowest")
            and not first.function
            and not (parts.by and parts.top)
        ):
            raise NotUnderstood("unplaced_words", rank.text)
        if parts.says("which") and not (
            parts.says("what", "who") or has_han(parts.asks["which"]) or " " in parts.asks["which"]
        ):
            raise sketch.refuse("which")  # which what?
        if not parts.by and (
            parts.top or parts.says("who") or (parts.says("which") and not parts.says("what")) or rank.sense
        ):
            return [listing(sketch, parts.shown, quantity, order_of(sketch, first))]
        parts.rank = None  # "the highest price" is a column's maximum
        return _of_figures(sketch, [replace(first, function="max" if rank.plays("highest") else "min")])
    if home.is_row(noun) and not parts.gap:
        if not isinstance(first.of, Quantity):
            raise NotUnderstood("no_measure", rank.text)  # counted, they would all tie
        if (
            quantity
            and is_plain
            and not parts.by
            and not (quantity.whole and not first.function and home.profile.has_readings)
        ):
            parts.figures = figures
            return [listing(sketch, parts.shown, quantity, order_of(sketch, first))]
    if (
        (parts.top and parts.says("share") and not parts.part)
        or first.of == noun
        or is_fixed(sketch, noun)
        or parts.shown
    ):
        raise NotUnderstood("unplaced_words", rank.text)
    return measures(sketch, figures, _on_groups(sketch, has_figure=True))


def _of_figures(sketch: Sketch, figures: list[Figure]) -> list[Measure]:
    parts, home, first = sketch.parts, sketch.home, figures[0]
    if parts.shown:
        if not all(isinstance(it.of, Quantity) and not it.function for it in figures) or not (
            home.is_row(parts.noun) or names_rows(sketch)
        ):
            raise NotUnderstood("unplaced_words", *(described(it, sketch.setting) for it in parts.shown))
        return [listing(sketch, parts.shown)]
    if parts.function and not (parts.function == "sum" or parts.per):
        raise NotUnderstood("unplaced_words", sketch.setting.say(parts.function, "").strip())
    if isinstance(first.of, Thing | Property) and is_fixed(sketch, first.of) and not parts.by:
        raise NotUnderstood("not_a_question")  # there is one of it, so something else is meant
    if (
        not {"staff", "headcount"}.isdisjoint(parts.concepts)
        and first.of == Thing(home.name)
        and not home.is_party(first.of)
    ):
        sketch.cost += 2  # its rows are not people
    if (
        isinstance(first.of, Thing | Property)
        and len(figures) == 1
        and not (parts.noun or home.is_row(first.of) or parts.part or parts.per)
    ):
        # To count those whose own total passes a mark, or that are two joins away, each is given a row.
        is_far = len(home.reach.paths.get(first.of.table, [()])[0]) > isinstance(first.of, Thing)
        parts.noun = first.of
        if (having := _on_groups(sketch, has_figure=False, is_counting=True)) or (
            is_far and not (parts.by or parts.periods[1:])
        ):
            if parts.by:
                raise NotUnderstood("not_a_question")
            tested = list(dict.fromkeys(bounded(it, sketch) for it in having))
            return measures(sketch, tested or [Figure(Thing(home.name, as_lines=True))], having, "listing")
        parts.noun = None
    if len({it.of.table for it in figures}) > 1 and not (
        parts.gap or parts.says("share", "ratio", "difference", "than", "compare")
    ):
        return [it for figure in figures for it in measures(sketch, [figure], _on_groups(sketch, has_figure=True))]
    return measures(sketch, figures, _on_groups(sketch, has_figure=True))


def _of_things(sketch: Sketch) -> list[Measure]:
    """With no figure named, things are counted or listed."""
    parts, home, noun = sketch.parts, sketch.home, sketch.parts.noun
    rows = Figure(Thing(home.name))
    is_implicit = (
        parts.where
        or parts.part
        or parts.sides
        or parts.dated_by
        or parts.shown
        or (parts.by and parts.says("how_many", "breakdown"))
    )
    if (isinstance(noun, str) and not any(isinstance(it, Bound) for it in parts.where)) or not (noun or is_implicit):
        raise NotUnderstood("not_a_question")
    if parts.function not in ("", "sum") and not parts.per:
        raise NotUnderstood("unplaced_words", sketch.setting.say(parts.function, "").strip())
    if having := _on_groups(sketch, has_figure=False):
        parts.by = [*parts.by, *parts.shown]
        return measures(sketch, list(dict.fromkeys(bounded(it, sketch) for it in having)), having)
    is_asked = parts.says("which", "who", "list", "when") and not (
        parts.says("what") and not parts.says("subject") and parts.periods
    )
    is_counted = (
        parts.says(
            "how_many",
            "quantity",
            "share",
            "rate",
            "ratio",
            "compare",
            "difference",
            "growth",
            "rose",
            "fell",
            "breakdown",
        )
        or parts.function
        or parts.per
        or parts.sides
        or parts.compare
        or parts.periods[1:]
    )
    is_metric = isinstance(noun, Thing) and noun.metric and not parts.says("list", "subject")
    is_counted = (
        is_counted
        or is_metric
        or parts.by
        or (
            parts.periods
            and not is_asked
            and not home.is_tracker
            and not any(isinstance(it, Bound) for it in parts.where)
        )
    )
    if is_counted and not parts.shown:
        if not (
            noun
            or parts.says("how_many", "quantity", "share", "rate", "ratio", "breakdown")
            or home.is_tracker
            or _names_rows_by_kind(sketch)
        ):
            raise NotUnderstood("not_a_question")
        if parts.says("subject") or isinstance(noun, str):  # "which regions grew"
            return measures(sketch, [rows], [])
        parts.noun = None
        sketch.cost += 0.3 * (
            not noun or (isinstance(noun, Property) and not parts.says("how_many", "quantity") and noun != home.whole)
        )
        if (
            isinstance(noun, Property)
            and noun != home.whole
            and not (home.is_party(noun) or parts.says("how_many", "quantity"))
        ):
            if not parts.says("breakdown", "share", "ratio") and not parts.by:
                raise NotUnderstood("no_measure", described(noun, sketch.setting))
            parts.by, parts.asks = [*parts.by, noun], {k: v for k, v in parts.asks.items() if k != "ratio"}
            return measures(sketch, [rows], [])
        amounts = (
            worths(home)[:1]
            if noun == rows.of and home.is_about(*SUMS) and not parts.says("how_many", "share", "rate")
            else []
        )
        if amounts and not (parts.per or parts.sides):  # "donations by month" may mean either
            return _of_figures(sketch, [Figure(amounts[0]), rows])
        if noun and noun.table not in home.reach.paths:
            raise NotUnderstood("not_a_question")
        return _of_figures(sketch, [Figure(noun) if noun else rows])
    if (
        parts.by
        or isinstance(noun, str)
        or not (parts.where or parts.limits or parts.periods or parts.says("list", "subject", "who") or parts.shown)
    ):
        raise NotUnderstood("not_a_question")
    return [_listed(sketch, noun)]


def _listed(sketch: Sketch, noun: Subject | None) -> Measure:
    parts, home = sketch.parts, sketch.home
    if not noun and not parts.says("which", "who", "list", "when", "what") and not (home.is_tracker or parts.shown):
        raise NotUnderstood("not_a_question")
    if not noun and not home.is_tracker and not (names_rows(sketch) or parts.says("who") or _has_state(sketch)):
        raise NotUnderstood("not_a_question")
    if parts.says("when") and not any(isinstance(it, Property) and it.field.column.is_date for it in parts.shown):
        if not (time := parts.dated_by or home.time) or home.is_register:
            raise sketch.refuse("when")
        parts.shown = [*parts.shown, Property(time)]
    if not noun or home.is_row(noun):
        return listing(sketch, parts.shown)
    if names_rows(sketch) or (home.is_tracker and parts.where):
        return listing(sketch, [noun, *parts.shown])
    parts.by, parts.noun = [noun, *parts.shown], None
    return measures(sketch, [Figure(Thing(home.name, as_lines=True))], [], "listing")[0]


def _has_state(sketch: Sketch) -> bool:
    """Whether a condition is more than a name: "what is overdue" asks for rows, and "what is Acme" doesn't."""
    return any(not isinstance(it, Holds) or it.is_present or not it.listed[1] for it in sketch.parts.where) or not {
        "overdue",
        "unpaid",
        "open",
    }.isdisjoint(sketch.parts.concepts)


def _names_rows_by_kind(sketch: Sketch) -> bool:
    """Whether a word such as "cancellations", "new hires" or "leaks" stands for the rows."""
    parts, home = sketch.parts, sketch.home
    tested = (each for it in parts.where if isinstance(it, Holds) for each in fields_in(it.condition))
    is_kind = any(it in home.about("category", "reason") for it in tested) and not any(
        home.role(it) == "amount" for it in home.fields
    )
    return bool(parts.dated_by) or is_kind or not parts.concepts.isdisjoint(_EVENTS)


def _is_a_length(figure: Figure) -> bool:
    if not isinstance(of := figure.of, Quantity):
        return False
    terms = [*terms_of(of.name), *(it for field in fields_in(of.row) for it in terms_around(field))]
    return of.unit in ("day", "age") or any(it.means(*_LENGTHS) for it in terms)


def _on_groups(sketch: Sketch, *, has_figure: bool, is_counting: bool = False) -> list[Bound]:
    """The thresholds that are on a group's total, and not on each row."""
    parts, home = sketch.parts, sketch.home
    groups = [it for it in (parts.noun, *parts.by) if it and not home.is_row(it)] if not home.is_row(parts.noun) else []
    found = []
    for it in (it for it in parts.where if isinstance(it, Bound)):
        of = it.figure.of if it.figure else None
        is_aggregate = it.figure and (it.figure.function or not isinstance(of, Quantity) or not of.row)
        is_of_row = (
            isinstance(it.limit, Quantity | int)
            or it.operator == "in"
            or (isinstance(of, Quantity) and (of.table != home.name or (is_counting and of.usual != "sum")))
        )
        is_same = has_figure and any(each.of == of for each in parts.figures)
        if groups and (is_aggregate or (not is_of_row and (is_same or not has_figure))):
            found.append(it)
        elif (
            not is_of_row
            and not home.is_row(home.whole)
            and any(
                each == home.whole
                for each in (*(thing for _, thing in parts.passed), *(each.of for each in parts.figures))
            )
        ):
            raise NotUnderstood("not_a_question")  # it is on whole orders, and the figure is over their lines
    return found


def _drop_own_year(sketch: Sketch) -> None:
    """A table with no dates may be of one year, which its name gives."""
    parts, home = sketch.parts, sketch.home
    years = [shifted(date(int(it.text), 1, 1), "year", 0) for it in home.terms if re.fullmatch(r"(19|20)\d\d", it.text)]
    if (
        len(years) == 1
        and parts.periods == years
        and not parts.compare
        and not any(it.column.is_date for it in home.fields)
        and not (home.time or home.has_long_form)
    ):
        parts.periods = []


def _read_alternatives(sketch: Sketch) -> None:
    """ "A and B" asks for a figure for each, unless a word such as "combined" asks for one over both."""
    parts = sketch.parts
    is_worked = parts.says("difference", "than", "ratio") or (
        parts.says("more", "fewer") and not parts.says("which", "or", "who")
    )
    is_worked = (is_worked or (parts.says("share") and len(parts.sides) == 2 and not parts.says("compare"))) and not (
        parts.compare or parts.periods[1:]
    )
    for it in (it for it in parts.where if isinstance(it, Holds) and len(it.alternatives) == 2 and is_worked):
        parts.sides, parts.where = list(it.alternatives), [each for each in parts.where if each is not it]
    subjects = {it.listed[0] for it in parts.sides}
    if (
        len(subjects) == 1
        and isinstance(field := subjects.pop(), Field)
        and not is_worked
        and all(len(it.listed[1]) == 1 for it in parts.sides)
    ):
        test = Test(field, "in", tuple(it.listed[1][0] for it in parts.sides))
        parts.where, parts.sides = [*parts.where, Holds(field.table, test, alternatives=tuple(parts.sides))], []
        parts.asks["each"] = ""
    for it in (it for it in parts.where if isinstance(it, Holds) and it.alternatives):
        subject = it.listed[0]
        if not isinstance(subject, Field):
            continue
        if (
            parts.says("more", "fewer") and not parts.rank and not (parts.compare or parts.periods[1:])
        ):  # "which has more, A or B?"
            role = "highest" if parts.says("more") else "lowest"
            parts.rank = Unit(
                parts.asks.pop("more", "") or parts.asks.pop("fewer"), 0, 0, roles=frozenset({role, "countable"})
            )
            parts.asks.pop("than", "")
        is_combined = (parts.function or any(each.function for each in parts.figures)) and parts.says("combined")
        has_figure = (
            parts.figures
            or parts.says("how_many", "how_much", "quantity", "compare", "rate")
            or (isinstance(parts.noun, Thing) and parts.noun.metric)
        )
        if parts.rank:
            if not parts.noun or (
                isinstance(parts.noun, Thing)
                and sketch.home.is_row(parts.noun)
                and not parts.says("subject")
                and parts.rank.plays("countable")
            ):
                parts.figures = parts.figures or ([Figure(parts.noun)] if isinstance(parts.noun, Thing) else [])
                parts.noun = Property(subject)
        elif (
            has_figure
            and (parts.says("each", "compare") or not (is_combined or parts.says("or", "combined")))
            and Property(subject) not in (*parts.by, parts.noun)
        ):
            parts.by = [*parts.by, Property(subject)]


def _read_per(sketch: Sketch) -> None:
    """ "Per order" divides, and "per region" groups."""
    parts, home, per = sketch.parts, sketch.home, sketch.parts.per
    if per is None or isinstance(per, Quantity):
        return
    amounts = [it.of for it in parts.figures if isinstance(it.of, Quantity)]
    is_averaged = parts.function == "avg" or any(it.function == "avg" for it in parts.figures)
    is_level = any(home.at(each.table).role(each) == "level" for it in amounts for each in fields_in(it.row))
    adds_up = all(it.usual == "sum" for it in amounts) and not is_level and not any(it.per for it in parts.figures)
    is_document = (isinstance(per, Thing) and home.at(per.table).is_about(*DOCUMENTS)) or per == home.whole
    if home.is_row(per) and amounts:
        parts.per, parts.figures = (
            None,
            [
                replace(it, function=it.function or "avg") if isinstance(it.of, Quantity) and it.of.row else it
                for it in parts.figures
            ],
        )
        if any(isinstance(it.of, Quantity) and not it.of.row for it in parts.figures):
            parts.per = per
    elif (
        adds_up
        and not home.is_staff
        and (
            is_document
            or (is_averaged and (not amounts or isinstance(per, str) or home.is_party(per)))
            or (home.is_party(per) and (parts.noun or parts.by or not parts.says("how_many")) and amounts)
        )
    ):
        parts.figures = [replace(it, function="") if it.function == "avg" else it for it in parts.figures]
        parts.function = ""
    elif is_averaged and not amounts:
        parts.function = ""
    else:
        parts.per, parts.by = None, [per, *parts.by]


def _check_passed(sketch: Sketch) -> None:
    """A word that was passed over has to name something that the query uses."""
    home, paths = sketch.home, sketch.home.reach.paths
    tables = {home.name, home.document.name, *(it.table for it in sketch.fields)}
    tables |= {join.relation.other for it in list(tables) if it in paths for join in paths[it][0]}
    tables |= {parent.name for it in sketch.fields if (parent := home.at(it.table).parents.get(it.column.name))}
    for word, it in sketch.parts.passed:
        if isinstance(it, Echo):
            terms = [
                each
                for field in sketch.fields
                if not field.column.is_date or not it.term.means("monthly", "yearly")
                for each in terms_around(field)
            ]
            terms += [
                each for table in tables if not it.term.means("monthly", "yearly") for each in home.at(table).terms
            ]
            is_borne_out = (
                (
                    has_han(it.term.text)
                    and any(
                        it.term.text in lowered(name)
                        for name in (home.name, *(each.column.name for each in sketch.fields))
                    )
                )
                or any(it.term.distance(each) is not None for each in terms)
                or (
                    it.term.means("day")
                    and "day" in sketch.parts.concepts
                    and any(_is_a_length(each) for each in sketch.parts.figures)
                )
            )
        else:
            is_borne_out = it.table in tables or (
                it.table in paths and home.is_party(it) and not home.at(it.table).is_staff
            )
        if not is_borne_out:
            raise NotUnderstood("unplaced_words", word)


def _check_now(sketch: Sketch) -> None:
    """ "Now" is no idle word where the rows pile up over time."""
    parts, home = sketch.parts, sketch.home
    is_level = any(home.at(it.table).role(it) == "level" for it in sketch.fields) and home.profile.has_readings
    has_state = any(
        isinstance(it, Holds)
        and (
            it.is_present
            or it.condition.negated
            or any(mentions_concept(each.column, "status") or each.column.is_date for each in fields_in(it.condition))
        )
        for it in parts.where
    )
    is_standing = (
        not home.time
        or home.is_register
        or home.is_tracker
        or is_level
        or (not {"balance", "stock"}.isdisjoint(parts.concepts) and not home.profile.has_readings)
    )
    if parts.says("now") and not (parts.periods or is_standing or has_state):
        raise sketch.refuse("now")


def _note_cancelled_rows(sketch: Sketch, goals: list[Measure]) -> None:
    """Whether they count is the asker's call, so a total says that it has them."""
    home = sketch.home
    if (
        home.is_tracker
        or not any(isinstance(it.of, Quantity) and not it.of.whole for it in sketch.parts.figures)
        or "columns" in goals[0].arguments
    ):
        return
    for status in (it for it in home.document.about("status") if it not in sketch.fields):
        if ended := [it for it in status.column.values if is_about(it, "cancelled", "refund", "return")]:
            sketch.assumptions.append(
                sketch.setting.say(
                    "assume_included", column=sketch.setting.words.value(status), values=sketch.setting.say.join(ended)
                )
            )
