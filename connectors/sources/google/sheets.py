"""Google Sheets, and spreadsheet files kept in Drive, as a source of tables."""

import time
import zlib
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from config.sources import GoogleSheetsSettings
from connectors.caches.fetched import Record, Store
from connectors.deadline import Deadline
from connectors.outcomes import Outcome, SourceError
from connectors.sources.files.tables import SUFFIXES, read_grids
from connectors.sources.google import files
from connectors.sources.google.account import READ_SHEETS, Account
from connectors.sources.google.failures import SwitchedOff, unexpected
from connectors.sources.google.files import FOLDER, LINKS, SHEET, DriveFile, Failures, fail, side_by_side
from connectors.tables.source import ReadOptions, Unparsed, Workbook

TRUST_SECONDS = 15 * 60  # Drive's version can lag behind an edit, so it vouches for a copy only this long


class _Folder(Record):
    files: list[DriveFile]


class _Copy(Record):
    name: str
    suffix: str  # of an uploaded file
    options: ReadOptions
    revision: str
    recalculates: bool
    read_at: float


class GoogleSheets:
    def __init__(self, settings: GoogleSheetsSettings, account: Account, cache: Path, timezone: str) -> None:
        self._settings = settings
        self._account = account
        self._cache = cache
        self._timezone = timezone
        self._options = ReadOptions(settings.encoding, settings.dates, settings.decimal)

    def workbooks(self, deadline: Deadline) -> list[Workbook]:
        # An asker's access can be withdrawn at any moment, so Google is asked each time.
        lifetime = 0 if self._settings.asker_permissions else self._settings.cache_seconds
        found, failures = self._fetch(lifetime, deadline)
        return found + [Workbook(link, link, "", partial(fail, error)) for link, error in failures]

    def check(self, deadline: Deadline) -> str:
        found, failures = self._fetch(0, deadline)
        if failures:
            raise files.as_one(failures)
        if not found:
            raise SourceError(Outcome.NOT_FOUND, f"{self._account.address} sees no spreadsheet in its folders")
        return f"spreadsheets read as {self._account.address}: {len(found):,}"

    def _fetch(self, lifetime: float, deadline: Deadline) -> tuple[list[Workbook], Failures]:
        account, settings = self._account, self._settings
        store = Store(self._cache, (account.key, account.begin(), settings.api_url, self._options), lifetime)
        wanted: dict[str, DriveFile | None] = dict.fromkeys(settings.spreadsheets)
        found, failures = list[Workbook](), Failures()
        listings = [partial(self._listed, store, id, deadline) for id in settings.folders]
        for id, listed in zip(settings.folders, side_by_side(listings, deadline), strict=True):
            if isinstance(listed, SourceError):
                failures.append((LINKS[FOLDER] + id, listed))
            else:
                wanted |= {file.id: file for file in listed}
        reads = [partial(self._workbook, store, id, file, deadline) for id, file in wanted.items()]
        for (id, file), read in zip(wanted.items(), side_by_side(reads, deadline), strict=True):
            if isinstance(read, SourceError):
                failures.append((file.link if file else LINKS[SHEET] + id, read))
            else:
                found.append(read)
        if failures and not found and all(account.fails_all(error) for _, error in failures):
            raise failures[0][1]
        return found, failures

    def _listed(self, store: Store, id: str, deadline: Deadline) -> list[DriveFile]:
        def renew(_: _Folder | None) -> _Folder:
            listed = files.list_folder(self._account, READ_SHEETS, id, deadline)
            return _Folder(checked_at=time.time(), files=list(filter(_is_spreadsheet, listed)))

        return store.current(f"{id}/", _Folder, renew, deadline).files

    def _workbook(self, store: Store, id: str, file: DriveFile | None, deadline: Deadline) -> Workbook:
        copy = store.current(id, _Copy, partial(self._renew, store, id, file, deadline), deadline)
        link = (files.UPLOAD_LINK if copy.suffix else LINKS[SHEET]) + id
        read_at = datetime.fromtimestamp(copy.read_at, UTC)
        return Workbook(link, copy.name, copy.contents, partial(self._grids, store, copy), copy.options, read_at)

    def _renew(self, store: Store, id: str, file: DriveFile | None, deadline: Deadline, old: _Copy | None) -> _Copy:
        # Drive is asked first: an edit made during the read then shows as a new version.
        file = file or self._describe(id, deadline)
        if file and old and (file.revision, file.stem) == (old.revision, old.name):
            lifetime = self._settings.cache_seconds
            if old.suffix or time.time() - old.read_at < max(lifetime, 0 if old.recalculates else TRUST_SECONDS):
                confirmed = {"read_at": file.seen_at} if file.md5Checksum else {}
                return old.model_copy(update={"checked_at": file.seen_at} | confirmed)
        began = time.time()
        if file and not file.is_native:
            data = files.download(self._account, file, deadline)
            name, options, recalculates = file.stem, self._options, False
        else:
            data, name, options, recalculates = self._read(id, deadline)
        return _Copy(
            checked_at=time.time(),
            contents=store.keep(id, data),
            name=name,
            suffix=file.suffix if file else "",
            options=options,
            revision=file.revision if file else "",
            recalculates=recalculates,
            read_at=began,
        )

    def _describe(self, id: str, deadline: Deadline) -> DriveFile | None:
        """None when only Sheets can say: unlike Drive, it tells a hidden file from an absent one."""
        try:
            file = files.describe(self._account, READ_SHEETS, id, deadline)
        except SourceError as error:
            if error.may_be_hidden or isinstance(error, SwitchedOff):
                return None
            raise
        if not _is_spreadsheet(file):
            raise SourceError(Outcome.INVALID_REQUEST, "it is not a spreadsheet; take it out of `spreadsheets`")
        return file

    def _read(self, id: str, deadline: Deadline) -> tuple[bytes, str, ReadOptions, bool]:
        """Every tab with its formats, which counts as one read against the quota."""
        from connectors.sources.google import cells
        from connectors.sources.http import read_json

        with self._account.api(READ_SHEETS, deadline) as api:
            reply = api.get("Sheets", f"/{id}", includeGridData="true", fields=cells.FIELDS, prettyPrint="false")
        try:
            # The cells can wait: most often they are the same as last time.
            properties = read_json(reply, object_hook=lambda part: None if "values" in part else part)["properties"]
            title, options = str(properties["title"]), cells.options_for(properties, self._options)
        except (LookupError, TypeError, AttributeError):
            raise unexpected() from None
        return zlib.compress(reply.content, 1), title, options, cells.recalculates(reply.content)

    def _grids(self, store: Store, copy: _Copy) -> Unparsed:
        if copy.suffix:
            return Unparsed(store.contents(copy), partial(read_grids, encoding=copy.options.encoding))
        from connectors.sources.google.cells import grids_of

        reply = zlib.decompress(store.contents(copy))
        return Unparsed(reply, partial(grids_of, options=copy.options, timezone=self._timezone))


def _is_spreadsheet(file: DriveFile) -> bool:
    return file.mimeType == SHEET or file.suffix in SUFFIXES
