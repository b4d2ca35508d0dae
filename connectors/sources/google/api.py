"""Calls to Google, and what each refusal really means. Google's own wording is never passed on."""

import re
from typing import TypeVar

import requests
from google.auth.exceptions import GoogleAuthError
from google.auth.transport.requests import Request
from google.oauth2.service_account import Credentials
from gspread.exceptions import APIError
from gspread.http_client import HTTPClient

from config.sources import GoogleSettings
from connectors.deadline import Deadline
from connectors.documents.limits import MAX_BYTES
from connectors.outcomes import Outcome, SourceError
from connectors.sources.google.failures import SwitchedOff, not_a_key, unexpected
from connectors.sources.http import govern, read_json, shaped

T = TypeVar("T")

SCOPE_PREFIX = "https://www.googleapis.com/auth/"
ROOTS = {
    "Sheets": ("https://sheets.googleapis.com", "/v4/spreadsheets"),
    "Drive": ("https://www.googleapis.com", "/drive/v3/files"),
    "Docs": ("https://docs.googleapis.com", "/v1/documents"),
}
SWITCHED_OFF = {"SERVICE_DISABLED", "accessNotConfigured"}
NO_SCOPE = {"ACCESS_TOKEN_SCOPE_INSUFFICIENT", "insufficientPermissions"}
LIMITED = re.compile(r"(?i)usageLimits|RESOURCE_EXHAUSTED|.*(rate_?limit|quota)_?exceeded")


def sign_in(
    key: dict[str, str], subject: str | None, settings: GoogleSettings, scopes: tuple[str, ...], deadline: Deadline
) -> str:
    """Only `refresh` is called. `before_request` and `AuthorizedSession` would add lookups of google-auth's own."""
    urls = [SCOPE_PREFIX + scope for scope in scopes]
    try:
        credentials = Credentials.from_service_account_info(  # type: ignore[no-untyped-call]
            key, scopes=urls, subject=subject
        )
    except (ValueError, TypeError, GoogleAuthError):
        raise not_a_key() from None

    def judge(response: requests.Response, **_: object) -> None:
        # Raised from inside the session, which passes by google-auth's own retries and sleeps.
        if response.status_code != 200 and not response.is_redirect:
            raise _token_refusal(response, key["client_email"], subject, settings, urls)

    session = govern(requests.Session(), deadline)
    session.hooks["response"].append(judge)
    try:
        with session:
            credentials.refresh(Request(session))
    except (GoogleAuthError, ValueError, TypeError, AttributeError, OverflowError, OSError):
        raise unexpected() from None
    if not isinstance(credentials.token, str) or not re.fullmatch(r"[!-~]+", credentials.token):
        raise unexpected()
    return credentials.token


class Api:
    def __init__(self, token: str, address: str, api_url: str | None, deadline: Deadline) -> None:
        def authorise(request: requests.PreparedRequest) -> requests.PreparedRequest:
            request.headers["Authorization"] = f"Bearer {token}"
            return request

        self._session = govern(requests.Session(), deadline, MAX_BYTES)
        self._session.auth = authorise  # as a plain header, it would lose to a .netrc file
        self._client = HTTPClient(None, self._session)  # type: ignore[arg-type]
        self._address = address
        self._api_url = api_url and api_url.rstrip("/")

    def __enter__(self) -> "Api":
        return self

    def __exit__(self, *error: object) -> None:
        self._session.close()

    def read(self, shape: type[T], service: str, path: str, **params: str) -> T:
        return shaped(shape, read_json(self.get(service, path, prettyPrint="false", **params)))

    def get(self, service: str, path: str, **params: str) -> requests.Response:
        host, root = ROOTS[service]
        try:
            return self._client.request("get", f"{self._api_url or host}{root}{path}", dict(params))
        except APIError as error:
            raise _refusal(error.response, service, self._address) from None
        except (LookupError, TypeError):  # gspread trips on an error body of another shape
            raise unexpected() from None
        except OSError:
            raise SourceError(Outcome.UNAVAILABLE, "the connection failed; check `api_url` and the network") from None


