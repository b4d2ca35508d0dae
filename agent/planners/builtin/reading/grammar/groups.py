"""Reads what a clause's figures are grouped by, or divided by."""

from agent.planners.builtin.reading.grammar.clause import SLIGHT, Clause


def read_groups(clause: Clause) -> None:
    parts = clause.parts
    for n in clause.free("by"):
        _read_after(clause, n)
    for n in clause.free("regularly"):
        if clause.free("avg") and parts.per is None and not clause.plays(n, "stepwise"):  # "average monthly sales"
            parts.per = clause.grain(n)
        else:
            parts.by.append(clause.grain(n))
        clause.use(n)
    for n in clause.free("breakdown"):
        before = clause.beside(n, -1, "glue")
        if not parts.by and (group := clause.group(before)) and not clause.names_rows(before):
            parts.by.append(group)
            clause.use(before)
    if clause.free("trend") and not any(isinstance(it, str) for it in parts.by):
        parts.by.append("year" if parts.home.time and parts.home.time.column.is_number else "month")


def _read_after(clause: Clause, by: int) -> None:
    parts, at = clause.parts, clause.beside(by, 1, *SLIGHT, "distinct", "by", "pronoun")
    if clause.plays(by, "per") and parts.per is None and (per := clause.quantity(at) or clause.group(at)):
        parts.per = per
        clause.use(by, at)
        return
    # Neither "top customers by orders" nor "across the fleet" has a grouping.
    if clause.names_rows(at) and (
        clause.plays(by, "glue") or any(n < by and not clause.names_rows(n) for n in clause.subjects())
    ):
        return
    while at is not None and (group := clause.group(at)):
        parts.by.append(group)
        clause.use(by, at)
        at = clause.beside(at, 1, *SLIGHT, "and", "break", "by") if clause.plays(at + 1, "and", "break") else None
