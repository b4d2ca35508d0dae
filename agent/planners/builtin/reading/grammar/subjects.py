"""Reads what a clause ranks, groups by, counts and measures."""

from dataclasses import replace
from itertools import pairwise

from agent.planners.builtin.clause import AGGREGATES, RANKS
from agent.planners.builtin.reading.grammar.clause import SLIGHT, Clause
from agent.planners.builtin.reading.parts import Bound, Figure, Group, Subject
from agent.planners.builtin.reading.vocabulary.amounts import is_money
from agent.planners.builtin.reading.vocabulary.senses import Holds, Property, Quantity, Thing
from agent.planners.builtin.reading.vocabulary.sheet import mentions_concept
from agent.query.plan import Arithmetic, Field, fields_in

MAX_TOP = 100
_OF_ORDERS = frozenset({"invoice", "order", "sale", "revenue", "sell", "spend", "worth"})
_ENDS = (*RANKS, "latest", "earliest")
_BETWEEN_FIGURES = ("and", "break", "compare", "than", "share", "ratio", "difference", "as", "range", "or")


def read_products(clause: Clause) -> None:
    """Price times quantity."""
    for n in clause.free("times"):
        left, right = clause.quantity(n - 1), clause.quantity(n + 1)
        if left and right and left.row and right.row:
            product = Quantity(clause.parts.home.name, "", Arithmetic("*", left.row, right.row), unit="worth")
            clause.units[n - 1] = replace(clause.units[n - 1], sense=product, is_inferred=False)
            clause.use(n, n + 1)


def read_rank(clause: Clause) -> None:
    """The word that ranks, and how many leaders are wanted."""
    if not (words := clause.free(*_ENDS)):
        return
    # "The top 3 with the fewest" goes by the second word; "highest and lowest" asks for two things.
    telling = [n for n in words if not clause.plays(n, "top")] or words
    if len({clause.units[n].roles & set(_ENDS) for n in telling}) > 1:
        raise clause.refuse(*words)
    near = [at for n in words for at in (n + 1, n - 1, clause.beside(n, 1, "glue"))] + [
        n + 1 for n in clause.free("which")
    ]
    counts = [n for n in near if n in clause.free() and (it := clause.units[n].amount) and it.scale == 1]
    top = amount.value if counts and (amount := clause.units[counts[0]].amount) else 0
    # 前三個月 is "the first three months" or "the last three", never the three highest.
    is_period = (
        len(clause.units[telling[0]].text) == 1
        and bool(counts)
        and clause.grain(clause.beside(counts[0], 1, "classifier"))
    )
    if not isinstance(top, int) or top > MAX_TOP or is_period:
        raise clause.refuse(*words, *counts[:1])
    clause.parts.rank, clause.parts.top = clause.units[telling[-1]], top
    clause.restrict(words[0], [], *counts[:1], *words)
    for n in (n for n in words if clause.sense(n)):  # "the cheapest" names a figure too
        clause.used.remove(n)
        clause.modifiers.remove(n)


def read_groups(clause: Clause) -> None:
    parts = clause.parts
    for n in clause.free("by"):
        at = clause.beside(n, 1, *SLIGHT, "distinct", "by", "pronoun")
        if clause.plays(n, "per") and parts.per is None and (per := clause.quantity(at) or _group(clause, at)):
            parts.per = per
            clause.use(n, at)
        elif not _is_counted_by(clause, n, at) and not (
            clause.plays(n, "glue") and _is_rows(clause, clause.subject(at))
        ):
            while at is not None and (group := _group(clause, at)):
                parts.by.append(group)
                clause.use(n, at)
                at = (
                    clause.beside(at, 1, *SLIGHT, "and", "break", "by")
                    if clause.plays(at + 1, "and", "break")
                    else None
                )
    for n in clause.free("regularly"):
        if clause.free("avg") and parts.per is None and not clause.plays(n, "stepwise"):
            parts.per = clause.grain(n)
        else:
            parts.by.append(clause.grain(n))
        clause.use(n)
    for n in clause.free("breakdown"):
        before = clause.beside(n, -1, "glue")
        if not parts.by and (group := _group(clause, before)) and not _is_rows(clause, group):
            parts.by.append(group)
            clause.use(before)
    if clause.free("trend") and not any(isinstance(it, str) for it in parts.by):
        parts.by.append("month" if not parts.home.time or parts.home.time.column.is_date else "year")


