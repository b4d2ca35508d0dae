"""The sessions that were logged out, for every worker to refuse until they would have ended anyway."""

from datetime import UTC, datetime, timedelta
from functools import cached_property

from asktrail.workspace import Workspace
from audit.state.job_state import JobState
from audit.store.database import open_database

FILE_NAME = "logouts.db"


class Logouts:
    def __init__(self, workspace: Workspace, session_seconds: int) -> None:
        self._workspace, self._kept = workspace, timedelta(seconds=session_seconds)

    def __contains__(self, session: str) -> bool:
        return self._ended.get(session) is not None

    def add(self, session: str) -> None:
        self._ended.put(session, {})
        self._ended.forget_before(datetime.now(UTC) - self._kept)

    @cached_property
    def _ended(self) -> JobState:
        """Apart from the trail's file, so that an auditor can still get in to learn that it was removed or replaced."""
        here = self._workspace
        return JobState(
            here.database if here.settings.database else open_database(here.home, None, FILE_NAME), "logout"
        )
