"""Who is asking, and what they may read."""

from collections.abc import Iterable
from dataclasses import dataclass

from config.settings import Settings
from config.sources import SourceSettings


@dataclass(frozen=True)
class Asker:
    email: str  # empty for someone who gave none
    groups: frozenset[str]

    def may_read(self, source: SourceSettings) -> bool:
        return source.readers is None or self.is_among(source.readers)

    def is_among(self, names: Iterable[str]) -> bool:
        """Each name is a group or an email."""
        return any(_address(name) == self.email if "@" in name else name in self.groups for name in names)


def identify(settings: Settings, email: str | None) -> Asker:
    address = _address((settings.default_asker or "") if email is None else email)
    groups = {name for name, members in settings.groups.items() if address and address in map(_address, members)}
    return Asker(address, frozenset(groups))


def public_sources(settings: Settings) -> frozenset[str]:
    return frozenset(name for name, source in settings.sources.items() if source.public)


def _address(email: str) -> str:
    return email.strip().lower()