def read_subjects(clause: Clause) -> None:
    parts = clause.parts
    _drop_modifiers(clause)
    for n in clause.free("which"):
        at = clause.beside(
            n, 1, *(("glue", "pronoun", "filler") if clause.plays(n + 1, "of") else ("classifier",)), modifiers=True
        )
        if not parts.noun and not clause.plays(n, "who") and (group := _group(clause, at)):
            parts.noun, parts.asks["subject"] = group, clause.units[n].text
            clause.use(n, at)
        elif (
            not parts.noun
            and not clause.plays(n, "who")
            and isinstance(kind := clause.sense(clause.beside(n, 1, "classifier")), Holds)
            and parts.rank
        ):
            # "Which nurse": the word for a kind of thing stands for the things.
            parts.noun, parts.asks["subject"] = Thing(kind.table), clause.units[n].text
    figures = _counts(clause)
    figures |= _quantities(clause, is_counting=bool(figures or (clause.free("share") and _subjects(clause))))
    if not figures and not clause.free("list") and not (parts.rank and parts.rank.plays("latest", "earliest")):
        figures = {n: Figure(it) for n in _subjects(clause) if isinstance(it := clause.subject(n), Thing) and it.metric}
        clause.use(*figures)
    rest = _subjects(clause)
    if parts.rank:
        figures |= _ranked(clause, has_figure=bool(figures))
    elif not parts.noun and rest and not figures:
        at = next((n for n in rest if isinstance(clause.sense(n), Thing)), rest[0])
        parts.noun = clause.subject(at)
        clause.use(at)
    elif (
        not parts.noun
        and rest
        and any(clause.plays(clause.beside(n, -1, "glue", *AGGREGATES, "how_many"), "by") for n in figures)
    ):
        parts.noun, parts.asks["subject"] = clause.subject(rest[0]), ""  # "customers by revenue"
        clause.use(rest[0])
    for n in _subjects(clause):
        _place_leftover(clause, n, figures)
    for first, second in pairwise(sorted(figures)):
        if not (
            figures[first].of == figures[second].of
            or parts.gap
            or clause.free("ratio", "share")
            or any(clause.plays(n, *_BETWEEN_FIGURES) for n in range(first, second))
        ):
            raise clause.refuse(first, second)
    parts.figures = list(dict.fromkeys(figures[n] for n in sorted(figures)))
    clause.use(
        *(
            n
            for n in clause.free("by")
            if not clause.plays(n, "per")
            and clause.beside(n, 1, *SLIGHT, *AGGREGATES, "how_many", modifiers=True) in figures
        )
    )


def _group(clause: Clause, n: int | None) -> Group | None:
    is_dated = clause.date(n) and n not in clause.used
    return (
        clause.grain(n)
        or clause.subject(n, as_group=True)
        or (Property(it) if is_dated and (it := clause.date(n)) and not clause.grain((n or 0) + 1) else None)
    )


def _subjects(clause: Clause) -> list[int]:
    return [n for n in clause.free() if clause.subject(n)]


def _is_rows(clause: Clause, group: Group | None) -> bool:
    home = clause.parts.home
    return isinstance(group, Thing) and group.table in (home.name, home.document.name)


def _is_counted_by(clause: Clause, by: int, at: int | None) -> bool:
    """In "top customers by orders", the orders are no grouping."""
    return _is_rows(clause, clause.subject(at)) and any(n < by for n in _subjects(clause))


def _drop_modifiers(clause: Clause) -> None:
    """The "product" of "product category", in a table that has a column for each."""
    for n in _subjects(clause):
        first, second = clause.subject(n), clause.sense(n + 1)
        if (
            isinstance(first, Property)
            and isinstance(second, Property)
            and mentions_concept(second.field.column, "category", "name")
        ):
            clause.use(n)
            clause.modifiers.add(n)


