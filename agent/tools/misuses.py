"""What free SQL may have got wrong about a table's rows. The typed query sees to these things itself."""

from collections.abc import Iterator

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

from agent.catalog.catalog import names_in
from agent.query.inferences import marked
from agent.query.words import Words
from connectors.tables.model import Table


def misuses(sql: str, table: Table, words: Words) -> Iterator[str]:
    """They are only suspected, since the SQL may deal with them in its own way."""
    say, profile, used = words.say, words.catalog.profile(table), names_in(sql)
    summed = _summed(sql, table) if profile.things or profile.negative or "level" in profile.roles.values() else set()
    for thing in profile.things:
        repeated = [it for it in (*thing.once, *thing.unsure) if it in summed and it not in thing.carried]
        yield from (say("unsure", column=words.name(it), key=words.name(thing.key[-1])) for it in repeated)
        if (carried := [it for it in thing.carried if it in used]) and summed - set(thing.carried):
            yield say("not_carried", columns=say.join(map(words.name, carried)), key=words.name(thing.key[-1]))
    if profile.negative and profile.negative.column.name not in used and summed & set(profile.signed):
        yield say("not_signed", marked(profile.negative, words))
    if not (profile.time and profile.time.name in used):
        yield from (say("level_summed", column=words.name(it)) for it in sorted(summed) if profile.roles[it] == "level")
    if profile.former and used.isdisjoint(profile.about_leaving):
        yield say("former_included", marked(profile.former, words))


def _summed(sql: str, table: Table) -> set[str]:
    """Its columns that are added up straight from its rows."""
    try:
        sums = list(parse_one(sql, read="duckdb").find_all(exp.Sum))
    except (SqlglotError, RecursionError):
        return set()
    names = (
        column.name.lower() for it in sums if _reads(it.parent_select, table) for column in it.find_all(exp.Column)
    )
    return set(filter(table.column, names))


def _reads(select: exp.Select | None, table: Table) -> bool:
    sources = select.find_all(exp.Table) if select else ()
    return any(it.name.lower() == table.name and it.parent_select is select for it in sources)
