"""Who is asking, and what they may read."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from config.groups import at_proxy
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


def identify(settings: Settings, email: str | None, proxy_groups: Collection[str] = ()) -> Asker:
    """`proxy_groups` are those that a trusted proxy has named for this very request."""
    address = _address((settings.default_asker or "") if email is None else email)
    groups = {
        name
        for name, members in settings.groups.items()
        if any(isinstance(it, str) and _address(it) == address for it in members)
        or any(it in proxy_groups for it in at_proxy(members))
    }
    return Asker(address, frozenset(groups if address else ()))


def public_sources(settings: Settings) -> frozenset[str]:
    return frozenset(name for name, source in settings.sources.items() if source.public)


def _address(email: str) -> str:
    return email.strip().lower()
