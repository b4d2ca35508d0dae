"""How much of each source a result was made from, so that access can be decided again when it is sent."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from os.path import normpath
from pathlib import PurePath

from agent.catalog.table_rules import rule_for
from config.access import Asker
from config.settings import Settings
from config.sources import SourceSettings
from config.table_access import Rule


@dataclass(frozen=True)
class Sight:
    """What one person sees of one source."""

    content: str  # changes when the source's name comes to stand for other data
    rules: dict[str, Rule]  # those that bind the person, by table


Grounds = dict[str, Sight]  # by source


def sight_of(source: str, person: Asker, settings: Settings) -> Sight:
    ruled = {name: it for name, it in settings.tables.items() if it.is_rule}
    rules = {
        name: rule_for(person, it, source) for name, it in ruled.items() if it.source_among(settings.sources) == source
    }
    return Sight(_content(source, person, settings), {name: it for name, it in rules.items() if it.restricts})


def marks_of(seen: Sight) -> list[str]:
    """A sight as the trail keeps it. The asker may read the trail, so it must not name what is hidden from them."""
    return [seen.content, *(_digest(table, rule) for table, rule in seen.rules.items())]


def may_have(person: Asker, source: str, marks: Collection[str], settings: Settings) -> bool:
    """Whether these settings let the person read all that was seen."""
    if source not in settings.sources or not person.may_read(settings.sources[source]):
        return False
    now, closed = sight_of(source, person, settings), Rule(source, closed=True)
    return now.content in marks and all(
        _digest(table, closed) in marks or _digest(table, rule) in marks for table, rule in now.rules.items()
    )


def _content(name: str, person: Asker, settings: Settings) -> str:
    source = settings.sources[name]
    where = [source.model_dump_json(exclude={*SourceSettings.model_fields, "writes"}, exclude_defaults=True)]
    if getattr(source, "asker_permissions", False):
        where.append(person.email)  # only the service knows what anyone else may read
    if source.type == "files":  # a source inside its folder takes those files out of it
        others = tuple(it.path for it in settings.sources.values() if it.type == "files" and it is not source)
        where += _inside(source.path, others)
    return _digest(*where)


@lru_cache(maxsize=1_024)
def _inside(folder: str, paths: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(it for it in map(normpath, paths) if PurePath(it).is_relative_to(normpath(folder))))


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(list(parts)).encode()).hexdigest()[:16]
