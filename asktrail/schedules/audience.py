"""Narrows a schedule, before it reads anything, to the sources that all of its recipients may see."""

from pathlib import Path

from agent.catalog.table_rules import rule_for
from config.access import Asker, identify
from config.schedules import Recipient, ScheduleSettings
from config.settings import Settings
from config.sources import FilesSettings


def kept_from(schedule: ScheduleSettings, settings: Settings, folder: Path) -> dict[str, str]:
    """Each source that the owner may read and a recipient may not see, with that recipient."""
    owner = identify(settings, schedule.owner)
    return {
        name: recipient.name
        for name, source in settings.sources.items()
        if owner.may_read(source)
        for recipient in reversed(schedule.to)
        if not _may_see(recipient, name, owner, settings, folder)
    }


def sources_around(file: Path, settings: Settings, folder: Path) -> list[FilesSettings]:
    of_files = [it for it in settings.sources.values() if it.type == "files"]
    return [it for it in of_files if file.is_relative_to((folder / it.path).resolve())]


def _may_see(recipient: Recipient, name: str, owner: Asker, settings: Settings, folder: Path) -> bool:
    source = settings.sources[name]
    if recipient.file:
        # Within a source's folder, a report is in reach of that source's readers.
        around = sources_around((folder / recipient.file).resolve(), settings, folder)
        return all(not settings.varies_by_asker(name) and _covers(source.readers, it.readers) for it in around)
    if "@" not in recipient.name:
        return source.public
    person = identify(settings, recipient.name)
    return person == owner or (person.may_read(source) and _sees_as_much(person, owner, name, settings))


def _covers(readers: list[str] | None, others: list[str] | None) -> bool:
    return readers is None or (others is not None and set(others) <= set(readers))


def _sees_as_much(person: Asker, owner: Asker, name: str, settings: Settings) -> bool:
    if getattr(settings.sources[name], "asker_permissions", False):
        return False  # only the service knows
    ruled = [it for it in settings.tables.values() if it.is_rule and it.source_among(settings.sources) == name]
    rules = [(rule_for(person, table, name), rule_for(owner, table, name)) for table in ruled]
    return all(owners.closed or not theirs.restricts or theirs == owners for theirs, owners in rules)
