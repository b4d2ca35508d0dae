"""Refuses a cover in which the word for what is asked about only resembles a header, a value or a title."""

from agent.catalog.profiles.naming import called
from agent.language.lexicon import lexicon
from agent.language.thesaurus import is_about, terms_of
from agent.language.tokens import key
from agent.planners.builtin.reading.grammar.clause import Clause
from agent.planners.builtin.reading.lattice.units import Unit
from agent.planners.builtin.reading.vocabulary.amounts import MONEY, SUMS, is_money, is_spending
from agent.planners.builtin.reading.vocabulary.opposites import opposites_in
from agent.planners.builtin.reading.vocabulary.senses import Echo, Holds, Property, Quantity, Thing
from agent.planners.builtin.reading.vocabulary.sheet import DOCUMENTS, PLANS, Sheet, undivided
from agent.planners.builtin.reading.vocabulary.values import FEW_VALUES
from agent.query.plan import GRAINS, Constant, Field
from connectors.tables.stored.derived import wide_form
from connectors.text import has_han, mentions

MONTHS = 12
MAX_ANSWERS = 6  # in a column of yes, no and a few others


def check_likenesses(clause: Clause) -> None:
    of_a_word = (
        _names_no_things, _names_a_doer, _is_too_general, _is_inside_a_name, _hides_a_total, _hides_a_by, _hides_a_kind,
        _turns_spending_round, _counts_something_else,
    )  # fmt: skip
    of_a_pair = (_is_asked_unread, _is_grouped_unread, _is_one_among_totals, _adds_up_what_is_counted)
    for n, unit in enumerate(clause.units):
        if any(it(clause, unit) for it in of_a_word):
            raise clause.refuse(n)
        if any(it(clause, n) for it in of_a_pair):
            raise clause.refuse(n - 1, n)
    if (asked := _ranked_kind(clause)) is not None and not _are_rows(clause.units[asked], clause.parts.home):
        raise clause.refuse(asked)


def _names_no_things(clause: Clause, unit: Unit) -> bool:
    """A column that only marks rows, such as Shared Desk, has no desks in it to count or to list."""
    parts, sense = clause.parts, unit.sense
    if not isinstance(sense, Property) or sense.field.column.is_date:
        return False
    sheet, column = parts.home.at(sense.table), sense.field.column
    is_counted = any(it.of == sense for it in parts.figures)
    if not (is_counted or parts.noun == sense) or column.distinct == sheet.table.rows:
        return False
    own = [it for it in terms_of(called(column)[0]) if "generic" not in it.kinds]
    is_part = len(terms_of(unit.text)) < len(own)
    if column.distinct == 1:
        return is_part or _is_mark(sense.field) or any(mentions(it, unit.text) for it in sheet.titles)
    if _is_mark(sense.field):
        return is_counted or is_part
    is_answered = any(len(it) > 1 and lexicon().is_one_of(kind, it) for it in column.values for kind in ("yes", "no"))
    return is_counted and is_part and (column.distinct == 2 or (is_answered and column.distinct <= MAX_ANSWERS))


def _is_mark(field: Field) -> bool:
    """Whether it says yes, no or nothing of each row, with at most one other word."""
    column = field.column
    marks = [it for it in column.values if any(lexicon().is_one_of(kind, it) for kind in ("yes", "no", "unstated"))]
    is_lettered = all(len(it) == 1 and it.isascii() for it in marks)  # M and F, or grades
    return not is_lettered and column.distinct - len(marks) <= 1


def _is_too_general(clause: Clause, unit: Unit) -> bool:
    """A word for any firm, or a Chinese one from the title, speaks of more rows than those whose names hold it."""
    values = unit.sense.listed[1] if isinstance(unit.sense, Holds) and unit.is_inferred else ()
    if not any(isinstance(it, Constant) and mentions(str(it.value), unit.text) for it in values):
        return False
    is_in_title = has_han(unit.text) and any(unit.text in it for it in clause.parts.home.titles)
    return is_in_title or lexicon().is_one_of("any_firm", unit.text)


def _is_inside_a_name(clause: Clause, unit: Unit) -> bool:
    """What was spent on paint is not what was paid to Brown's Paint."""
    if not (isinstance(unit.sense, Holds) and unit.is_inferred and unit.text.islower()):
        return False
    (field, values), sheet = unit.sense.listed, clause.parts.home.at(unit.sense.table)
    leads = any(key(str(it.value))[:1] == key(unit.text)[:1] for it in values if isinstance(it, Constant))
    is_spent_on = any(it.after == unit.first and it.text in ("on", "for") for it in clause.units)
    return is_spent_on and field in sheet.about("supplier", "recipient") and not leads


