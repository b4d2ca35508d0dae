"""Google's token endpoint and its Sheets, Drive and Docs APIs, as far as Asktrail reads them.

with FakeGoogle() as google:
    settings = google.source("google_sheets", workspace, spreadsheets=[google.add_csv(path)])
"""

import base64
import csv
import datetime as dt
import hashlib
import json
import re
import secrets
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import parse_qs

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from tests.fakes.server import FakeServer, Reply

ACCOUNT = "reader@project.iam.gserviceaccount.com"
KEY_ID = "5ec2e7c0ffee5ec2e7c0ffee"
NATIVE = "application/vnd.google-apps."
SHEET, DOC, SLIDES, FOLDER = (NATIVE + kind for kind in ("spreadsheet", "document", "presentation", "folder"))
SCOPES = {  # any one of them allows the call
    "sheets": {"spreadsheets.readonly", "drive.readonly"},
    "docs": {"documents.readonly", "drive.readonly"},
    "metadata": {"drive.metadata.readonly", "drive.readonly"},
    "content": {"drive.readonly"},
}


def api_error(code, status, message, reason=None):
    """As Sheets and Docs word it."""
    details = [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason, "domain": "googleapis.com"}]
    return Reply(
        {"error": {"code": code, "message": message, "status": status} | ({"details": details} if reason else {})}, code
    )


def drive_error(code, reason, message, domain="global"):
    errors = [{"message": message, "domain": domain, "reason": reason}]
    return Reply({"error": {"code": code, "message": message, "errors": errors}}, code)


def token_error(error, description, code=400):
    return Reply({"error": error, "error_description": description}, code)


BAD_TOKEN = api_error(401, "UNAUTHENTICATED", "Request had invalid authentication credentials.")
DENIED = api_error(403, "PERMISSION_DENIED", "The caller does not have permission")
ABSENT = api_error(404, "NOT_FOUND", "Requested entity was not found.")
API_DISABLED = api_error(403, "PERMISSION_DENIED", "The API has not been used in project 12345.", "SERVICE_DISABLED")
NO_SCOPE = api_error(403, "PERMISSION_DENIED", "Insufficient authentication scopes.", "ACCESS_TOKEN_SCOPE_INSUFFICIENT")
NOT_NATIVE = api_error(400, "FAILED_PRECONDITION", "This operation is not supported for this document")
QUOTA = api_error(429, "RESOURCE_EXHAUSTED", "Quota exceeded for quota metric 'Read requests'", "RATE_LIMIT_EXCEEDED")
DRIVE_QUOTA = drive_error(403, "userRateLimitExceeded", "User rate limit exceeded.", "usageLimits")
DRIVE_DISABLED = drive_error(403, "accessNotConfigured", "Access Not Configured.", "usageLimits")
DRIVE_NO_SCOPE = drive_error(403, "insufficientPermissions", "Insufficient Permission")
EXPORT_TOO_LARGE = drive_error(403, "exportSizeLimitExceeded", "This file is too large to be exported.")
BAD_SIGNATURE = token_error("invalid_grant", "Invalid JWT Signature.")


@dataclass
class File:
    id: str
    name: str
    mime: str
    content: object = None  # bytes, or the Sheets or Docs resource
    parent: str | None = None
    readers: set[str] = field(default_factory=lambda: {ACCOUNT})
    drive: str | None = None  # a shared drive's id
    trashed: bool = False
    version: int = 1


def cell(value, type=None, pattern=None, shown=None, formula=None):
    """A CellData. A date becomes its serial number."""
    if isinstance(value, dict):
        return value
    if value is None or value == "":
        return {}
    shown = str(value) if shown is None else shown
    if isinstance(value, dt.date):
        type = type or ("DATE_TIME" if isinstance(value, dt.datetime) else "DATE")
        value = (dt.datetime.fromisoformat(value.isoformat()) - dt.datetime(1899, 12, 30)) / dt.timedelta(days=1)
    kind = "boolValue" if isinstance(value, bool) else "stringValue" if isinstance(value, str) else "numberValue"
    data = {"effectiveValue": {kind: value}, "formattedValue": shown}
    if type:
        data["effectiveFormat"] = {"numberFormat": {"type": type} | ({"pattern": pattern} if pattern else {})}
    return data | ({"userEnteredValue": {"formulaValue": formula}} if formula else {})


def error_cell(shown, type):
    return {"effectiveValue": {"errorValue": {"type": type, "message": "A formula failed."}}, "formattedValue": shown}


