"""Tells the asker what was inferred about a table, where that shaped their result."""

from collections.abc import Iterator

from agent.catalog.profiles.naming import is_named
from agent.catalog.profiles.profile import Marked
from agent.query.plan import Aggregate, Handling, Join, Query, Source, fields_in, walk
from agent.query.words import Words


def inferences(query: Query, words: Words) -> Iterator[str]:
    for source in query.sources:
        for it in source.handlings:
            yield from _of_handling(it, source, query, words)
        yield from _of_things(source, query, words)
        if source.former:
            yield words.say("former_left_out" if source.current else "former_included", marked(source.former, words))
        yield from _of_joins([it for it in source.joins if not it.relation.is_declared], words)


def marked(rows: Marked, words: Words) -> str:
    column = words.name(rows.column.name)
    if not rows.values:
        return words.say("test_not_blank", column=column)
    return words.say("test_is", column=column, values=words.say.join(rows.values, "or"))


def _of_handling(it: Handling, source: Source, query: Query, words: Words) -> Iterator[str]:
    say, column = words.say, words.value(it.plain.of) if it.plain.of else ""
    if it.once:
        yield say("once" if column else "counted_once", column=column, key=words.name(it.once.key[-1]))
    if it.negative:
        yield say("negative", words.condition(it.negative))
    if it.closing and source.time:
        is_cut = query.period or query.grains or source.time in fields_in(*source.where, *source.groups, it.plain)
        last = str(source.time.column.high)[: 7 if source.time.column.grain == "month" else 10]
        yield say("closing" if is_cut else "closing_on", column=column, date=last)


def _of_things(source: Source, query: Query, words: Words) -> Iterator[str]:
    say, table = words.say, words.catalog.tables[source.table]
    measured = walk(*(it.formula for it in query.measures))
    own = [it for it in measured if isinstance(it, Aggregate) and it.table == table.name]
    by_row = [it for it in own if not any(each.once and each.asked == it for each in source.handlings)]
    added = {field.column.name for it in own if it.function in ("sum", "avg") for field in fields_in(it.of)}
    for thing in words.catalog.profile(table).things:
        key = words.name(thing.key[-1])
        carried = [words.name(it) for it in thing.carried if it in source.columns and it not in thing.key]
        if carried and thing in source.things and (by_row or not own):
            yield say("carried", columns=say.join(carried), key=key)
        yield from (say("unsure", column=words.name(it), key=key) for it in thing.unsure if it in added)
        if (
            thing.has_lines
            and any(it.function == "count" and not it.of for it in by_row)
            and not is_named(table, "lines")
        ):
            yield say("rows_are_lines", key=key)


def _of_joins(joins: list[Join], words: Words) -> Iterator[str]:
    for it in (join.relation for join in joins):
        names = {"table": words.table(it.table), "other": words.table(it.other)}
        said = words.say("linked", columns=words.say.join(map(words.name, it.columns), "and"), **names)
        yield words.say.join([said, words.say("strays", count=f"{it.stray_rows:,}") * bool(it.stray_rows)], "space")
