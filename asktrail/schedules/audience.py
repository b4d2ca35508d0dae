"""What a schedule's recipients may see. It narrows a run before anything is read, and is asked again at each send."""

from pathlib import Path

from agent.catalog.grounds import Grounds, sight_of
from asktrail.clearance import closed_to
from config.access import identify
from config.schedules import Recipient, ScheduleSettings
from config.settings import Settings
from config.sources import FilesSettings


def kept_from(schedule: ScheduleSettings, settings: Settings, folder: Path) -> dict[str, str]:
    """Each source that the owner may read and a recipient may not see, with that recipient."""
    owner = identify(settings, schedule.owner)
    readable = {name: sight_of(name, owner, settings) for name, it in settings.sources.items() if owner.may_read(it)}
    hidden = [(it.name, hidden_from(it, schedule.owner, readable, settings, folder)) for it in reversed(schedule.to)]
    return {name: recipient for name in readable for recipient, names in hidden if name in names}


def hidden_from(recipient: Recipient, owner: str, grounds: Grounds, settings: Settings, folder: Path) -> list[str]:
    """The sources behind a result that bar it from this recipient. What the owner has lost goes to nobody."""
    is_person = bool(recipient.slack) and "@" in recipient.name
    if closed := closed_to(owner, grounds, settings, in_channel=bool(recipient.slack) and not is_person):
        return closed
    if not recipient.file:  # email and the inbox are the owner's own
        return closed_to(recipient.name, grounds, settings) if is_person else []
    # Within a source's folder, a report is in reach of that source's readers.
    around = sources_around((folder / recipient.file).resolve(), settings, folder)
    return [
        name
        for name in grounds
        if any(
            settings.varies_by_asker(name) or not _covers(settings.sources[name].readers, it.readers) for it in around
        )
    ]


def sources_around(file: Path, settings: Settings, folder: Path) -> list[FilesSettings]:
    of_files = [it for it in settings.sources.values() if it.type == "files"]
    return [it for it in of_files if file.is_relative_to((folder / it.path).resolve())]


def _covers(readers: list[str] | None, others: list[str] | None) -> bool:
    return readers is None or (others is not None and set(others) <= set(readers))