def tab(title, rows, merges=(), **properties):
    """A merge is (top, left, bottom, right). As Google does, zeros and empty lists are left out."""
    keys = ("startRowIndex", "startColumnIndex", "endRowIndex", "endColumnIndex")
    data = [{"values": [cell(value) for value in row]} if row else {} for row in rows]
    sheet = {
        "properties": {"title": title, "sheetType": "GRID"} | properties,
        "data": [{"rowData": data} if data else {}],
    }
    ranges = [{key: at for key, at in zip(keys, merge, strict=True) if at} for merge in merges]
    return sheet | ({"merges": ranges} if merges else {})


def paragraph(*runs, style="NORMAL_TEXT"):
    elements = [
        {"textRun": {"content": run, "textStyle": {}}} if isinstance(run, str) else run for run in (*runs, "\n")
    ]
    return {"paragraph": {"elements": elements, "paragraphStyle": {"namedStyleType": style}}}


def doc_tab(title, *content, children=(), **more):
    body = [{"sectionBreak": {}}, *(paragraph(it) if isinstance(it, str) else it for it in content)]
    own = {"tabProperties": {"title": title}, "documentTab": {"body": {"content": body}} | more}
    return own | ({"childTabs": list(children)} if children else {})


def as_imported(text):
    """What Sheets makes of a CSV's cell."""
    if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", text):
        return json.loads(text)
    if re.fullmatch(r"\d{4}-\d\d-\d\d( \d\d:\d\d(:\d\d)?)?", text):
        return (dt.datetime if " " in text else dt.date).fromisoformat(text)
    return text


@cache
def _key():
    return rsa.generate_private_key(65537, 2048)


