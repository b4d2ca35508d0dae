"""Drive folders as a source of documents. Each question lists them, and only what changed is fetched."""

from functools import partial

from config.sources import GoogleDriveSettings
from connectors.deadline import Deadline
from connectors.documents.source import READERS, Entry
from connectors.outcomes import Outcome, SourceError
from connectors.sources.google import files
from connectors.sources.google.account import READ_FILES, Account
from connectors.sources.google.docs import Json, as_html
from connectors.sources.google.failures import unexpected
from connectors.sources.google.files import DOC, FOLDER, LINKS, SLIDES, DriveFile, Failures, fail

READ_AS = {DOC: ".html", SLIDES: ".txt"}  # as .pptx, a deck with pictures would pass Google's limit on exports


class GoogleDrive:
    def __init__(self, settings: GoogleDriveSettings, account: Account) -> None:
        self._settings = settings
        self._account = account
        self.viewer = account.subject if settings.asker_permissions else ""

    def entries(self, deadline: Deadline) -> list[Entry]:
        found, failures = self._list(deadline)
        if failures and not found:
            raise files.as_one(failures)
        # A folder that is closed or gone stands as one document that can't be fetched, so that it is a gap.
        unread = [Entry(link, "", "", partial(fail, error)) for link, error in failures]
        return [self._entry(file, deadline) for file in found] + unread

    def check(self, deadline: Deadline) -> str:
        found, failures = self._list(deadline)
        # Each kind is fetched by another call, which can be switched off or refused by itself.
        for file in {file.mimeType if file.is_native else "": file for file in found}.values():
            try:
                self._fetch(file, deadline)
            except SourceError as error:
                failures.append((file.link, error))
        if failures:
            raise files.as_one(failures)
        if not found:
            raise SourceError(Outcome.NOT_FOUND, f"{self._account.address} sees no document in its folders")
        return f"documents listed as {self._account.address}: {len(found):,}"

    def _list(self, deadline: Deadline) -> tuple[list[DriveFile], Failures]:
        self._account.begin()
        folders, found, failures = self._settings.folders, dict[str, DriveFile](), Failures()
        listings = [partial(files.list_folder, self._account, READ_FILES, id, deadline) for id in folders]
        for id, listed in zip(folders, files.side_by_side(listings, deadline), strict=True):
            if not isinstance(listed, SourceError):
                found |= {file.id: file for file in listed if file.mimeType in READ_AS or file.suffix in READERS}
            elif self._account.fails_all(listed) or listed.outcome is Outcome.MALFORMED:
                raise listed  # left out of the entries, its documents would be dropped from the index
            else:
                failures.append((LINKS[FOLDER] + id, listed))
        return list(found.values()), failures

    def _entry(self, file: DriveFile, deadline: Deadline) -> Entry:
        return Entry(
            file.link,
            file.name.replace("/", " ") + READ_AS.get(file.mimeType, ""),
            file.revision,
            partial(self._fetch, file, deadline),
            title=file.name if file.is_native else None,
            encoding="utf-8" if file.is_native else self._settings.encoding,
            date_order=self._settings.dates,
        )

    def _fetch(self, file: DriveFile, deadline: Deadline) -> bytes:
        if not file.is_native:
            return files.download(self._account, file, deadline)
        with self._account.api(READ_FILES, deadline) as api:
            if file.mimeType == SLIDES:
                export = api.get("Drive", f"/{file.id}/export", mimeType="text/plain")
                if not export.headers.get("Content-Type", "").startswith("text/plain"):
                    raise unexpected()
                return export.content
            view = "PREVIEW_WITHOUT_SUGGESTIONS"
            document = api.read(Json, "Docs", f"/{file.id}", includeTabsContent="true", suggestionsViewMode=view)
        try:
            return as_html(document)
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
            raise unexpected() from None
