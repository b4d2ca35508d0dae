"""Notices that the settings file has changed, and reads it once it has come to rest."""

from pathlib import Path

from config.loading import FILE_NAME, SettingsError, parse_settings, read_settings_file
from config.settings import Settings


class SettingsFile:
    """Half of a file can be valid and lack its `readers`, so it is believed only when two looks find it the same."""

    def __init__(self, workspace: Path, settings: Settings) -> None:
        self.settings = settings  # the last good ones
        self.fault = ""  # why the file, as it now is, was refused
        self._workspace = workspace
        self._seen: bytes | str | None = None  # its content, or why it has none
        self._judged: bytes | str | None = None

    def look(self) -> None:
        before, self._seen = self._seen, self._read()
        if self._seen != before or self._seen == self._judged:
            return
        self._judged = self._seen
        try:
            self.settings, self.fault = self._accepted(self._seen), ""
        except SettingsError as error:
            self.fault = str(error)

    def _read(self) -> bytes | str:
        try:
            return read_settings_file(self._workspace)
        except SettingsError as error:
            return str(error)

    def _accepted(self, seen: bytes | str) -> Settings:
        if isinstance(seen, str):
            raise SettingsError(seen)
        settings = parse_settings(self._workspace, seen)
        # A file that was deleted, or emptied by a full disk, is valid, and opens the whole folder to everyone.
        if not seen.strip() and settings != self.settings:
            raise SettingsError(f"{FILE_NAME} is missing or empty. To run without it, restart.")
        if "sources" in self.settings.model_fields_set - settings.model_fields_set:
            raise SettingsError(
                f"{FILE_NAME} no longer has `sources`, which would open the whole folder. If that is meant, restart."
            )
        return settings
