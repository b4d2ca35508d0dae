"""Questions with no ranking: whether things are measured, counted or listed."""

from dataclasses import replace

from agent.language.lexicon import lexicon
from agent.planners.builtin.goals import Measure, NotUnderstood
from agent.planners.builtin.reading.composing.listings import listing, names_rows
from agent.planners.builtin.reading.composing.measures import measures
from agent.planners.builtin.reading.composing.scope import bounded, on_groups
from agent.planners.builtin.reading.composing.sketch import Sketch, described, is_fixed
from agent.planners.builtin.reading.lattice.units import CHANGING
from agent.planners.builtin.reading.parts import Figure, Group, Subject
from agent.planners.builtin.reading.vocabulary.amounts import SUMS, tally, worths
from agent.planners.builtin.reading.vocabulary.senses import Holds, Property, Quantity, Thing
from agent.query.plan import Test

_COUNTING = ("how_many", "quantity", "share", "rate", "ratio", "breakdown")
_EVENTS = ("leave", "cancelled", "no_show", "churned", "return", "complaint")


def of_figures(sketch: Sketch, figures: list[Figure]) -> list[Measure]:
    parts, home, first = sketch.parts, sketch.home, figures[0]
    if parts.shown:
        are_cells = all(isinstance(it.of, Quantity) and not it.function for it in figures)
        if parts.gap or not are_cells or not (home.is_row(parts.noun) or names_rows(sketch)):
            raise NotUnderstood("unplaced_words", *(described(it, sketch.setting) for it in parts.shown))
        return [listing(sketch, parts.shown)]
    if parts.function not in ("", "sum") and not parts.per and not first.function:
        raise sketch.refuse_function(parts.function)
    if isinstance(first.of, Thing | Property) and not figures[1:] and (counted := _counted_by_rows(sketch, first.of)):
        return counted
    is_worked = parts.gap or parts.says("share", "ratio", "difference", "than", "compare")
    apart = [figures] if is_worked or len({it.of.table for it in figures}) == 1 else [[it] for it in figures]
    goals = [it for each in apart for it in measures(sketch, each, on_groups(sketch, has_figure=True))]
    if (
        isinstance(parts.per, Thing | Property)
        and home.is_party(parts.per)
        and not (parts.by or parts.noun or parts.compares or parts.says("avg"))
    ):
        each = replace(parts, per=None, by=[parts.per])
        goals += measures(replace(sketch, parts=each), figures, [])  # "per customer" may also ask for each one's
    return goals


def of_things(sketch: Sketch) -> list[Measure]:
    """With no figure named."""
    parts, noun = sketch.parts, sketch.parts.noun
    is_implied = parts.where or parts.part or parts.sides or parts.dated_by or parts.shown
    if not (noun or is_implied or (parts.by and parts.says("how_many", "breakdown"))):
        raise NotUnderstood("not_a_question")
    if parts.function not in ("", "sum") and not parts.per:
        raise sketch.refuse_function(parts.function)
    if having := on_groups(sketch, has_figure=False):
        parts.by = [*parts.by, *parts.shown]
        return measures(sketch, list(dict.fromkeys(bounded(it, sketch) for it in having)), having)
    if isinstance(noun, str):
        raise NotUnderstood("not_a_question")
    return _counted(sketch, noun) if _asks_for_a_count(sketch) and not parts.shown else [_listed(sketch, noun)]


def _counted_by_rows(sketch: Sketch, counted: Subject) -> list[Measure]:
    """To count those whose own total passes a mark, or that are two joins away, each is given a row."""
    parts, home = sketch.parts, sketch.home
    if not parts.by and (
        is_fixed(sketch, counted) or (is_fixed(sketch, Thing(home.name)) and not home.profile.counted)
    ):
        raise NotUnderstood("not_a_question")  # there is one of it, so something else is meant
    if parts.is_about("staff", "headcount") and counted == Thing(home.name) and not home.is_party(counted):
        sketch.cost += 2  # its rows are not people
    if home.is_row(counted) and home.lists_events and home.is_about(*SUMS) and _counts_people(sketch):
        raise sketch.refuse("how_many")  # one donor may give twice
    if parts.noun or parts.part or parts.per or home.is_row(counted):
        return []
    parts.noun, joins = counted, len(home.reach.paths.get(counted.table, [()])[0])
    having = on_groups(sketch, has_figure=False, is_counting=True)
    if having and parts.by:
        raise NotUnderstood("not_a_question")
    if having or (joins > isinstance(counted, Thing) and not (parts.by or parts.periods[1:])):
        tested = list(dict.fromkeys(bounded(it, sketch) for it in having))
        return measures(sketch, tested or [Figure(Thing(home.name, as_lines=True))], having, "listing")
    parts.noun = None
    return []


def _counts_people(sketch: Sketch) -> bool:
    words = (*sketch.parts.word("how_many"), *sketch.parts.word("classifier"))
    return any(lexicon().is_one_of("of_people", it[-1]) for it in words if it)


