"""A table's profile in short English phrases, for a model."""

from agent.catalog.profiles.profile import Marked, Profile, Relation, Thing
from connectors.tables.model import Table
from connectors.tables.stored.derived import Derived


def origin(table: Table) -> str:
    if not isinstance(table, Derived):
        return f"superseded by {table.successor}" if table.successor else ""
    first, *others = (it.name for it in table.parts)
    return f"{first} with a row for each period" if table.is_long else f"the rows of {first} and {len(others)} more"


def about_rows(profile: Profile) -> list[str]:
    """What a row is, and what a query has to allow for."""
    said = [f"one row for each {' and '.join(profile.key)}"] * bool(profile.key)
    said += map(_thing, profile.things)
    if levels := [name for name, role in profile.roles.items() if role == "level"]:
        said.append(f"{', '.join(levels)} not added up over dates")
    if profile.former:
        said.append(f"leavers ({_marked(profile.former)}) left out unless asked for")
    if profile.negative:
        said.append(f"{', '.join(profile.signed)} negative where {_marked(profile.negative)}")
    return said


def joined(it: Relation) -> str:
    return f"{'+'.join(it.columns)} joins {it.other}.{'+'.join(it.key)}" + ", one to one" * it.is_one_to_one


def cardinality(it: Relation) -> str:
    return "one_to_one" if it.is_one_to_one else "many_to_one"


def _thing(it: Thing) -> str:
    said = [f"several rows for one {'+'.join(it.key)}"]
    said += ["counted once"] * it.is_counted
    said += [f"its own {', '.join(it.once)}"] * bool(it.once)
    said += [f"perhaps its own {', '.join(it.unsure)}"] * bool(it.unsure)
    said += [f"only its first row has {', '.join(it.carried[:8])}"] * bool(it.carried)
    return ", ".join(said)


def _marked(it: Marked) -> str:
    return f"{it.column.name} is {' or '.join(it.values) or 'filled'}"