def _hides_a_kind(clause: Clause, unit: Unit) -> bool:
    """Where Type has the value Fee, "fees" is no loose word for every row or for every row's amount."""
    home, sense = clause.parts.home, unit.sense
    if not isinstance(sense, Quantity | Thing | Echo) or home.is_tracker or (isinstance(sense, Thing) and sense.metric):
        return False
    if isinstance(sense, Quantity) and (sense.whole or sense.where or mentions(sense.name, unit.text)):
        return False
    sided = opposites_in(home)  # that column is seen to when the query is composed
    kinds = (it for it in home.about("category") if it.column.distinct > 1 and not (sided and sided.field == it))
    return any(key(unit.text) in map(key, it.column.values[:FEW_VALUES]) and not clause.parts.uses(it) for it in kinds)


def _turns_spending_round(clause: Clause, unit: Unit) -> bool:
    """A sale is a transaction, but the transactions on a company card are no sales."""
    if not (isinstance(sense := unit.sense, Quantity) and is_about(unit.text, "revenue")) or sense.whole:
        return False
    sheet = clause.parts.home.at(sense.table)
    return is_spending(sheet) and not (is_about(sense.name, "revenue") or opposites_in(sheet))


def _counts_something_else(clause: Clause, unit: Unit) -> bool:
    """Races are not counted by the places in Location of Race, nor days by the names of the weekdays."""
    parts = clause.parts
    counted = [*(it.of for it in parts.figures), *[parts.noun] * (parts.says("how_many") and not parts.says("subject"))]
    if not isinstance(sense := unit.sense, Property) or sense not in counted:
        return False
    sheet, column = clause.parts.home.at(sense.table), sense.field.column
    if any(lexicon().is_one_of(it, unit.text) for it in GRAINS):
        return bool(sheet.time and sheet.time.column.is_date) and not column.is_date and column.distinct <= MONTHS
    head, of, _ = called(column)[0].lower().partition(" of ")
    is_its_name = is_about(head, "name") or all("generic" in it.kinds for it in terms_of(head))
    is_said = any(it.distance(each) is not None for it in terms_of(head) for each in terms_of(unit.text))
    return bool(of) and not (is_its_name or is_said)


def _adds_up_what_is_counted(clause: Clause, n: int) -> bool:
    """Whoever has the most projects need not have the costliest, though a table's name may stand for its amount."""
    unit, sense = clause.units[n], clause.sense(n)
    if not (isinstance(sense, Quantity) and clause.plays(n - 1, "countable") and unit.text.endswith("s")):
        return False
    is_title = any(mentions(it, unit.text) for it in clause.parts.home.titles) and not mentions(sense.name, unit.text)
    return is_title and is_money(sense) and not is_about(unit.text, *MONEY, *SUMS, *PLANS)


def _hides_a_by(clause: Clause, unit: Unit) -> bool:
    """A table of vendor payments is not called "payment per vendor"."""
    if not isinstance(unit.sense, Thing | Quantity) or undivided(unit.text) == unit.text:
        return False
    titles, last = clause.parts.home.at(unit.sense.table).titles, unit.text.split()[-1]
    own = unit.sense.name if isinstance(unit.sense, Quantity) else unit.sense.metric
    is_in_title = any(key(last)[0] in key(it) for it in titles if undivided(it) == it and key(last))
    return is_in_title and not mentions(own.replace("_", " "), last)


def _is_a_part_of_values(unit: Unit) -> bool:
    return isinstance(unit.sense, Holds) and unit.is_inferred and bool(unit.sense.listed[1][1:])


def _hides_a_total(clause: Clause, unit: Unit) -> bool:
    is_loose = isinstance(unit.sense, Echo) or (isinstance(unit.sense, Property) and unit.is_inferred)
    return is_loose and "sum" in lexicon().roles.get(key(unit.text), ()) and not clause.parts.amounts


def _is_grouped_unread(clause: Clause, n: int) -> bool:
    """ "By school" wants a figure for each, and gets none from a title or from the values that hold the word."""
    unit, parts = clause.units[n], clause.parts
    if not clause.plays(n - 1, "by") or clause.plays(n - 1, "glue") or clause.sense(n + 1) or parts.by:
        return False
    if isinstance(unit.sense, Echo):
        return not parts.rank and not (clause.plays(n - 1, "per") and _are_rows(unit, parts.home))
    return _is_a_part_of_values(unit) and unit.text.islower() and not parts.home.is_tracker