class FakeGoogle(FakeServer):
    def __init__(self):
        super().__init__()
        self.files = {}
        self.tokens = {}  # each one issued: its user and scopes
        self.users = set()  # of the domain
        self.delegated = set()  # the scopes that its administrator granted
        self.page_size = 1000

    @property
    def private_key(self):
        form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        return _key().private_bytes(*form).decode()

    @property
    def secrets(self):
        """What no output may hold."""
        return [*self.tokens, KEY_ID, self.private_key.splitlines()[1]]

    def write_key(self, path):
        key = {"type": "service_account", "client_email": ACCOUNT, "token_uri": f"{self.url}/token"}
        path.write_text(json.dumps(key | {"private_key_id": KEY_ID, "private_key": self.private_key}))

    def source(self, type, workspace, **settings):
        """A source's settings, with its key file written to the workspace."""
        self.write_key(workspace / "key.json")
        return {"type": type, "credentials": "key.json", "api_url": self.url} | settings

    def add(self, name, content=None, mime="application/octet-stream", **more):
        id = f"1{len(self.files):03}_{'aB-9' * 7}"
        self.files[id] = File(id, name, mime, content, **more)
        return id

    def add_folder(self, name="Folder", **more):
        return self.add(name, None, FOLDER, **more)

    def add_sheet(self, title, *tabs, locale="en_US", zone="Etc/GMT", **more):
        """Each tab is from `tab`, or is a list of rows."""
        sheets = [it if isinstance(it, dict) else tab(f"Sheet{n}", it) for n, it in enumerate(tabs, 1)]
        content = {"properties": {"title": title, "locale": locale, "timeZone": zone}, "sheets": sheets}
        return self.add(title, content, SHEET, **more)

    def add_csv(self, path, **more):
        with path.open(encoding="utf-8-sig", newline="") as file:
            return self.add_sheet(path.stem, [[*map(as_imported, row)] for row in csv.reader(file)], **more)

    def add_doc(self, title, *tabs, **more):
        """Each tab is from `doc_tab`, or is a paragraph's text."""
        content = [it if isinstance(it, dict) else doc_tab(f"Tab {n}", it) for n, it in enumerate(tabs, 1)]
        return self.add(title, {"title": title, "tabs": content}, DOC, **more)

    def calls(self, path):
        return [request for request in self.requests if path in request.path]

    def answer(self, request):
        if (request.method, request.path) == ("POST", "/token"):
            return self._token(parse_qs(request.body.decode())["assertion"][0])
        route = re.fullmatch(r"/(v4/spreadsheets|v1/documents|drive/v3/files)(?:/([\w-]+))?(/export)?", request.path)
        if request.method != "GET" or not route:
            return Reply("<!DOCTYPE html><title>Error 404 (Not Found)!!1</title>", 404, {"Content-Type": "text/html"})
        if "Authorization" not in request.headers:
            return api_error(403, "PERMISSION_DENIED", "Method doesn't allow unregistered callers.")
        if not (grant := self.tokens.get(request.headers["Authorization"].removeprefix("Bearer "))):
            return BAD_TOKEN
        (user, scopes), (api, id, export), query = grant, route.groups(), request.query
        if api == "drive/v3/files":
            if not scopes & SCOPES["content" if export or query.get("alt") == "media" else "metadata"]:
                return DRIVE_NO_SCOPE
            return self._file(id, user, query, export) if id else self._list(user, query)
        if not scopes & SCOPES["sheets" if api == "v4/spreadsheets" else "docs"]:
            return NO_SCOPE
        return self._native(self.files.get(id), SHEET if api == "v4/spreadsheets" else DOC, user, query)

    def _token(self, assertion):
        head, body, signature = assertion.split(".")
        claims = json.loads(base64.urlsafe_b64decode(body + "=="))
        try:
            signed = base64.urlsafe_b64decode(signature + "==")
            _key().public_key().verify(signed, f"{head}.{body}".encode(), padding.PKCS1v15(), hashes.SHA256())
        except InvalidSignature:
            return BAD_SIGNATURE
        if claims["iss"] != ACCOUNT:
            return token_error("invalid_grant", "Invalid grant: account not found")
        user = claims.get("sub", ACCOUNT)
        scopes = {scope.removeprefix("https://www.googleapis.com/auth/") for scope in claims["scope"].split()}
        if user != ACCOUNT and user not in self.users:
            return token_error("invalid_grant", "Invalid email or User ID")
        if user != ACCOUNT and not scopes <= self.delegated:
            return token_error("unauthorized_client", "Client is unauthorized to retrieve access tokens.", 401)
        token = f"ya29.{secrets.token_hex(16)}"
        self.tokens[token] = user, scopes
        return Reply({"access_token": token, "expires_in": 3599, "token_type": "Bearer"})

    def _native(self, file, mime, user, query):
        if file and user not in file.readers:
            return DENIED
        if not file or file.mime != mime:
            return NOT_NATIVE if file and not file.mime.startswith(NATIVE) else ABSENT
        if mime == DOC and query.get("includeTabsContent") != "true":
            return Reply({"title": file.name} | file.content["tabs"][0]["documentTab"])
        if "fields" in query:
            return Reply(_masked(file.content, _mask(query["fields"])))
        return Reply(file.content)

    def _file(self, id, user, query, export):
        file = self.files.get(id)
        if (
            not file
            or user not in file.readers
            or (file.drive and not export and query.get("supportsAllDrives") != "true")
        ):
            return drive_error(404, "notFound", f"File not found: {id}.")
        is_native = file.mime.startswith(NATIVE)
        if export:
            return Reply(file.content) if is_native else drive_error(403, "fileNotExportable", "Not a Docs file.")
        if query.get("alt") == "media":
            return drive_error(403, "fileNotDownloadable", "Use Export.") if is_native else Reply(file.content)
        return Reply(_masked(_resource(file), _mask(query.get("fields", "id,name,mimeType"))))

    def _list(self, user, query):
        if not (search := re.fullmatch(r"'([\w-]+)' in parents( and trashed = false)?", query.get("q", ""))):
            return drive_error(400, "invalid", "Invalid Value")
        all_drives = query.get("supportsAllDrives") == query.get("includeItemsFromAllDrives") == "true"
        found = [
            _resource(file)
            for file in self.files.values()
            if file.parent == search[1] and user in file.readers and not (search[2] and file.trashed)
            if all_drives or not file.drive
        ]
        first = int(query.get("pageToken", 0))
        end = first + min(int(query.get("pageSize", 100)), self.page_size)
        page = {"files": found[first:end], "incompleteSearch": False}
        page |= {"nextPageToken": str(end)} if end < len(found) else {}
        return Reply(_masked(page, _mask(query.get("fields", "nextPageToken,files(id,name,mimeType)"))))


def _resource(file):
    about = {"id": file.id, "name": file.name, "mimeType": file.mime, "trashed": file.trashed}
    about |= {"version": str(file.version)} | ({"driveId": file.drive} if file.drive else {})
    if not file.mime.startswith(NATIVE):
        about |= {"size": str(len(file.content)), "md5Checksum": hashlib.md5(file.content).hexdigest()}
    return about


def _mask(fields):
    """`a,b(c,d/e)` as a tree, in which an empty branch keeps everything below it."""
    open_branches = [{}]
    for path, mark in re.findall(r"([\w./]*)([(),]|$)", fields):
        branch = open_branches[-1]
        for name in re.findall(r"\w+", path):
            branch = branch.setdefault(name, {})
        if mark == "(":
            open_branches.append(branch)
        elif mark == ")":
            open_branches.pop()
    [tree] = open_branches
    return tree


def _masked(value, tree):
    if not tree:
        return value
    if isinstance(value, list):
        return [_masked(item, tree) for item in value]
    return {name: _masked(item, tree[name]) for name, item in value.items() if name in tree}