def _counts(clause: Clause) -> dict[int, Figure]:
    """What "how many" and "number of" stand by."""
    found: dict[int, Figure] = {}
    for n in clause.free("how_many", "quantity", "distinct"):
        after = clause.beside(n, 1, "glue", "classifier", "distinct", "sum", "rows", modifiers=True)
        if clause.is_chinese(n) or not clause.plays(n, "asking"):
            before = clause.beside(n, -1, *SLIGHT, "sum", "verb", "yielding", "now")
            after = (
                before if clause.plays(n, "suffix") or not (clause.subject(after) or clause.quantity(after)) else after
            )
        if (
            clause.plays(n, "asking")
            and clause.grain(after)
            and not clause.parts.noun
            and any(isinstance(it, Bound) for each in clause.placed.values() for it in each)
        ):
            clause.parts.noun = clause.grain(after)  # "how many months had over 100 orders"
            clause.use(after)
        elif after is not None and (subject := clause.subject(after)):
            found[after] = Figure(subject)
            clause.use(after)
        elif (
            (it := clause.quantity(after))
            and it.usual != "sum"
            and not it.unit
            and clause.plays(n, "how_many")
            and not clause.is_chinese(n)
            and not clause.free("avg")
        ):
            raise clause.refuse(n, after)
        elif after is not None and it and clause.plays(n, "how_many") and is_money(it):
            if not it.whole or not it.row or clause.is_chinese(n):
                raise clause.refuse(n, after)
            found[after] = Figure(it, "count")  # "how many refunds", of a metric that adds them up
            clause.use(after)
    for n in clause.free("rows") if not found and not _subjects(clause) else ():
        if clause.plays(n, "how_many") and not clause.plays(n, "lines"):
            continue
        found[n] = Figure(Thing(clause.parts.home.name, as_lines=True))
    clause.use(*(clause.free("distinct") if found else ()))
    return found


def _quantities(clause: Clause, *, is_counting: bool) -> dict[int, Figure]:
    """Each with the word that says how to aggregate it. One word serves for all that have none of their own."""
    places = [n for n in clause.free() if clause.quantity(n)]
    for n in list(places) if is_counting or clause.parts.noun or _subjects(clause) else ():
        quantity = clause.quantity(n)
        is_had = clause.plays(clause.beside(n, -1, "article", "any"), "with") and not clause.parts.rank
        if (
            quantity
            and is_had
            and isinstance(quantity.row, Field)
            and (quantity.row.column.blanks or float(quantity.row.column.low or 1) <= 0)
        ):
            clause.restrict(n, [Bound(Figure(quantity), ">", 0)])  # "orders with a discount"
            places.remove(n)
    words = {
        n: role
        for n in clause.free(*AGGREGATES)
        for role in reversed(AGGREGATES)
        if clause.plays(n, role) and not clause.sense(n)
    }
    own = {
        n: words[at] for n in places if (at := clause.beside(n, -1, "glue", modifiers=True)) is not None and at in words
    }
    functions = set(words.values()) - (
        {"sum"}
        if len(places) < 2 and len(set(words.values())) > 1 and any(clause.plays(n, "everything") for n in words)
        else set()
    )
    if len(functions) > 1 and len(own) < len(words):
        raise clause.refuse(*words)
    shared = next(iter(functions)) if len(functions) == 1 else ""
    for n in (n for n, role in words.items() if role == "sum" and not places and not clause.is_chinese(n)):
        if isinstance(clause.sense(n - 1), Thing) and not clause.free("how_many"):
            raise clause.refuse(n)  # an invoice total is no number of invoices
    clause.parts.function = "" if places else shared
    figures = {}
    for n in places:
        quantity = clause.quantity(n)
        assert quantity
        is_basket = "order_value" in clause.units[n].concepts
        function, home = "avg" if is_basket else own.get(n, shared), clause.parts.home
        # The average sale is that of a whole order, and not of one of its lines.
        is_per_order = (
            function == "avg"
            and clause.units[n].concepts & _OF_ORDERS
            and not clause.free("per")
            and not clause.parts.per
            and not any(home.is_party(clause.subject(it)) for it in _subjects(clause))
        )
        figures[n] = Figure(
            quantity,
            function,
            home.whole
            if is_basket or (is_per_order and quantity.table == home.name and quantity.usual == "sum")
            else None,
        )
    clause.use(*places, *words)
    return figures