def _is_one_among_totals(clause: Clause, n: int) -> bool:
    """Whoever made the biggest payment need not have paid the most in all."""
    unit, parts, home = clause.units[n], clause.parts, clause.parts.home
    if not (n and clause.units[n - 1] is parts.rank and unit.sense and home.lists_events) or clause.sense(n + 1):
        return False
    is_one = not unit.text.endswith("s") and not clause.is_chinese(n) and unit.sense != parts.noun
    is_grouped = parts.says("who") if parts.noun is None else not home.is_row(parts.noun)
    is_added = not any(it.function not in ("", "sum") for it in parts.figures) and not unit.plays("sum")
    is_event = any(it.means(*SUMS, *DOCUMENTS) for it in terms_of(unit.text)[-1:])
    return is_one and is_grouped and is_added and is_event and clause.plays(n - 1, "largest")


def _is_asked_unread(clause: Clause, n: int) -> bool:
    """What "how many" or "which" asks about is never an idle word, as "company" and "book" are elsewhere."""
    unit, word = clause.units[n], clause.beside(n, -1, "classifier")
    if _is_a_part_of_values(unit) and clause.plays(word, "asking") and clause.plays(n + 1, "trading"):
        return lexicon().is_one_of("buying", clause.units[n + 1].text)  # buyers are asked for, and not their purchases
    if clause.parts.rank and not clause.parts.says("subject") and n + 1 == len(clause.units) and clause.is_chinese(n):
        return not unit.sense and lexicon().is_one_of("any_firm", unit.text)  # what is ranked comes last
    if unit.sense or unit.plays("rows", "sum", "filler") or unit.period:
        return False
    if clause.is_chinese(n):
        return unit.plays("everything") and (clause.plays(word, "which", "how_many") or clause.plays(n - 1, "how_many"))
    if unit.plays("everything"):
        return clause.plays(word, "asking", "which") and not clause.sense(n + 1)
    return unit.plays("verb") and unit.text.endswith("s") and clause.plays(word, "asking") and not clause.sense(n + 1)


def _names_a_doer(clause: Clause, unit: Unit) -> bool:
    """An inspector is no inspection, though the words have one root."""
    if not isinstance(sense := unit.sense, Property) or not any(it.of == sense for it in clause.parts.figures):
        return False
    said, own = terms_of(unit.text)[-1:], terms_of(called(sense.field.column)[0])
    return any(
        it.text.endswith(("er", "or")) and it.root == each.root and not each.text.endswith(("er", "or"))
        for it in said
        for each in own
    )


def _ranked_kind(clause: Clause) -> int | None:
    """The X of "which X" or "top 3 X", if it names no column, so that rows would be ranked."""
    parts = clause.parts
    if not parts.rank or parts.ranks_by_date or parts.noun not in (None, Thing(parts.home.name)):
        return None
    for n in range(len(clause.units)):
        is_relative = clause.plays(n, "relative") and clause.sense(n - 1)
        if clause.plays(n, "top", "which") and not (is_relative or clause.plays(n, "who")):
            at = n + 1
            while clause.plays(at, "classifier") or (at < len(clause.units) and clause.units[at].amount):
                at += 1
            kind = at if isinstance(clause.sense(at), Echo | Holds) else None
            while isinstance(clause.sense(at + 1), Echo | Holds) and not clause.is_chinese(at):
                kind, at = kind and at + 1, at + 1
            is_modifier = clause.sense(at + 1) and not clause.is_chinese(at) and not _is_verb(clause.units[at + 1])
            if kind and not is_modifier:
                return kind
    return None


def _is_verb(unit: Unit) -> bool:
    return bool(lexicon().roles.get(key(unit.text), set()) & {"verb", "yielding"}) and not unit.text.endswith("s")


def _are_rows(kind: Unit, home: Sheet) -> bool:
    """Rows with dates are events. One supplier has many of them, so the largest row is not the top supplier."""
    sheet, sense = home.at(kind.sense.table) if kind.sense and kind.sense.table else home, kind.sense
    if not sheet.lists_events:
        return True
    if isinstance(sense, Echo):
        return not wide_form(sheet.table) and any(sense.term.distance(it) is not None for it in sheet.main_terms)
    tested = sense.listed[0] if isinstance(sense, Holds) else None
    return not (kind.is_inferred and tested) or tested in (*sheet.label, *sheet.about("status"))
