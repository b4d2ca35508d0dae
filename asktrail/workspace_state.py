"""A workspace's settings and store. Code that works inside a run takes this, and so can start no other run."""

import hashlib
import os
from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

from sqlalchemy import Engine

from asktrail.slack.user_groups import UserGroups
from audit.state.memories import MemoryStore
from audit.state.threads import Threads
from audit.store.database import open_database
from audit.trail.writer import Trail
from config.access import Asker
from config.loading import load_settings
from config.settings import Settings
from connectors.connect import Site


class WorkspaceState:
    """A server replaces `settings` when the file changes. Read it once for each decision, and keep no copy."""

    def __init__(self, folder: Path, default_home: Path | None = None) -> None:
        self.folder = folder.resolve()
        self.opened_with = load_settings(self.folder)
        self.user_groups = UserGroups()
        self.user_groups.refresh(self.opened_with)
        self.settings = self.user_groups.filled_in(self.opened_with)
        self.home = Path(os.environ.get("ASKTRAIL_HOME") or default_home or self.folder / ".asktrail").resolve()
        self.settings_faults: dict[str, str] = {}  # by kind: why the settings in force are not what the file says

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.settings.timezone)

    @cached_property
    def database(self) -> Engine:
        url = self.settings.database
        return open_database(self.home, url.get_secret_value() if url else None)

    @property
    def trail(self) -> Trail:
        return Trail(self.database, self.settings.audit.signing_key)

    @property
    def threads(self) -> Threads:
        return Threads(self.database)

    @cached_property
    def memories(self) -> MemoryStore:
        return MemoryStore(self.database, lambda: self.trail.key)

    def site(self, asker: Asker, settings: Settings | None = None) -> Site:
        return Site(settings or self.settings, self.folder, self.home, self._cache, asker)

    @cached_property
    def _cache(self) -> Path:
        """Several workspaces may share one home."""
        return self.home / "cache" / hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:16]
