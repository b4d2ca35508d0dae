"""Adds to an asker's tables those that are made of them: wholes of parts, and long forms."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from agent.catalog.profiles.families import Family, families_among
from agent.catalog.profiles.long_forms import long_form
from agent.catalog.profiles.naming import table_subject
from agent.catalog.profiles.siblings import described, siblings_among
from agent.catalog.profiles.stamps import read_stamp
from agent.catalog.profiles.wholes import common_names, version_notes, whole_of
from agent.catalog.withheld import Withheld, closed_part
from agent.language.tokens import Key
from config.settings import TableSettings
from connectors.outcomes import Gap, SourceError
from connectors.tables.limits import MAX_CELLS
from connectors.tables.model import Table
from connectors.tables.notes import Note
from connectors.tables.stored.derived import Derived, DerivedCache, origins
from connectors.tables.stored.restriction import View

_UNDECLARED = TableSettings()


def with_kin(
    loaded: Mapping[str, Table],
    settings: Mapping[str, TableSettings],
    cache: DerivedCache,
    gaps: Sequence[Gap],
    closed: Mapping[str, Gap],
) -> dict[str, Table]:
    """`gaps` tell of what the asker lacks, and `closed` has the names that their rules give to some of that."""
    tables = dict(loaded)
    try:
        _add_families(tables, settings, cache)
        for it in [it for it in tables.values() if (gaps or closed) and it.file and not it.successor]:
            tables[it.name] = replace(it, lacks=tuple(dict.fromkeys(_lacking(it, gaps, closed))))
        _add_long_forms(tables, settings, cache)
    except SourceError:
        return {name: _noted(it, Note("kin_unchecked")) for name, it in loaded.items()}
    return tables


def _add_families(tables: dict[str, Table], settings: Mapping[str, TableSettings], cache: DerivedCache) -> None:
    declared = list(_declared(tables, settings))
    settled = {
        it.table.name for _, family in declared for each in (family.parts, *family.older.values()) for it in each
    }
    free = [it for name, it in tables.items() if name not in settled and not settings.get(name, _UNDECLARED).alone]
    found = [("", it) for siblings in siblings_among(free) for it in families_among(siblings, free, cache)]
    for name, family in [*declared, *found]:
        family = _with_versions(family, tables)
        if len(family.parts) > 1 or name:
            _add_whole(name, family, tables, cache)


def _add_long_forms(tables: dict[str, Table], settings: Mapping[str, TableSettings], cache: DerivedCache) -> None:
    for table in [it for it in tables.values() if not it.successor and it.file]:
        wanted = settings.get(table.name, _UNDECLARED).long
        if wanted and (long := long_form(table, None if wanted is True else wanted, tables, cache)):
            tables[long.name] = replace(long, lacks=(*table.lacks, *_hidden_periods(table)))


def _declared(tables: Mapping[str, Table], settings: Mapping[str, TableSettings]) -> Iterable[tuple[str, Family]]:
    for name, about in settings.items():
        if name in tables and (older := [tables[it] for it in about.versions if it in tables and it != name]):
            newest, *others = described([tables[name], *older])
            yield "", Family([newest], {name: others})
    for name, about in settings.items():
        if name not in tables and (parts := [tables[it] for it in dict.fromkeys(about.parts) if it in tables]):
            yield name, Family(described(parts), {})


def _with_versions(family: Family, tables: dict[str, Table]) -> Family:
    """Tells each version of the others."""
    for newest in (it for it in family.parts if it.table.name in family.older):
        older = family.older[name := newest.table.name]
        used, unused = version_notes(newest, older)
        names = (
            *common_names([newest, *older]),
            *(it.table.sheet for it in older if it.table.sheet and not it.is_marked),
        )
        plain = (it.table.name for it in older if not it.is_marked and not it.stamp)
        tables[name] = replace(_noted(tables[name], *used), names=tuple(dict.fromkeys([*names, *plain])))
        for it, note in zip(older, unused, strict=True):
            tables[it.table.name] = replace(_noted(it.table, note), successor=name)
    return replace(family, parts=[replace(it, table=tables[it.table.name]) for it in family.parts])


def _add_whole(name: str, family: Family, tables: dict[str, Table], cache: DerivedCache) -> None:
    parts = [it.table for it in family.parts]
    if sum(it.rows for it in parts) * len(parts[0].columns) > MAX_CELLS:
        tables |= {it.name: _noted(it, Note("too_many_parts", {"count": len(parts)})) for it in parts}
        return
    whole = whole_of(family, tables, cache, name)
    tables[whole.name] = whole
    note = Note("part_of_whole", {"count": len(parts), "whole": whole.name})
    tables |= {it.name: replace(_noted(it, note), successor=whole.name) for it in parts}
    tables |= {
        it.table.name: replace(tables[it.table.name], successor=whole.name)
        for each in family.older.values()
        for it in each
    }


def _lacking(table: Table, gaps: Sequence[Gap], closed: Mapping[str, Gap]) -> Iterator[Gap]:
    """A file or table of much the same name. A whole may lack any closed table, whose columns we must not look at."""
    own = {_subject(it) for it in (table.name, *table.names)} - {()}
    folders = {PurePosixPath(it.file).parent for it in origins(table)} if isinstance(table, Derived) else set()
    yield from (gap for name, gap in closed.items() if gap.source == table.source and _subject(name) in own)
    for gap in (it for it in gaps if it.source == table.source):
        path = PurePosixPath(gap.item)
        if isinstance(gap, Withheld):
            yield from [gap] * (bool(folders) and gap.part == "tables")
        elif gap.item:
            subject = _subject(path.stem)
            is_beside = path.parent in folders and (not subject or path.parent.name in table.names)
            is_branch = bool(folders) and any(set(it) <= set(subject) for it in own)
            yield from [gap] * (subject in own or is_beside or is_branch)


def _subject(name: str) -> Key:
    return table_subject(read_stamp(name).rest)


def _hidden_periods(table: Table) -> tuple[Gap, ...]:
    is_short = isinstance(table, View) and any(read_stamp(it).stamp for it in table.hidden)
    return (closed_part(table.source, table.name, "columns"),) * is_short


def _noted(table: Table, *notes: Note) -> Table:
    return replace(table, notes=(*table.notes, *notes))
