"""How spreadsheets are fetched: failures, freshness, the quota, and reading as the asker."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from pydantic import ValidationError

from config.sources import GoogleSheetsSettings
from connectors.deadline import Deadline
from connectors.outcomes import SourceError
from tests import workspaces
from tests.connectors.sources.google_office import columns, outcomes
from tests.fakes import google as fake
from tests.fakes.google import ACCOUNT, cell, tab
from tests.fakes.server import HANG, LOGIN_PAGE, Reply, status

ID = "1aB-9_aB-9_aB-9"
ANN, BOB = "ann@example.com", "bob@example.com"


def rows(value):
    return [["name", "value"], ["a", value], ["b", 10]]


def value(google, asker=None):
    return columns(google.load(asker)[0]["log"])["value"][0]


def failure(google, asker=None):
    with pytest.raises(SourceError) as raised:
        google.load(asker)
    return raised.value


def declare(google, **more):
    settings = {"sources": {"google": google.declared} | more.pop("sources", {})} | more
    (google.folder / "asktrail.yaml").write_text(yaml.safe_dump(settings))


@pytest.fixture
def sheet(google):
    google.use("google_sheets", spreadsheets=[id := google.add_sheet("Log", rows(1))])
    return google.files[id]


@pytest.mark.parametrize(
    "written",
    [
        ID,
        f" https://docs.google.com/spreadsheets/d/{ID}/edit?gid=0#gid=0 ",
        f"docs.google.com/spreadsheets/u/1/d/{ID}",
        f"https://drive.google.com/file/d/{ID}/view?usp=sharing",
        f"https://drive.google.com/open?id={ID}&usp=drive",
    ],
)
def test_a_spreadsheet_is_named_by_its_address_or_id(written):
    assert GoogleSheetsSettings(type="google_sheets", credentials="k", spreadsheets=[written]).spreadsheets == [ID]


@pytest.mark.parametrize("key", ["spreadsheets", "folders"])
@pytest.mark.parametrize(
    "written",
    [
        f"../{ID}",
        f"{ID}/../about",
        f"{ID}' or '1",
        f"{ID}\\",
        f"{ID}?alt=media",
        "",
        f"docs.google.com/spreadsheets/d/e/{ID}/pub",
    ],
)
def test_no_id_can_change_a_route_or_a_query(key, written):
    with pytest.raises(ValidationError):
        GoogleSheetsSettings(type="google_sheets", credentials="k", **{key: [written]})


def test_each_spreadsheet_that_fails_has_its_own_outcome_and_the_rest_load(google):
    wanted = {
        google.add_sheet("Closed", rows(1), readers=set()): "permission_denied",
        ID: "not_found",
        google.add_sheet("Binned", rows(1), trashed=True): "not_found",
        google.add_doc("Notes", "Words."): "invalid_request",
        google.add("Broken.xlsx", b"PK\x03\x04"): "malformed",
        (down := google.add_sheet("Down", rows(1))): "unavailable",
        (slow := google.add_sheet("Slow", rows(1))): "timeout",
    }
    hidden = google.add_folder(readers=set())
    google.use("google_sheets", spreadsheets=[*wanted, google.add_sheet("Log", rows(1))], folders=[hidden])
    google.load()  # imports the client and the readers outside the short time limit
    google.use("google_sheets", spreadsheets=google.declared["spreadsheets"], folders=[hidden], cache_seconds=0)
    google.fail(status(503), path=down)
    google.fail(HANG, path=slow)
    tables, gaps = google.load(seconds=4)
    by_id = {gap.item.rpartition("/")[2]: gap for gap in gaps}
    assert list(tables) == ["log"]
    assert {id: gap.outcome for id, gap in by_id.items()} == wanted | {hidden: "not_found"}
    assert [id for id, gap in by_id.items() if gap.may_be_hidden] == [hidden]
    assert ACCOUNT in by_id[next(iter(wanted))].detail and ACCOUNT in by_id[hidden].detail


def test_a_question_about_a_closed_spreadsheet_is_a_denial_that_names_the_account(google, sheet):
    sheet.readers.clear()
    google.declared["spreadsheets"].append(google.add_sheet("Other", [["kind", "size"], ["a", 1], ["b", 2]]))
    declare(google, metrics={"stock": {"table": "log", "sql": "sum(value)"}})
    answer = workspaces.ask(google.folder, "What is the stock?")
    assert workspaces.gaps(answer) == [("google", "permission_denied")] and ACCOUNT in answer["text"]


def test_so_is_one_that_names_no_declared_metric(google, sheet):
    sheet.readers.clear()
    declare(google)
    assert ("google", "permission_denied") in workspaces.gaps(workspaces.ask(google.folder, "What is the total value?"))


def test_without_the_drive_api_native_spreadsheets_still_load(google, sheet):
    google.fail(fake.DRIVE_DISABLED, path="/drive/")
    google.declared["spreadsheets"].append(google.add("Stock.xlsx", b"PK"))
    tables, [gap] = google.load()
    assert list(tables) == ["log"] and "enable the Google Drive API" in gap.detail


@pytest.mark.parametrize(
    ("reply", "outcome", "advice"),
    [
        (fake.BAD_SIGNATURE, "auth_failed", "new key"),
        (fake.token_error("invalid_grant", "Token must be in a reasonable timeframe."), "auth_failed", "clock"),
        (fake.token_error("server_error", ""), "unavailable", "later"),
        (LOGIN_PAGE, "malformed", "proxy"),
        (Reply({"access_token": "a\nb"}), "malformed", "proxy"),
        (Reply([]), "malformed", "proxy"),
        (status(404, "gone"), "malformed", "proxy"),
    ],
)
def test_a_failed_sign_in_is_tried_once_for_the_whole_source(google, reply, outcome, advice):
    google.use("google_sheets", spreadsheets=[google.add_sheet(name, rows(1)) for name in "abcdefgh"])
    google.fail(reply, path="/token")
    error = failure(google)
    assert error.outcome == outcome and advice in error.detail
    assert len(google.requests) == 1


@pytest.mark.parametrize(
    "change", [{"private_key": "SECRET"}, {"client_email": "SECRET"}, {"token_uri": "SECRET"}, None]
)
def test_a_bad_key_file_is_never_quoted(google, sheet, change):
    file = google.folder / "key.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change) if change else '{"SECRET')
    error = failure(google)
    assert error.outcome == "auth_failed" and "SECRET" not in error.detail and not google.requests


def test_only_read_only_scopes_are_asked_for_and_nothing_else_is_called(google, sheet):
    file = google.folder / "key.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"universe_domain": "localhost"}))
    google.load()
    assert [*google.tokens.values()] == [(ACCOUNT, {"spreadsheets.readonly", "drive.metadata.readonly"})]
    assert [it.path for it in google.requests] == [
        "/token",
        f"/drive/v3/files/{sheet.id}",
        f"/v4/spreadsheets/{sheet.id}",
    ]


def test_a_key_file_inside_a_folder_of_files_is_not_indexed(google, sheet):
    (google.folder / "key.json").rename(google.folder / "robot.txt")
    google.declared["credentials"] = "robot.txt"
    declare(google, sources={"all": {"type": "files", "path": "."}, "one": {"type": "files", "path": "robot.txt"}})
    report = workspaces.run("doctor", "-w", google.folder).stdout
    assert "Nothing failed" in report and "documents:" not in report


def test_within_its_lifetime_a_copy_costs_no_call_and_keeps_its_time(google, sheet, wait):
    first, calls = google.load()[0]["log"], len(google.requests)
    wait(30)
    assert google.load()[0]["log"].retrieved_at == first.retrieved_at and len(google.requests) == calls


def test_after_it_drive_says_whether_to_read_again(google, sheet, wait):
    first = google.load()[0]["log"]
    wait(61)
    assert google.load()[0]["log"].retrieved_at == first.retrieved_at and len(google.calls("/v4/")) == 1
    sheet.content["sheets"], sheet.version = [tab("A", rows(2))], 2
    wait(61)
    assert value(google) == 2
    sheet.content["sheets"] = [tab("A", rows(3))]  # Drive's version lags
    wait(901)
    assert value(google) == 3


def test_a_recalculation_is_seen_though_the_version_is_the_same(google, sheet, wait):
    for result in (1, 2):
        sheet.content["sheets"] = [tab("A", rows(cell(result, formula="=DAY(TODAY())")))]
        assert value(google) == result
        wait(61)


def test_an_expired_copy_never_stands_in_for_a_failure(google, sheet, wait):
    google.load()
    wait(61)
    google.fail(fake.DRIVE_QUOTA, path="/drive/")
    assert failure(google).outcome == "rate_limited"
    google.mend()
    sheet.readers.clear()
    tables, gaps = google.load()
    assert not tables and outcomes(gaps) == ["permission_denied"]


def test_a_damaged_cache_is_fetched_again(google, sheet):
    google.load()
    for pattern, damage in (("*.json", lambda path: path.write_text("{")), ("*.data", lambda path: path.unlink())):
        [path] = (google.folder / ".state/google").glob(pattern)
        damage(path)
        assert value(google) == 1
    assert len(google.calls("/v4/")) == 3


def test_a_zeroed_copy_is_fetched_again(google, sheet):
    google.load()
    for path in [*(google.folder / ".state").rglob("*.data"), *(google.folder / ".state").rglob("*.arrow")]:
        path.write_bytes(bytes(path.stat().st_size))
    assert (value(google), len(google.calls("/v4/"))) == (1, 2)


def test_once_the_quota_is_met_no_more_reads_start(google):
    google.use("google_sheets", spreadsheets=[google.add_sheet(f"Log {n}", rows(1)) for n in range(40)])
    google.fail(Reply(fake.QUOTA.body, 429, {"Retry-After": "900"}), path="/v4/", after=2)
    tables, gaps = google.load()
    assert len(tables) == 2 and outcomes(gaps) == ["rate_limited"] * 38 and len(google.calls("/v4/")) <= 8


def test_threads_share_one_fetch(google, sheet):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: value(google), range(8))) == [1] * 8
    assert len(google.requests) == 3


def test_processes_share_one_fetch_and_no_secret_is_kept(google, sheet, monkeypatch):
    declare(google)
    monkeypatch.setenv("ASKTRAIL_HOME", str(home := google.folder / ".home"))
    words = workspaces.command("sql", "SELECT sum(value) FROM log", "--json", "-w", google.folder)
    started = [subprocess.Popen(words, stdout=subprocess.PIPE) for _ in range(2)]
    assert [json.loads(it.communicate()[0])["rows"] for it in started] == [[[11]]] * 2
    assert len(google.calls("/v4/")) == 1
    kept = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert not any(secret.encode() in kept for secret in google.secrets)


def test_neither_connecting_nor_a_fresh_copy_imports_a_client(google, sheet):
    declare(google, sources={"drive": google.source("google_drive", google.folder, folders=[ID])})
    workspaces.ask(google.folder, "Total value by name")
    done = workspaces.run("tables", "-w", google.folder, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "2 rows" in done.stdout and "connectors.sources.google.drive" in imported
    assert not imported & {"gspread", "google.auth", "requests", "babel"}


def test_check_passes_by_the_cache_and_names_each_failure(google, sheet):
    assert ACCOUNT in google.connection().tables.check(Deadline(20))
    sheet.readers.clear()
    google.declared["spreadsheets"].append(ID)
    with pytest.raises(SourceError, match=f"{sheet.id}: share it with {ACCOUNT}.*\n.*{ID}: .*check its address"):
        google.connection().tables.check(Deadline(20))


class TestDelegation:
    @pytest.fixture(autouse=True)
    def domain(self, google, sheet):
        google.users, google.delegated = {ANN, BOB}, {"spreadsheets.readonly", "drive.metadata.readonly"}
        sheet.readers.add(ANN)
        google.declared["asker_permissions"] = True

    def test_a_fixed_subject(self, google):
        google.declared |= {"asker_permissions": False, "subject": ANN}
        assert value(google, BOB) == 1 and {user for user, _ in google.tokens.values()} == {ANN}
        google.declared["subject"] = "gone@example.com"
        assert failure(google).outcome == "auth_failed"

    def test_one_askers_copy_is_never_anothers(self, google):
        assert value(google, ANN) == 1
        tables, [gap] = google.load(BOB)
        assert not tables and gap.outcome == "permission_denied" and BOB in gap.detail and "Log" not in str(gap)

    def test_nor_is_the_accounts_own(self, google):
        google.declared["asker_permissions"] = False
        assert value(google, BOB) == 1
        google.declared["asker_permissions"] = True
        assert not google.load(BOB)[0]

    @pytest.mark.parametrize("in_folder", [False, True])
    def test_withdrawn_access_holds_at_once_but_costs_no_read(self, google, sheet, in_folder):
        if in_folder:
            sheet.parent = google.add_folder(readers={ANN})
            google.declared |= {"spreadsheets": [], "folders": [sheet.parent]}
        assert value(google, ANN) == value(google, ANN) == 1 and len(google.calls("/v4/")) == 1
        sheet.readers.remove(ANN)
        assert not google.load(ANN)[0]

    @pytest.mark.parametrize("asker", [None, "", "stranger@example.org", ACCOUNT])
    def test_someone_unknown_is_denied_and_the_account_is_not_used(self, google, asker):
        assert failure(google, asker).outcome == "permission_denied" and not google.tokens

    def test_without_delegation_it_fails_closed(self, google):
        value(google, ANN)
        google.delegated.clear()
        error = failure(google, ANN)
        assert error.outcome == "auth_failed" and "auth/spreadsheets.readonly" in error.detail
