"""Finds and downloads files in Drive."""

import hashlib
import itertools
import time
from collections.abc import Callable, Iterable, Sized
from functools import partial
from pathlib import PurePosixPath
from threading import Semaphore
from typing import Annotated, NoReturn, TypeVar

from pydantic import BaseModel, Field

from config.sources import GOOGLE_ID
from connectors.background import start
from connectors.deadline import Deadline
from connectors.documents.limits import MAX_BYTES
from connectors.outcomes import Outcome, SourceError
from connectors.sources.files.listing import CREDENTIALS, MAX_FILES, check_size
from connectors.sources.google.account import READ_FILES, Account, Scopes

T = TypeVar("T")
Id = Annotated[str, Field(pattern=f"^{GOOGLE_ID}$")]  # ids go into paths and queries
Failures = list[tuple[str, SourceError]]  # by link

NATIVE = "application/vnd.google-apps."
SHEET, DOC, SLIDES, FOLDER = (NATIVE + kind for kind in ("spreadsheet", "document", "presentation", "folder"))
LINKS = {
    SHEET: "https://docs.google.com/spreadsheets/d/",
    DOC: "https://docs.google.com/document/d/",
    SLIDES: "https://docs.google.com/presentation/d/",
    FOLDER: "https://drive.google.com/drive/folders/",
}
UPLOAD_LINK = "https://drive.google.com/file/d/"
FIELDS = "id,name,mimeType,version,md5Checksum,size,trashed,driveId"
AT_ONCE = 6


class DriveFile(BaseModel):
    id: Id
    name: str
    mimeType: str
    version: str = ""
    md5Checksum: str = ""
    size: int = 0
    trashed: bool = False
    driveId: Id | None = None
    seen_at: float = Field(default_factory=time.time)

    @property
    def is_native(self) -> bool:
        return self.mimeType.startswith(NATIVE)

    @property
    def suffix(self) -> str:
        return "" if self.is_native else PurePosixPath(self.name).suffix.lower()

    @property
    def stem(self) -> str:
        return self.name[: -len(self.suffix) or None]

    @property
    def is_private(self) -> bool:
        """Left out for the same reasons as in a local folder."""
        is_hidden = self.name.startswith((".", "~$")) and self.mimeType not in (SHEET, DOC, SLIDES)
        return is_hidden or (self.mimeType != FOLDER and bool(CREDENTIALS.fullmatch(self.stem)))

    @property
    def revision(self) -> str:
        """A checksum doesn't change with sharing or comments, as the version does; only uploads have one."""
        return self.md5Checksum or self.version or str(self.seen_at)

    @property
    def link(self) -> str:
        return LINKS.get(self.mimeType, UPLOAD_LINK) + self.id


class Listing(BaseModel):
    files: list[DriveFile]
    nextPageToken: str = ""
    incompleteSearch: bool = False


def describe(account: Account, scopes: Scopes, id: str, deadline: Deadline) -> DriveFile:
    with account.api(scopes, deadline) as api:
        file = api.read(DriveFile, "Drive", f"/{id}", fields=FIELDS, supportsAllDrives="true")
    if file.trashed:
        raise SourceError(Outcome.NOT_FOUND, "it is in the bin; restore it, or take it out of the settings")
    return file


def list_folder(account: Account, scopes: Scopes, id: str, deadline: Deadline) -> list[DriveFile]:
    """Every file at any depth, or a failure: a part would pass for the whole."""
    root = describe(account, scopes, id, deadline)  # a listing alone can't tell a hidden folder from an empty one
    if root.mimeType != FOLDER:
        raise SourceError(Outcome.INVALID_REQUEST, "it is not a folder; `folders` takes only folders")
    found, level = {root.id: root}, [root]
    while level:
        listed = side_by_side([partial(_children, account, scopes, folder, deadline) for folder in level], deadline)
        if failure := next((each for each in listed if isinstance(each, SourceError)), None):
            raise failure
        children = itertools.chain(*(each for each in listed if isinstance(each, list)))
        new = {file.id: file for file in children if file.id not in found and not file.is_private}
        found |= new
        _check_count(found)
        level = [file for file in new.values() if file.mimeType == FOLDER]
    return sorted((file for file in found.values() if file.mimeType != FOLDER), key=lambda file: (file.name, file.id))


def download(account: Account, file: DriveFile, deadline: Deadline) -> bytes:
    check_size(file.size, MAX_BYTES)
    with account.api(READ_FILES, deadline) as api:
        reply = api.get("Drive", f"/{file.id}", alt="media", supportsAllDrives="true")
    # A proxy's page would otherwise be read as the file.
    if file.md5Checksum and hashlib.md5(reply.content, usedforsecurity=False).hexdigest() != file.md5Checksum:
        raise SourceError(Outcome.MALFORMED, "what arrived is not the file that Drive listed; ask again")
    return reply.content


def side_by_side(work: Iterable[Callable[[], T]], deadline: Deadline) -> list[T | SourceError]:
    """Each result or failure, in order. No more work starts once Google limits requests or half the time is gone."""
    places, limited, starting = Semaphore(AT_ONCE), list[SourceError](), deadline.share(0.5)

    def attempt(call: Callable[[], T]) -> T | SourceError:
        try:
            starting.check()
            return limited[0] if limited else call()
        except SourceError as error:
            if error.outcome is Outcome.RATE_LIMITED:
                limited.append(error)
            return error
        finally:
            places.release()

    futures = [start(partial(attempt, call)) for call in work if places.acquire()]
    return [future.result() for future in futures]


def fail(error: SourceError) -> NoReturn:
    raise error


def as_one(failures: Failures) -> SourceError:
    """Names each item that failed, under the outcome of the first that was not merely absent."""
    lead = min((error for _, error in failures), key=lambda error: error.outcome is Outcome.NOT_FOUND)
    lines = [f"{link}: {error.detail}" for link, error in failures[:10]]
    lines += [f"and {len(failures) - 10:,} more"] * (len(failures) > 10)
    return SourceError(lead.outcome, "\n".join(lines), may_be_hidden=lead.may_be_hidden)


def _children(account: Account, scopes: Scopes, folder: DriveFile, deadline: Deadline) -> list[DriveFile]:
    params = {
        "q": f"'{folder.id}' in parents and trashed = false",
        "fields": f"nextPageToken,incompleteSearch,files({FIELDS})",
        "pageSize": "1000",
        "supportsAllDrives": "true",
        "includeItemsFromAllDrives": "true",
    } | ({"corpora": "drive", "driveId": folder.driveId} if folder.driveId == folder.id else {})
    files: list[DriveFile] = []
    with account.api(scopes, deadline) as api:
        while True:
            page = api.read(Listing, "Drive", "", **params)
            if page.incompleteSearch:
                raise SourceError(Outcome.UNAVAILABLE, "Drive listed only part of the folder; try again later")
            files += page.files
            _check_count(files)
            if not page.nextPageToken:
                return files
            params["pageToken"] = page.nextPageToken


def _check_count(files: Sized) -> None:
    if len(files) > MAX_FILES:
        raise SourceError(Outcome.UNAVAILABLE, f"it holds more than {MAX_FILES:,} files; choose smaller folders")
