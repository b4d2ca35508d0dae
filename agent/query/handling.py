"""Makes a query respect what its tables' rows are, so that no planner has to."""

from dataclasses import replace
from datetime import date

from agent.catalog.catalog import names_in
from agent.catalog.profiles.profile import Marked, Profile, Thing
from agent.catalog.profiles.staff import is_personal
from agent.query.dating import grain_of
from agent.query.joins import Joinable
from agent.query.kinds import Plain
from agent.query.plan import (
    Aggregate,
    Arithmetic,
    Constant,
    Declared,
    Field,
    Handling,
    Query,
    Source,
    Test,
    Value,
    fields_in,
    is_day,
    walk,
)
from agent.query.refusals import Invalid
from agent.query.values import Speller

UNSWAYED = ("min", "max", "count_distinct")  # by a value that comes again


def handled(source: Source, reach: Joinable, query: Query, plain: Plain, spell: Speller, today: date | None) -> Source:
    """With its joins too. Without `today`, rows that are no longer current are kept."""
    profile = reach.catalog.profile(reach.table)
    parts = dict.fromkeys(walk(*(it.formula for it in query.measures), *query.having))
    own = [it for it in parts if isinstance(it, Aggregate | Declared) and it.table == source.table]
    declared = [it for it in own if isinstance(it, Declared)]
    handlings = [it for each in own if (it := _handling(each, source, profile, query, plain, spell))]
    time = source.time if query.period or query.grains or any(it.closing for it in handlings) else None
    implied = [it for each in handlings for it in (each.plain, each.negative)]
    used = fields_in(*source.groups, *source.where, *own, *implied, time)
    joins = reach.joins_to({it.table for it in used})
    names = {it.column.name for it in (*used, *(it for join in joins for it in join.many)) if it.table == source.table}
    things = [it for it in profile.things if names & set(it.carried) or any(each.once == it for each in handlings)]
    names |= {name for it in declared for name in names_in(it.sql)} | {name for it in things for name in it.key}
    if profile.former and names.isdisjoint(profile.about_leaving) and not _names_someone(source, profile):
        # Those who were hired in a year include some who have left since.
        is_history = (time and not profile.has_readings) or any(it.column.is_date for it in fields_in(*source.where))
        current = (
            _current(source.table, profile.former, spell, today) if today and not (is_history or declared) else None
        )
        source = replace(source, former=profile.former, current=current)
        names.add(profile.former.column.name)
    columns = tuple(it.name for it in reach.table.columns if it.name in names)
    return replace(source, joins=joins, handlings=tuple(handlings), things=tuple(things), columns=columns)


def terms(value: Value | None) -> list[Value | None]:
    """What it adds and takes away."""
    if isinstance(value, Arithmetic) and value.operator in "+-" and not is_day(value.left):
        return terms(value.left) + terms(value.right)
    return [value]


def _handling(
    asked: Aggregate | Declared, source: Source, profile: Profile, query: Query, plain: Plain, spell: Speller
) -> Handling | None:
    if isinstance(asked, Declared):  # it says for itself what to add up, but can't mean an order's total twice
        it = plain(asked) if any(profile.owner(name) for name in names_in(asked.sql)) else None
        return Handling(asked, it, once) if it and (once := _once(it, profile)) else None
    found = Handling(asked, asked, _once(asked, profile))
    if asked.function == "sum":
        found = _summed(found, source, profile, query, spell)
    return None if found == Handling(asked, asked) else found


def _once(it: Aggregate, profile: Profile) -> Thing | None:
    if it.counts_things or it.function in UNSWAYED:
        return profile.counted if it.counts_things else None
    owners = {profile.owner(each.column.name) if each.table == it.table else None for each in fields_in(it.of)}
    if len(owners) < 2:
        return next(iter(owners), None)
    for fields in filter(None, map(fields_in, terms(it.of))) if it.function == "sum" else ():
        if all(each.table == it.table and profile.owner(each.column.name) for each in fields):
            raise Invalid(
                f"That counts {fields[0].column.name} again for each row that repeats it. Add two sums instead."
            )
    return None


def _summed(found: Handling, source: Source, profile: Profile, query: Query, spell: Speller) -> Handling:
    it = found.plain
    alone = [each for each in terms(it.of) if isinstance(each, Field) and each.table == it.table]
    roles = {profile.roles[each.column.name]: each.column.name for each in alone}
    if "id" in roles:
        raise Invalid(f"{roles['id']} identifies things, so it has no sum. Use count or count_distinct.")
    held = {profile.roles[each.column.name] for each in fields_in(it.of) if each.table == it.table}
    if "level" in held and profile.has_readings and source.time and source.time.column == profile.time:
        found = replace(found, closing=not _is_one_date_each(source, query))
    elif ("level" in held and not _is_one_period_each(source, profile)) or "rate" in roles:
        found = replace(found, single=True)
    chosen = {each.column.name for each in fields_in(*source.groups, *source.where, *it.where)}
    is_signed = any(each.table == it.table and each.column.name in profile.signed for each in fields_in(it.of))
    if is_signed and profile.negative and profile.negative.column.name not in chosen:
        found = replace(found, negative=_test(it.table, profile.negative, spell))
    return found


def _is_one_date_each(source: Source, query: Query) -> bool:
    assert source.time
    grain = grain_of(source.time.column)
    days = {"day": 1, "month": 31, "quarter": 92, "year": 366}[grain]
    return source.time in source.groups or grain in query.grains or bool(query.period and query.period.days <= days)


def _is_one_period_each(source: Source, profile: Profile) -> bool:
    if not (profile.period and profile.has_readings):
        return False
    period = Field(source.table, profile.period)
    chosen = (it for it in source.where if isinstance(it, Test) and it.operator == "in" and not it.negated)
    return period in source.groups or any(it.subject == period and len(it.operands) == 1 for it in chosen)


def _names_someone(source: Source, profile: Profile) -> bool:
    """A question about one person is about them whether or not they have left."""
    chosen = (
        it.subject for it in walk(*source.where) if isinstance(it, Test) and it.operator == "in" and not it.negated
    )
    return any(it.column.name in profile.key[:1] or is_personal(it.column) for it in fields_in(*chosen))


def _current(table: str, former: Marked, spell: Speller, today: date) -> Test:
    field = Field(table, former.column)
    if former.values:
        return replace(_test(table, former, spell), negated=True)
    return Test(field, "<=", (Constant(today),), negated=True) if former.column.is_date else Test(field, "blank")


def _test(table: str, marked: Marked, spell: Speller) -> Test:
    return spell(Test(Field(table, marked.column), "in", tuple(map(Constant, marked.values))))
