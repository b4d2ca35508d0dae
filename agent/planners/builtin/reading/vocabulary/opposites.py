"""A column that says which way each row's amount goes, such as revenue or expense."""

from dataclasses import dataclass

from agent.language.lexicon import lexicon
from agent.language.thesaurus import terms_of
from agent.planners.builtin.reading.vocabulary.sheet import Sheet
from agent.query.plan import Field

MAX_KINDS = 8


@dataclass(frozen=True)
class Opposites:
    field: Field
    sides: dict[str, list[str]]  # its values, by the concept or the hint that they stand for


def opposites_in(sheet: Sheet) -> Opposites | None:
    """Every value is on a side, or else each side has a value that is nothing but the word for it."""
    for field in (it for it in sheet.fields if sheet.role(it) == "label" and 1 < it.column.distinct <= MAX_KINDS):
        values = field.column.values
        for pair in (("revenue", "spend"), ("inward", "outward")):
            sides = {side: [it for it in values if _side_of(it) == side] for side in pair}
            is_plain = all(any(len(terms_of(it)) == 1 for it in each) for each in sides.values())
            if all(sides.values()) and (is_plain or sum(map(len, sides.values())) == len(values)):
                return Opposites(field, sides)
    return _of_statement(sheet)


def _of_statement(sheet: Sheet) -> Opposites | None:
    """A bank's debits are what was spent. A ledger's need not be."""
    marked = sheet.profile.negative
    if not marked or sheet.about("account") or not all(lexicon().is_one_of("debit", it) for it in marked.values):
        return None
    rest = [it for it in marked.column.values if it not in marked.values]
    return Opposites(sheet.field(marked.column.name), {"revenue": rest, "spend": list(marked.values)})


def _side_of(value: str) -> str:
    """By its last word, since an income tax is no income."""
    for last in terms_of(value)[-1:]:
        if last.means("spend", "cost") != last.means("revenue"):
            return "revenue" if last.means("revenue") else "spend"
    return next((it for it in ("inward", "outward") if lexicon().is_one_of(it, value)), "")