def _refusal(response: requests.Response, service: str, address: str) -> SourceError:
    status = response.status_code
    if status == 401:
        return SourceError(Outcome.AUTH_FAILED, "Google refused the access token; check that the key is still active")
    try:
        error = response.json()["error"]
        parts = [error, *error.get("errors", []), *error.get("details", [])]
        signs = {str(part.get(name)) for part in parts for name in ("status", "reason", "domain")}
    except (ValueError, LookupError, TypeError, AttributeError):
        # A proxy's 403 is no denial, and its 404 no absence.
        return SourceError(Outcome.UNAVAILABLE, f"something other than Google answered HTTP {status}; check any proxy")
    if signs & SWITCHED_OFF:
        return SwitchedOff(
            Outcome.UNAVAILABLE, f"the Google {service} API is off; enable it in the key's Cloud project"
        )
    if any(map(LIMITED.fullmatch, signs)):
        return SourceError(Outcome.RATE_LIMITED, f"Google {service} is limiting requests; try again later")
    if signs & NO_SCOPE:
        return SourceError(Outcome.AUTH_FAILED, f"the token lacks a scope for Google {service}; check the delegation")
    if "exportSizeLimitExceeded" in signs:
        return SourceError(Outcome.MALFORMED, "it is larger than the 10 MB that Google exports; split it")
    if signs & {"fileNotExportable", "fileNotDownloadable", "cannotDownloadAbusiveFile"}:
        return SourceError(Outcome.MALFORMED, "Google does not hand this file over for download")
    if signs & {"cannotDownloadFile", "cannotExportFile"}:
        return SourceError(Outcome.PERMISSION_DENIED, f"{address} may not download it; let viewers download it")
    if status == 403:
        return SourceError(Outcome.PERMISSION_DENIED, f"share it with {address} as a viewer")
    if status == 404 and service == "Drive":
        detail = f"it does not exist, or is not shared with {address}; check its address and its sharing"
        return SourceError(Outcome.NOT_FOUND, detail, may_be_hidden=True)
    if status == 404:
        return SourceError(Outcome.NOT_FOUND, f"Google {service} has no file of that id; check its address")
    if "FAILED_PRECONDITION" in signs:
        return SourceError(Outcome.INVALID_REQUEST, "it is an uploaded file; to read it, enable the Google Drive API")
    return SourceError(Outcome.INVALID_REQUEST, f"Google {service} rejected the request with HTTP {status}")


def _token_refusal(
    response: requests.Response, own: str, subject: str | None, settings: GoogleSettings, scopes: list[str]
) -> SourceError:
    try:
        body = response.json()
        code, said = str(body["error"]), str(body.get("error_description")).lower()
    except (ValueError, LookupError, TypeError):
        code = said = ""
    if not code and response.status_code != 401:
        return unexpected()
    if code in ("internal_failure", "server_error", "temporarily_unavailable"):
        return SourceError(Outcome.UNAVAILABLE, "Google's sign-in service failed; try again later")
    if subject and code in ("unauthorized_client", "access_denied"):
        detail = f"{own} may not act for {subject}; grant it domain-wide delegation for {', '.join(scopes)}"
        return SourceError(Outcome.AUTH_FAILED, detail)
    if subject and ("email" in said or "principal" in said):
        if settings.asker_permissions:
            return SourceError(Outcome.PERMISSION_DENIED, f"{subject} has no account in this Google Workspace")
        return SourceError(Outcome.AUTH_FAILED, f"{subject} has no account in this Google Workspace; check `subject`")
    if "timeframe" in said:
        return SourceError(Outcome.AUTH_FAILED, "Google refused the time on the request; set this machine's clock")
    return SourceError(Outcome.AUTH_FAILED, f"Google refused the key of {own}; download a new key")
