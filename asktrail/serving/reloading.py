"""Keeps a server's settings in step with the file, and says so when they are not."""

import threading

import structlog

from asktrail.logs import hide_secrets, without_secrets
from asktrail.serving.chores import repeat
from asktrail.workspace import Workspace
from audit.store.database import StoreError
from audit.trail.settings_history import record_settings
from config.loading import settings_digest
from config.outline import changed_secrets, outline
from config.settings import Settings
from config.watching import SettingsFile

LOOK_SECONDS = 1

log = structlog.get_logger()


class Reloader:
    def __init__(self, workspace: Workspace, *, records_start: bool = True) -> None:
        self._workspace = workspace
        self._file = SettingsFile(workspace.folder, workspace.opened_with)
        self._recorded = workspace.settings
        self._owes_record = records_start  # the file may have changed while nothing ran
        self._lock = threading.Lock()

    def follow(self, until: threading.Event) -> list[threading.Thread]:
        """Each has its own thread: a store or a Slack that is down must not keep a reader from being removed."""
        self.record()
        return [
            repeat(self.reload, LOOK_SECONDS, until),
            repeat(self.ask_slack, LOOK_SECONDS, until),
            repeat(self.record, LOOK_SECONDS / 4, until),
        ]

    def reload(self) -> None:
        self._file.look()
        settings = self._workspace.user_groups.filled_in(self._file.settings)
        if not _is_same(settings, self._workspace.settings):
            hide_secrets(settings)
            self._workspace.settings = settings
            log.info("settings changed", settings=settings_digest(settings))
        self._report("settings_refused", self._file.fault)
        self._report("settings_need_restart", ", ".join(_awaiting_restart(self._workspace.opened_with, settings)))

    def ask_slack(self) -> None:
        self._workspace.user_groups.refresh(self._file.settings)
        self._report("slack_groups_unread", self._workspace.user_groups.fault)

    def record(self) -> None:
        workspace, settings = self._workspace, self._workspace.settings
        if settings is self._recorded and not self._owes_record:
            return
        told = settings_digest(settings), outline(settings), changed_secrets(self._recorded, settings)
        try:
            record_settings(workspace.database, workspace.trail.key, *told)
        except StoreError as error:
            self._report("settings_not_recorded", str(error))
        else:
            self._recorded, self._owes_record = settings, False
            self._report("settings_not_recorded", "")

    def _report(self, kind: str, reason: str) -> None:
        """An empty reason ends the fault."""
        with self._lock:
            faults, reason = self._workspace.settings_faults, without_secrets(reason)
            if reason == faults.get(kind, ""):
                return
            self._workspace.settings_faults = {key: it for key, it in (faults | {kind: reason}).items() if it}
        if reason:
            log.error(kind.replace("_", " "), reason=reason)
        else:
            log.info("settings fault ended", fault=kind)


def _is_same(one: Settings, other: Settings) -> bool:
    """The order of the sources decides what their tables are called."""
    return one == other and list(one.sources) == list(other.sources)


def _awaiting_restart(started_with: Settings, now: Settings) -> list[str]:
    before, after = _read_at_start(started_with), _read_at_start(now)
    return sorted(name for name in before | after if before.get(name) != after.get(name))


def _read_at_start(settings: Settings) -> dict[str, object]:
    """The port, the store, the queue and the bot's connection are each opened once."""
    values: dict[str, object] = {"database": settings.database}
    values |= {f"server.{key}": getattr(settings.server, key) for key in ("host", "port", "concurrency")}
    if (slack := settings.slack) and (slack.app_token or slack.signing_secret):
        values |= {
            f"slack.{key}": getattr(slack, key) for key in ("bot_token", "app_token", "signing_secret", "api_url")
        }
    return values
