"""Reads the values and states that a clause keeps, leaves out or sets against each other."""

from dataclasses import replace
from itertools import pairwise

from agent.language.lexicon import lexicon
from agent.language.tokens import key, lowered
from agent.planners.builtin.clause import RANKS
from agent.planners.builtin.reading.grammar.clause import SLIGHT, Clause
from agent.planners.builtin.reading.parts import Bound, Figure
from agent.planners.builtin.reading.vocabulary.senses import Holds, Property, Thing, having
from agent.planners.builtin.reading.vocabulary.states import negation, with_ended
from agent.query.plan import Condition, Constant, DatePart, Either, Field, Test, Value

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_STAGES = ("ship", "deliver", "done", "paid")
_JOINING = ("and", "or", "break", "glue")
_AGAINST = ("compare", "than")


def read_conditions(clause: Clause) -> None:
    found = {n: it for n in clause.free() if (it := _holds(clause, n))}
    for n in (n for n in found if clause.plays(n, "sought")):
        _use_search_words(clause, n)
    runs = _runs(clause, found)
    if sum(len(run) > 1 for run in runs) > 1:
        raise clause.refuse(*found)  # pairs, or every combination?
    for run in runs:
        joined = _joined([found[n] for n in run])
        before = clause.beside(_past_column(clause, run[0], -1, joined), -1, *SLIGHT, "verb", "now", "yielding")
        after = clause.beside(_past_column(clause, run[-1], 1, joined), 1, *SLIGHT)
        negations = [it for it, role in ((before, "not"), (after, "not_after")) if clause.is_free(it, role)]
        if (
            negations
            and before is not None
            and clause.plays(before - 1, "and", "or")
            and clause.plays(before - 2, "with")
        ):
            raise clause.refuse(*range(before - 2, before + 1))  # "with and without" asks for both
        if negations and run[-1] + 1 in found and not clause.is_chinese(run[-1]) and clause.plays(before, "excluding"):
            raise clause.refuse(*negations, *run, run[-1] + 1)  # how far does "not" reach?
        if negations:
            is_progress = not clause.units[run[0]].concepts.isdisjoint(_STAGES)
            joined = Holds(joined.table, negation(with_ended(joined.condition) if is_progress else joined.condition))
        clause.restrict(run[0], [joined], *range(run[0], run[-1] + 1), *negations)
    _read_sides(clause, runs)


def read_presence(clause: Clause) -> None:
    """A column with "no" before it is blank or zero, and a thing with "no" before it is counted and not there."""
    for n in clause.free("not"):
        at = clause.beside(n, 1, *SLIGHT, "verb", "yielding", "now")
        subject, quantity = clause.subject(at), clause.quantity(at)
        if isinstance(subject, Property):
            clause.restrict(n, [Holds(subject.table, Test(subject.field, "blank"))], at)
        elif quantity:
            clause.restrict(n, [Bound(Figure(quantity), ">", 0, negated=True)], at)
        elif subject:
            clause.restrict(n, [Bound(Figure(subject), "in", 0)], at)
        elif clause.free("yielding") and clause.plays(clause.beside(n, 1, *SLIGHT), "yielding"):  # "never sold"
            clause.restrict(n, [Bound(Figure(Thing(clause.parts.home.name)), "in", 0)])


def _holds(clause: Clause, n: int) -> Holds | None:
    unit, time = clause.units[n], clause.parts.home.time
    if isinstance(unit.sense, Holds):
        return replace(unit.sense, is_present=True) if lexicon().is_one_of("lasting", unit.text) else unit.sense
    if (
        (days := [it.title() for it in _DAYS if unit.plays(it)])
        and time
        and time.column.is_date
        and not (unit.plays("weekday") and clause.plays(n - 1, "by", "which", *RANKS))
    ):
        return Holds(time.table, Test(DatePart("weekday", time), "in", tuple(map(Constant, days))))
    return _unlisted(clause, n) if unit.is_strange and unit.text.isalnum() else None


def _unlisted(clause: Clause, n: int) -> Holds | None:
    """A strange name by a column's name is looked up in that column, so the answer can be a true "not found"."""
    text = clause.units[n].text
    is_name = clause.is_chinese(n) or not text.islower() or clause.plays(n - 1, "glue")
    for at in (
        (n + 1, n - 1)
        if is_name
        and len(text) > 1
        and not clause.units[n].concepts
        and not (
            clause.is_chinese(n) and lexicon().roles.get(key(text[:1]), set()) & {"how_many", "which", "by", "top"}
        )
        and key(text) not in lexicon().roles
        and n
        else ()
    ):
        subject = clause.subject(at)
        label = clause.parts.home.at(subject.table).label if isinstance(subject, Thing) else ()
        field = subject.field if isinstance(subject, Property) else label[0] if label else None
        is_grouped = any(clause.plays(it - 1, "by", "which", "highest", "lowest", "how_many") for it in (at, n))
        is_looked_up = field and (not clause.parts.home.is_tracker or field.column.name in ("owner", "key"))
        if (
            field
            and is_looked_up
            and not field.column.is_number
            and not is_grouped
            and not clause.units[at].is_inferred
        ):
            clause.use(at)
            return Holds(field.table, having(field, text))
    return None