def _asks_for_a_count(sketch: Sketch) -> bool:
    """Without a word such as "list", things in a period are counted."""
    parts = sketch.parts
    is_worked = parts.function or parts.per or parts.sides or parts.by or parts.compares
    is_listed = parts.says("subject") or (parts.says("which", "who", "list", "when") and not parts.says("what"))
    is_in_period = parts.periods and not (is_listed or parts.bounds or sketch.home.is_tracker)
    return bool(
        sketch.setting.wants_figure
        or is_worked
        or is_in_period
        or parts.says(*_COUNTING, *CHANGING, "compare", "difference")
    )


def _counted(sketch: Sketch, noun: Subject | None) -> list[Measure]:
    parts, home, rows = sketch.parts, sketch.home, Figure(Thing(sketch.home.name))
    if any(_is_alone_in_its_group(it, sketch) for it in parts.by) or (not noun and tally(home)):
        raise NotUnderstood("not_a_question")
    if parts.says("subject"):  # "which regions grew"
        sketch.cost += 2.5
        return measures(sketch, [rows], [])
    if not (noun or parts.says(*_COUNTING) or home.is_tracker or _names_rows_by_kind(sketch)):
        raise NotUnderstood("not_a_question")
    is_other = isinstance(noun, Thing) and noun not in (rows.of, home.whole) and not home.is_party(noun)
    if (noun and noun.table not in home.reach.paths) or (is_other and not parts.says("how_many", "quantity")):
        raise NotUnderstood("not_a_question")
    is_label = isinstance(noun, Property) and noun != home.whole and not parts.says("how_many", "quantity")
    parts.noun = None
    sketch.cost += 0.3 * (is_label or not (noun or home.is_tracker))
    if noun and is_label and not home.is_party(noun):  # "the gender split"
        if not (parts.by or parts.says("breakdown", "share", "ratio")):
            raise NotUnderstood("no_measure", described(noun, sketch.setting))
        parts.by = [*parts.by, noun]
        parts.forget("ratio")
        return measures(sketch, [rows], [])
    is_vague = (
        noun == rows.of
        and home.is_about(*SUMS)
        and not (parts.per or parts.sides or parts.says("how_many", "share", "rate"))
    )
    amounts = [Figure(it) for it in worths(home)[:1] if is_vague]  # "donations by month" may mean either
    return of_figures(sketch, [*amounts, Figure(noun) if noun else rows])


def _is_alone_in_its_group(group: Group, sketch: Sketch) -> bool:
    """Whether counting by it would give 1 for every row, so that a figure of that name must be meant."""
    home = sketch.home
    is_figure = isinstance(group, Property) and group.only_groups and group.field.column.distinct == home.table.rows
    return is_figure or (isinstance(group, Thing) and home.is_row(group))


def _listed(sketch: Sketch, noun: Subject | None) -> Measure:
    parts, home = sketch.parts, sketch.home
    is_narrowed = parts.where or parts.limits or parts.periods or parts.shown or parts.says("list", "subject", "who")
    if parts.by or not is_narrowed or not (noun or home.is_tracker or _asks_for_rows(sketch)):
        raise NotUnderstood("not_a_question")
    if parts.says("when") and not any(isinstance(it, Property) and it.field.column.is_date for it in parts.shown):
        if not (time := parts.dated_by or home.time) or home.is_register:
            raise sketch.refuse("when")
        parts.shown = [*parts.shown, Property(time)]
    if not noun or home.is_row(noun):
        return listing(sketch, parts.shown)
    if names_rows(sketch) or (home.is_tracker and parts.where):
        return listing(sketch, [noun, *parts.shown])
    if isinstance(noun, Property) and noun.field.column.blanks:  # a row with no cheque number is no cheque
        parts.where = [*parts.where, Holds(noun.table, Test(noun.field, "blank", negated=True))]
    named: list[Subject] = [*map(Property, sketch.label(noun))] if isinstance(noun, Property) else [noun]
    parts.by, parts.noun = [*named, *parts.shown], None
    return measures(sketch, [Figure(Thing(home.name, as_lines=True))], [], "listing")[0]


def _asks_for_rows(sketch: Sketch) -> bool:
    """With no word for them: "what is overdue" does, and "what is wholesale" doesn't."""
    parts = sketch.parts
    has_state = (
        parts.bounds
        or parts.is_about("overdue", "unpaid", "open")
        or any(it.is_present or not it.listed[1] for it in parts.states)
    )
    is_asked = parts.shown or parts.says("which", "who", "list", "when", "what")
    return bool(is_asked and (has_state or parts.says("who") or names_rows(sketch)))


def _names_rows_by_kind(sketch: Sketch) -> bool:
    """Whether a word such as "cancellations", "new hires" or "leaks" stands for the rows."""
    parts, home = sketch.parts, sketch.home
    has_amounts = any(home.role(it) == "amount" for it in home.fields)
    is_kind = not has_amounts and any(it in home.about("category", "reason") for it in parts.tested)
    return bool(parts.dated_by) or is_kind or parts.is_about(*_EVENTS)
