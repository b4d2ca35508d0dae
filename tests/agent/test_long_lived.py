"""One workspace that answers many questions: what it keeps between them changes no answer."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar

import pytest

from asktrail.request import Request
from asktrail.workspace import Workspace
from connectors.background import start
from tests.workspaces import TODAY, library, write

BOSS = "boss@example.com"
SECRET = "Lamplighter"


@pytest.fixture
def opened(tmp_path):
    workspaces = []

    def open_with(**settings):
        write(library(tmp_path, **settings), {"payroll/wages.csv": f"role,wage\n{SECRET},73519\nPorter,100\n"})
        workspaces.append(Workspace(tmp_path))
        return workspaces[-1]

    yield open_with
    for workspace in workspaces:
        workspace.close()


def said(workspace, question, asker=None, **options):
    return workspace.ask(Request(question, "test", asker, today=TODAY, **options)).text


def test_changed_new_and_deleted_files_are_noticed(opened):
    workspace = opened()
    assert "73,519" in said(workspace, f"Total wage for {SECRET}", BOSS)
    write(workspace.folder, {"payroll/wages.csv": "role,wage\nWatchman,41\n", "desk/fees.csv": "room,fee\nAttic,9\n"})
    assert "41" in said(workspace, "Total wage for Watchman", BOSS)
    assert "73,519" not in said(workspace, f"Total wage for {SECRET}", BOSS)
    assert "9 [1]" in said(workspace, "Total fee for Attic")
    (workspace.folder / "desk/fees.csv").unlink()
    assert "9 [1]" not in said(workspace, "Total fee for Attic")


def test_runs_at_once_each_keep_their_own_view(opened):
    workspace, question = opened(), f"Total wage for {SECRET}"
    views = [{"asker": None}, {"asker": BOSS, "only": frozenset({"desk"})}, {"asker": BOSS}]
    alone = [said(workspace, question, **view) for view in views]
    assert ["73,519" in it for it in alone] == [False, False, True]
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(lambda view: said(workspace, question, **view), views * 16)) == alone * 16


def test_names_from_a_source_that_is_closed_or_kept_back_never_reach_the_model(opened, model):
    payroll = {"type": "files", "path": "payroll", "readers": ["managers"]}
    sources = {"desk": {"type": "files", "path": "desk"}, "payroll": payroll}
    shared = opened(sources=sources)
    kept = opened(sources=sources | {"payroll": payroll | {"send_to_model": False}})

    def is_sent(workspace, **view):
        model.script = ["I can not tell."]
        said(workspace, f"Why is {SECRET.lower()} borrowing so low?", **view)
        assert not model.script
        return SECRET.encode() in model.requests[-1].body

    assert is_sent(shared, asker=BOSS)
    assert not is_sent(shared) and not is_sent(shared, asker=BOSS, only=frozenset({"desk"}))
    assert not is_sent(kept, asker=BOSS)


def test_work_that_hangs_holds_up_no_other_and_context_is_not_left_on_a_thread():
    release, asker = threading.Event(), ContextVar("asker", default="nobody")
    hung = [start(release.wait) for _ in range(20)]
    start(lambda: asker.set("someone")).result(5)
    assert {start(asker.get).result(5) for _ in range(20)} == {"nobody"}
    release.set()
    assert all(future.result(5) for future in hung)


def test_askers_of_the_same_files_under_different_table_rules_share_nothing(opened):
    groups = {"east": ["east@example.com"], "mill": ["mill@example.com"], "managers": [BOSS]}
    rows = {"east": "branch = 'Eastgate'", "mill": "branch = 'Millbrook'"}
    workspace = opened(groups=groups, tables={"loans": {"source": "desk", "row_readers": rows}})
    for asker, own, other in [("east", "300", "Millbrook"), ("mill", "200", "Eastgate")] * 2:
        text = said(workspace, "Borrowing by branch", f"{asker}@example.com")
        assert own in text and other not in text


def test_a_cache_that_was_deleted_is_made_again(opened):
    workspace = opened()
    first = said(workspace, "Borrowing by branch")
    shutil.rmtree(workspace.home / "cache")
    assert said(workspace, "Borrowing by branch") == first and "300" in first


def test_each_answer_gives_the_time_at_which_its_own_run_read_the_file(opened):
    workspace = opened()
    first, second = (workspace.ask(Request("Borrowing by branch", "test")).sources[0][1] for _ in range(2))
    assert first.retrieved_at < second.retrieved_at
