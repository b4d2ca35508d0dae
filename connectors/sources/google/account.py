"""Who reads from Google: a service account, or a person whom it acts for."""

import json
import re
import threading
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from config.access import Asker
from config.sources import GoogleSettings
from connectors.deadline import Deadline
from connectors.outcomes import Outcome, SourceError
from connectors.sources.google.failures import not_a_key

if TYPE_CHECKING:
    from connectors.sources.google.api import Api

Scopes = tuple[str, ...]
READ_FILES: Scopes = ("drive.readonly",)
READ_SHEETS: Scopes = ("spreadsheets.readonly", "drive.metadata.readonly")
SERVICE_WIDE = (Outcome.AUTH_FAILED, Outcome.RATE_LIMITED, Outcome.TIMEOUT, Outcome.UNAVAILABLE)
MAX_KEY_BYTES = 100_000
# Any other field of a key file could send google-auth to another host or make it sign its own tokens.
KEY_FIELDS = {"client_email": r"[\w.+-]+@[\w.-]+", "token_uri": r"https?://[\w.:\[\]-]+/\S*", "private_key": r"(?s).+"}


class Account:
    """Lives for one run, and so do its tokens: they are never written down."""

    def __init__(self, settings: GoogleSettings, workspace: Path, asker: Asker) -> None:
        self.settings = settings
        self.subject = asker.email if settings.asker_permissions else settings.subject
        self._file = workspace / settings.credentials
        self._tokens: dict[Scopes, str | SourceError] = {}
        self._signing_in = threading.Lock()

    @cached_property
    def key(self) -> dict[str, str]:
        try:
            with self._file.open("rb") as file:
                key = json.loads(file.read(MAX_KEY_BYTES))
            if all(re.fullmatch(shape, key[name]) for name, shape in KEY_FIELDS.items()):
                return {name: key[name] for name in KEY_FIELDS}
        except OSError as error:
            detail = f"the file that `credentials` names can't be opened: {error.strerror}"
            raise SourceError(Outcome.AUTH_FAILED, detail) from None
        except (ValueError, LookupError, TypeError, RecursionError):
            pass
        raise not_a_key()

    @property
    def address(self) -> str:
        """The one to share a file with. Raises when there is nobody to read as."""
        own = self.key["client_email"]
        if self.settings.asker_permissions and self.subject in ("", own.lower()):
            raise SourceError(Outcome.PERMISSION_DENIED, "it is read as the person asking; name one with --as")
        return self.subject or own

    def api(self, scopes: Scopes, deadline: Deadline) -> "Api":
        """For one fetch, on one thread."""
        from connectors.sources.google.api import Api, sign_in

        address = self.address
        with self._signing_in:
            if scopes not in self._tokens:
                try:
                    self._tokens[scopes] = sign_in(self.key, self.subject, self.settings, scopes, deadline)
                except SourceError as error:  # kept, or each waiting fetch would repeat the attempt
                    self._tokens[scopes] = error
        if isinstance(token := self._tokens[scopes], SourceError):
            raise token
        return Api(token, address, self.settings.api_url, deadline)

    def begin(self) -> str:
        """Starts a look at the source, which tries a failed sign-in afresh. Gives the address that reads."""
        with self._signing_in:
            self._tokens = {scopes: token for scopes, token in self._tokens.items() if isinstance(token, str)}
        return self.address

    def fails_all(self, error: SourceError) -> bool:
        """Whether the failure lies with the service or the sign-in, and says nothing of any one file."""
        return error.outcome in SERVICE_WIDE or error in self._tokens.values()