def _use_search_words(clause: Clause, n: int) -> None:
    """The word that led to the text, and the name of the column that it is looked for in."""
    clause.use(*clause.free("mention", "mention_gap", "mention_after"))
    clause.modifiers |= {n - 1}
    sense = clause.sense(n)
    searched = _subjects(sense.condition) if isinstance(sense, Holds) else []
    clause.use(*(at for at in clause.free() if isinstance(it := clause.subject(at), Property) and it.field in searched))
    if clause.plays(n - 1, "and") and clause.plays(n + 1, "mention_after"):
        clause.use(n - 1)


def _subjects(condition: Condition) -> list[Value]:
    if isinstance(condition, Test):
        return [condition.subject]
    return [each for option in condition.options for it in option for each in _subjects(it)]


def _runs(clause: Clause, found: dict[int, Holds]) -> list[list[int]]:
    """Groups the neighbours that are alternatives: values of one column, or any two with "or" between them."""
    runs = [[n] for n in list(found)[:1]]
    for first, second in pairwise(found):
        subject = found[first].listed[0]
        between = [
            n
            for n in range(first + 1, second)
            if not (isinstance(subject, Field) and clause.sense(n) == Property(subject))
        ]
        is_same = subject is not None and subject == found[second].listed[0]
        words = [lowered(clause.units[n].text) for n in between]
        if is_same and words in (["to"], ["到"]) and not clause.free("compare", "ratio", "difference"):
            raise clause.refuse(first, *between, second)  # a route or a range
        is_joined = all(clause.plays(n, *_JOINING) and not clause.plays(n, "not") for n in between)
        if (
            is_joined
            and (is_same or any(clause.plays(n, "or") for n in between))
            and not _are_states(found[first], found[second], between)
        ):
            runs[-1].append(second)
        else:
            runs.append([second])
    return runs


def _are_states(one: Holds, other: Holds, between: list[int]) -> bool:
    """Whether one narrows the other, as in "open in-progress", and they are no list."""
    return not between and bool(set(one.listed[1]) & set(other.listed[1]))


def _joined(alternatives: list[Holds]) -> Holds:
    first, *others = alternatives
    subject = first.listed[0]
    if not others:
        return first
    if subject is not None and all(it.listed[0] == subject for it in others):
        values = dict.fromkeys(value for it in alternatives for value in it.listed[1])
        return Holds(first.table, Test(subject, "in", tuple(values)), alternatives=tuple(alternatives))
    return Holds(first.table, Either(tuple((it.condition,) for it in alternatives)))


def _past_column(clause: Clause, n: int, step: int, holds: Holds) -> int:
    """The far end of a value and its column's name, which is used."""
    at, subject = clause.beside(n, step, "glue", "copula"), holds.listed[0]
    is_its_column = isinstance(subject, Field) and clause.subject(at) == Property(subject)
    if at is None or not is_its_column or clause.plays(at - 1, "by", "which", "possessive"):
        return n
    clause.use(at)
    clause.modifiers.add(at)
    return at


def _read_sides(clause: Clause, runs: list[list[int]]) -> None:
    """Two conditions are set against each other if they are on one column, or "versus" stands between them."""
    for one, other in pairwise(runs):
        (first,), (second,) = clause.placed[one[0]], clause.placed[other[0]]
        assert isinstance(first, Holds) and isinstance(second, Holds)
        between = [n for n in range(one[-1] + 1, other[0]) if n not in clause.modifiers]
        subjects = _subjects(first.condition), _subjects(second.condition)
        is_same = subjects[0] == subjects[1] and all(it.listed[1] for it in (first, second))
        is_against = (
            between
            and all(clause.plays(n, *_AGAINST, "glue") for n in between)
            and any(clause.plays(n, *_AGAINST) for n in between)
        )
        are_states = (
            first.is_present or second.is_present or all(clause.units[it[0]].is_inferred for it in (one, other))
        )
        if (is_same and not _are_states(first, second, [])) or is_against:
            if clause.parts.sides and clause.parts.sides[-1] != first:
                raise clause.refuse(*one, *other)
            clause.parts.sides = [*(clause.parts.sides or [first]), second]
        elif between and all(clause.plays(n, "and") for n in between) and not are_states:
            raise clause.refuse(*one, *between, *other)  # both at once, or each?
    for run in runs:
        clause.placed[run[0]] = [it for it in clause.placed[run[0]] if it not in clause.parts.sides]
    clause.parts.sides = [replace(it, date=None) for it in clause.parts.sides]
