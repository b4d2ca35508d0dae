"""Conditions that people ask for by a word which no cell holds: overdue, out of stock, has left."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from agent.language.lexicon import lexicon
from agent.language.thesaurus import is_about, terms_of
from agent.planners.builtin.reading.vocabulary.names import Name, implied
from agent.planners.builtin.reading.vocabulary.senses import Holds, having
from agent.planners.builtin.reading.vocabulary.sheet import Sheet, mentions_concept
from agent.query.plan import Condition, Constant, Either, Field, Test

MAX_STATES = 12
_ENDED = ("cancelled", "rejected", "refund", "return", "lost")


def flag(field: Field) -> Test | None:
    """For a column of yes and no, the rows that say yes."""
    column = field.column
    if column.type == "BOOLEAN":
        return having(field, True)
    yes = [it for it in column.held if lexicon().is_one_of("yes", it)]
    no = [it for it in column.held if lexicon().is_one_of("no", it)]
    if not yes or len(yes) + len(no) != column.distinct or not (no or column.blanks):
        return None
    return having(field, 1) if column.is_number else having(field, *yes)


def negation(condition: Condition) -> Condition:
    return replace(condition, negated=not condition.negated)


def with_ended(condition: Condition) -> Condition:
    """With the statuses that ended in another way: what was cancelled is not still to be shipped."""
    if not (isinstance(condition, Test) and isinstance(condition.subject, Field) and condition.operator == "in"):
        return condition
    ended = [Constant(it) for it in condition.subject.column.values if is_about(it, *_ENDED)]
    return replace(condition, operands=tuple(dict.fromkeys([*condition.operands, *ended])))


def all_of(*conditions: Condition) -> Condition:
    return Either((conditions,)) if len(conditions) > 1 else conditions[0]


def implied_states(sheet: Sheet, today: date) -> Iterator[Name]:
    if sheet.is_tracker:
        yield from _of_work(sheet)
        return
    yield from _of_staff(sheet, today)
    for share in sheet.numbers("fte")[:1]:
        yield from implied(Holds(sheet.name, Test(share, "<", (Constant(1),))), "part_time", cost=0.6)
        yield from implied(Holds(sheet.name, Test(share, ">=", (Constant(1),))), "full_time", cost=0.6)
    yield from _of_stock(sheet)
    yield from _of_progress(sheet, today)


def _of_work(sheet: Sheet) -> Iterator[Name]:
    field = sheet.field

    def category(*names: str) -> Condition:
        """One that no item is in is a true none, and not a value that wasn't found."""
        tests = tuple((Test(field("category"), "starts", (Constant(it),)),) for it in names)
        held = [it for it in names if it in field("category").column.values]
        return having(field("category"), *held) if held else Either(tests)

    is_open, overdue, blocked = (
        category("to_do", "in_progress"),
        *(having(field(it), True) for it in ("overdue", "blocked")),
    )
    states: dict[str, Condition] = {
        "open": is_open,
        "to_do": category("to_do"),
        "in_progress": category("in_progress"),
        "working_on": is_open,
        "overdue": overdue,
        "blocked": blocked,
        "at_risk": Either(((overdue,), (blocked,))),
        "unassigned": Test(field("owner"), "blank"),
        "carried_over": Test(field("carried_over"), "blank", negated=True),
    }
    for name, condition in states.items():
        yield from implied(
            Holds(sheet.name, condition, is_present=True),
            name,
            cost=0.1 if name == "working_on" else -0.3 if name in ("to_do", "in_progress") else -1.2,
        )
    resolved = field("resolved")
    done = Holds(sheet.name, category("done"), resolved if resolved.column.distinct else None, is_present=True)
    yield from implied(done, "done", cost=-1.2)
    if sprints := field("sprint").column.values:
        latest = max(sprints, key=lambda it: [int(each.text) for each in terms_of(it) if each.text.isdecimal()])
        yield from implied(Holds(sheet.name, having(field("sprint"), latest)), "current_sprint")


def _of_staff(sheet: Sheet, today: date) -> Iterator[Name]:
    if not (former := sheet.profile.former):
        return
    field = Field(sheet.name, former.column)
    if former.values:
        left = flag(field) if former.values == ("true",) else None
        left = left or having(field, *former.values)
    else:
        left = Test(field, "<=", (Constant(today),)) if field.column.is_date else Test(field, "blank", negated=True)
    when = [it for it in sheet.fields if it.column.is_date and it.column.name in sheet.profile.about_leaving]
    yield from implied(Holds(sheet.name, left, next(iter(when), None), is_present=True), "leave", cost=-0.5)
    yield from implied(Holds(sheet.name, negation(left), is_present=True), "active", cost=-0.2)


def _of_stock(sheet: Sheet) -> Iterator[Name]:
    for stock in sheet.numbers("stock")[:1] if not sheet.profile.has_readings else ():
        yield from implied(Holds(sheet.name, Test(stock, "<=", (Constant(0),))), "out_of_stock")
        for least in (it for it in sheet.fields if it.column.is_number and mentions_concept(it.column, "reorder")):
            yield from implied(Holds(sheet.name, Test(stock, "<", (least,))), "low_stock")


def _of_progress(sheet: Sheet, today: date) -> Iterator[Name]:
    """Open, unpaid, late: by a status, or by the date on which a row was finished."""
    dues = sheet.dates("due")
    ends = sheet.dates("deliver") or sheet.dates("done") or sheet.dates("ship") or sheet.dates("paid", "payment")
    end = next((it for it in ends if it not in dues), None)
    unpaid, unfinished = _not_yet(sheet, "paid"), _not_yet(sheet, "done", "deliver", "ship", "paid", "won")
    if end and end.column.blanks:
        unpaid = unpaid or (Test(end, "blank") if end in sheet.dates("paid", "payment") else None)
        unfinished = unfinished or Test(end, "blank")
    for name, condition in (("unpaid", unpaid), ("open", unfinished)):
        yield from implied(Holds(sheet.name, condition), name, cost=0.1) if condition else ()
    for due in dues[:1]:
        if waiting := unpaid or unfinished:
            overdue = all_of(Test(due, "<", (Constant(today),)), waiting)
            yield from implied(Holds(sheet.name, overdue), "overdue", cost=0.5)
        if end:
            yield from implied(Holds(sheet.name, Test(end, ">", (due,))), "late", cost=0.1)
            yield from implied(Holds(sheet.name, Test(end, "<=", (due,))), "on_time")


def _not_yet(sheet: Sheet, *concepts: str) -> Condition | None:
    """The rows whose status is none of those, and has not ended in some other way."""

    def means(value: str, *wanted: str) -> bool:
        terms = terms_of(value)
        is_altered = any("altering" in it.kinds and not it.means(*wanted) for it in terms)
        return any(it.means(*wanted) for it in terms) and not is_altered

    for status in (it for it in sheet.about("status") if 1 < len(it.column.values) <= MAX_STATES):
        rest = [it for it in status.column.values if not means(it, *concepts)]
        if len(rest) < len(status.column.values) and (rest := [it for it in rest if not means(it, *_ENDED)]):
            return having(status, *rest)
    paid = (test for it in sheet.about(*concepts) if (test := flag(it)))
    return next(map(negation, paid), None)