def _ranked(clause: Clause, *, has_figure: bool) -> dict[int, Figure]:
    """Settles what is ranked. With no figure, a second thing is what is counted."""
    parts, counted = clause.parts, dict[int, Figure]()
    assert parts.rank
    at = clause.units.index(parts.rank) if parts.rank in clause.units else 0
    rest = [n for n in clause.free() if clause.grain(n) or clause.subject(n)]
    has_noun = parts.noun or clause.free("who", "when")
    if not has_figure and rest and (has_noun or rest[1:]) and not parts.rank.plays("latest", "earliest"):
        things = [n for n in rest if clause.subject(n)]
        led = [n for n in things if clause.plays(n - 1, "by")]
        near = [n for n in things if (n < at) == clause.is_chinese(at)] if parts.rank.plays("countable") else []
        near = near or [
            n
            for n in things
            if has_noun and parts.noun and _is_rows(clause, clause.subject(n)) and parts.rank.plays("worst", "best")
        ]
        for n in (led or (near[-1:] if clause.is_chinese(at) else near))[:1]:
            counted[n] = Figure(it) if (it := clause.subject(n)) else counted[n]
            clause.use(n)
            rest.remove(n)
    if not parts.noun and rest and not (counted and has_noun):
        wider = [n for n in rest if not _is_rows(clause, _group(clause, n))] or rest
        n = next((n for n in wider if n > at), wider[-1])
        parts.noun = _group(clause, n)
        clause.use(n)
    return counted


def _place_leftover(clause: Clause, n: int, figures: dict[int, Figure]) -> None:
    parts, subject = clause.parts, clause.subject(n)
    assert subject
    tested = [
        field
        for each in (*clause.placed.values(), parts.sides)
        for it in each
        if isinstance(it, Holds)
        for field in fields_in(it.condition)
    ]
    if isinstance(subject, Property) and subject.field in tested and clause.plays(n - 1, "possessive"):
        return  # the mayor's departments are not the one called Mayor
    averaged = [at for at, it in figures.items() if it.function == "avg" and _adds_up(it) and not it.per]
    is_joined = clause.plays(clause.beside(n, -1, "article", "pronoun"), "and", "break") or clause.plays(
        n - 1, "pronoun"
    )
    if (isinstance(subject, Property) and subject.field in tested and (figures or not is_joined)) or any(
        it.per == subject for it in figures.values()
    ):
        pass
    elif averaged and isinstance(subject, Thing | Property) and _is_averaged_over(clause, subject):
        figures |= {at: replace(figures[at], per=subject) for at in averaged}
    elif (
        figures
        and not (parts.by or parts.noun)
        and clause.free("compare", "breakdown", "each")
        and not (tested or _is_rows(clause, subject) or parts.periods[1:])
    ):
        parts.by.append(subject)
    elif isinstance(subject, Thing) and not (is_joined and not _is_rows(clause, subject)):
        parts.passed.append((clause.units[n].text, subject))
    elif not figures or (parts.noun and is_joined):
        parts.shown.append(subject)
    elif not (isinstance(subject, Property) and parts.home.whole == subject):
        return
    clause.use(n)


def _adds_up(figure: Figure) -> bool:
    return isinstance(figure.of, Quantity) and figure.of.usual == "sum" and not figure.of.whole


def _is_averaged_over(clause: Clause, subject: Subject) -> bool:
    """The "order" of "average order value", if an order has several rows."""
    home = clause.parts.home
    return (
        not home.is_row(subject)
        and (subject == home.whole or home.is_party(subject))
        and not any(
            isinstance(it, Holds) and it.table == subject.table != home.name
            for each in clause.placed.values()
            for it in each
        )
    )
