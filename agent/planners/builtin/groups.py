"""Reads what a clause's figures are grouped by: columns, or a unit of time."""

from agent.planners.builtin.clause import GRAINS, Clause
from connectors.tables.model import Column

Groups = dict[int, str]  # by position


def read_groups(clause: Clause, *, ranked: bool) -> list[str]:
    groups = _introduced(clause, ranked) or _only_column(clause, ranked) or (_units(clause) if ranked else {})
    clause.use("group", *groups)
    for n, name in groups.items():
        if any(link.partial for link in clause.spans[n].linked("column", clause.table.name)):
            clause.assume(n, name)
    return list(dict.fromkeys(groups.values()))


def _introduced(clause: Clause, ranked: bool) -> Groups:
    """By a word that says so: "by region and month", "which region", "monthly"."""
    groups: Groups = {}
    for n in clause.free():
        column, before = clause.column(n), clause.beside(n, -1)
        name = _unit(clause, n) if column in (None, clause.time) else None
        if not name and column and not _is_measured(clause, n, column, ranked):
            name = column.name
        continues = clause.plays(before, "and") and before is not None and before - 1 in groups
        introduced = clause.plays(before, "by") or (ranked and clause.plays(before, "which")) or continues
        if name and (introduced or clause.plays(n, "regularly") or clause.plays(n + 1, "breakdown")):
            groups[n] = name
            clause.use("group", n, before if introduced else None)
    return groups


def _is_measured(clause: Clause, n: int, column: Column, ranked: bool) -> bool:
    span, before = clause.spans[n], clause.beside(n, -1)
    if span.linked("metric"):
        return True
    # A column of whole numbers after "by" is a code, when something else is being measured.
    follows_by = clause.plays(before, "by") and not clause.plays(before, "per") and not ranked
    measures_another = any(clause.setting.is_measure(it) for it in clause.spans if it is not span)
    is_code = column.type == "BIGINT" and follows_by and measures_another
    return column.is_number and not is_code and clause.profile.roles[column.name] != "id"


def _only_column(clause: Clause, ranked: bool) -> Groups:
    """The one column of names that is left over, as in "the top region"."""
    loose = {n: it.name for n in clause.free() if (it := clause.column(n)) and not it.is_number and not it.is_date}
    # Beside another column, one that is named as its table is the word for the rows.
    loose = {n: it for n, it in loose.items() if not clause.spans[n].linked("table", clause.table.name)} or loose
    taken = {use.partition(":")[2] for use in clause.uses.values()}
    untaken = {n: name for n, name in loose.items() if name not in taken}
    if len(set(loose.values())) > 1:
        loose = untaken
    elif not ranked:
        loose = untaken if clause.free("compare", "breakdown") else {}
    if len(set(loose.values())) != 1:
        return {}
    return {n: name for n, name in loose.items() if not clause.spans[n].linked("metric")}


def _units(clause: Clause) -> Groups:
    return {n: unit for n in clause.free() for unit in GRAINS if clause.plays(n, unit) and not clause.column(n)}


def _unit(clause: Clause, n: int) -> str | None:
    return next((unit for unit in GRAINS if clause.plays(n, unit)), None)
