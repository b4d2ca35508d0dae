"""Google Sheets and Drive in the contract test."""

from functools import partial

from tests.connectors.sources.contract import Case, Service
from tests.fakes import google
from tests.fakes.server import Reply

FIREWALL = Reply("<html><h1>403 ERROR</h1>Request blocked.</html>", 403)


def office():
    fake = google.FakeGoogle()
    fake.folder = fake.add_folder()
    fake.sheet = fake.add_sheet("Loans", [["branch", "fine"], ["Eastgate", 12], ["Millbrook", 30]], parent=fake.folder)
    fake.add_doc("Terms", "A hold shelf is where reserved books wait for seven days.", parent=fake.folder)
    return fake


def setting(**values):
    return lambda fake, source: source.update(values)


def failing(reply, path):
    return lambda fake, source: fake.fail(reply, path=path)


def changing(file, **values):
    return lambda fake, source: vars(fake.files[getattr(fake, file)]).update(values)


def not_delegated(fake, source):
    fake.users.add("ann@example.com")
    source["subject"] = "ann@example.com"


def shared(path):
    return [
        Case("no key file", "auth_failed", setting(credentials="absent.json")),
        Case("a revoked key", "auth_failed", failing(google.BAD_SIGNATURE, "/token")),
        Case("no delegation", "auth_failed", not_delegated),
        Case("a refused token", "auth_failed", failing(google.BAD_TOKEN, path)),
        Case("a sign-in outage", "unavailable", failing(Reply("", 503), "/token")),
        Case("a limit on signing in", "rate_limited", failing(Reply("", 429, {"Retry-After": "900"}), "/token")),
        Case("a 403 from a firewall", "unavailable", failing(FIREWALL, path)),
        Case("a wrong address", "unavailable", lambda fake, source: source.update(api_url=f"{fake.url}/elsewhere")),
        Case("nobody to read as", "permission_denied", setting(asker_permissions=True)),
        Case("a 403 for a quota", "rate_limited", failing(google.DRIVE_QUOTA, "/drive/")),
        Case("a 403 for a scope", "auth_failed", failing(google.DRIVE_NO_SCOPE, "/drive/")),
    ]


SHEETS = [
    *shared("/v4/"),
    Case("not shared", "permission_denied", changing("sheet", readers=set())),
    Case("no such spreadsheet", "not_found", setting(spreadsheets=["1" * 44])),
    Case("in the bin", "not_found", changing("sheet", trashed=True)),
    Case("a Doc's id", "invalid_request", changing("sheet", mime=google.DOC)),
    Case("the read quota", "rate_limited", failing(google.QUOTA, "/v4/")),
    Case("the API is off", "unavailable", failing(google.API_DISABLED, "/v4/")),
    Case("no scope for Sheets", "auth_failed", failing(google.NO_SCOPE, "/v4/")),
    Case(
        "a folder that is absent or hidden",
        "not_found",
        setting(spreadsheets=[], folders=["1" * 33]),
        may_be_hidden=True,
    ),
]
DRIVE = [
    *shared("/drive/"),
    Case("a folder that is not shared", "not_found", changing("folder", readers=set()), may_be_hidden=True),
    Case("a folder in the bin", "not_found", changing("folder", trashed=True)),
    Case("a file for a folder", "invalid_request", lambda fake, source: source.update(folders=[fake.sheet])),
    Case("the Drive API is off", "unavailable", failing(google.DRIVE_DISABLED, "/drive/")),
    Case("the Docs API is off", "unavailable", failing(google.API_DISABLED, "/v1/")),
    Case("the Docs quota", "rate_limited", failing(google.QUOTA, "/v1/")),
    Case("Docs is down", "unavailable", failing(Reply("", 503), "/v1/")),
]

_service = partial(Service, fake=office, secrets=lambda fake: fake.secrets)
SERVICES = [
    _service(
        "google sheets",
        settings=lambda fake, folder: fake.source("google_sheets", folder, spreadsheets=[fake.sheet]),
        question="Total fine by branch",
        says="Millbrook: 30\nEastgate: 12",
        data_path="/v4/",
        cases=SHEETS,
    ),
    _service(
        "google drive",
        settings=lambda fake, folder: fake.source("google_drive", folder, folders=[fake.folder]),
        question="What is a hold shelf?",
        says="seven days",
        data_path="/drive/",
        absent="What is a zeppelin?",
        cases=DRIVE,
    ),
]
