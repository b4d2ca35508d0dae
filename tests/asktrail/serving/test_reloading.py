import json
from datetime import UTC, datetime, timedelta

import pytest
import yaml
from dbos import DBOS

from asktrail.request import Request
from asktrail.schedules.clock import Clock
from asktrail.schedules.status import overview
from asktrail.serving.jobs import Jobs
from asktrail.serving.reloading import Reloader
from audit.store.database import StoreError
from audit.store.schema import events
from tests.asktrail.review.sites import ANN, BOSS, TOKENS, Sites, ask, get, texts
from tests.asktrail.serving.servers import serving
from tests.workspaces import TODAY, library, values

WAGES, WAGE = "What is the total wage bill?", 73519


@pytest.fixture
def sites(tmp_path):
    with Sites(tmp_path) as made:
        yield made


def edit(folder, **changes):
    file = folder / "asktrail.yaml"
    file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | changes, sort_keys=False))


def settle(reloader):
    reloader.reload()
    reloader.reload()
    reloader.record()


def figures(workspace, question, asker):
    return values(workspace.ask(Request(question, "test", asker, today=TODAY)).as_json())


def recorded(workspace):
    with workspace.database.connect() as connection:
        found = connection.execute(events.select().where(events.c.type == "settings_changed").order_by(events.c.seq))
        return [json.loads(it.data) for it in found]


def test_someone_who_is_removed_from_a_group_is_refused_in_slack(tmp_path, slack):
    folder, boss = library(tmp_path, slack=slack.settings()), slack.add_user(BOSS)
    with serving(folder) as server:
        server.logged("serving")
        assert "73,519" in slack.answer_to(slack.dm(boss, WAGES), 90).shown
        edit(folder, groups={"managers": []})
        server.logged("settings changed")
        refusal = slack.answer_to(slack.dm(boss, WAGES), 90).shown
        assert "73,519" not in refusal
        assert "#people" in refusal

        good = (folder / "asktrail.yaml").read_text()
        edit(folder, groups={"bosses": [BOSS]})
        assert "not under `groups`" in server.logged("settings refused")["reason"]
        status, health = server.get("/health")
        assert (status, json.loads(health)["warnings"]) == (200, ["settings_refused"])
        (folder / "asktrail.yaml").write_text(good)
        server.logged("settings fault ended")
        assert "warnings" not in server.get("/health")[1]


def test_rules_metrics_and_sources_apply_although_a_catalog_was_kept(sites):
    workspace = sites.workspace()
    reloader = Reloader(workspace)
    assert figures(workspace, "total borrowing", ANN) == [590]
    edit(sites.folder, metrics={"borrowing": {"table": "loans", "sql": "2 * count(*)"}})
    settle(reloader)
    assert figures(workspace, "total borrowing", ANN) == [1180]
    edit(sites.folder, tables={"loans": {"source": "desk", "row_readers": {ANN: "branch = 'Old Quay'"}}})
    settle(reloader)
    assert figures(workspace, "total borrowing", ANN) == [180]
    edit(sites.folder, tables={}, sources={"notes": {"type": "files", "path": "notes"}})
    settle(reloader)
    assert figures(workspace, "total borrowing", ANN) == []


@pytest.mark.parametrize(
    ("content", "reason"),
    [(None, "missing or empty"), ("", "missing or empty"), ("timezone: UTC", "`sources`"), ("groups: [", "line 1")],
)
def test_a_file_that_is_lost_or_broken_opens_nothing(sites, content, reason):
    workspace, file = sites.workspace(), sites.folder / "asktrail.yaml"
    reloader = Reloader(workspace)
    file.unlink() if content is None else file.write_text(content)
    settle(reloader)
    assert reason in workspace.settings_faults["settings_refused"]
    assert (figures(workspace, WAGES, ANN), figures(workspace, WAGES, BOSS)) == ([], [WAGE])


def test_a_file_that_is_still_being_written_is_not_believed(sites):
    workspace, file = sites.workspace(), sites.folder / "asktrail.yaml"
    reloader, whole, before = Reloader(workspace), file.read_text(), workspace.settings
    settle(reloader)
    for content in (whole[: whole.index("    readers:")], whole, whole):
        file.write_text(content)
        reloader.reload()
        assert workspace.settings is before


def test_the_page_follows_the_settings_and_tells_only_auditors_why_a_file_was_refused(sites):
    workspace = sites.workspace()
    reloader, url, run_id = Reloader(workspace), sites.serve(workspace), ask(workspace, WAGES, BOSS)
    edit(sites.folder, timezone="Asia/Taipei", auditors=[ANN])
    settle(reloader)
    assert (get(f"{url}/chain").status_code, get(f"{url}/chain", ANN).status_code) == (403, 200)
    assert "Asia/Taipei" in get(f"{url}/runs/{run_id}").text
    edit(sites.folder, auditors=["<b>ghosts"])
    settle(reloader)
    (full,), (brief,) = (texts(get(url, email), ".settings-fault") for email in (ANN, BOSS))
    assert "last good settings" in brief
    assert ("'<b>ghosts'" in full, "ghosts" in brief) == (True, False)
    edit(sites.folder, auditors=[ANN], server={"tokens": {ANN: TOKENS[ANN]}, "port": 1})
    settle(reloader)
    assert get(url).status_code == 401
    assert texts(get(url, ANN), ".settings-fault") == [
        "Some changed settings take effect only after a restart. server.port"
    ]


def test_each_change_is_on_the_trail_once_and_holds_no_secret(sites):
    workspace = sites.workspace(audit={"signing_key": "k" * 32})
    other = sites.workspace(audit={"signing_key": "k" * 32})
    reloaders = [Reloader(workspace), Reloader(other)]
    for changes in ({}, {"groups": {"managers": [ANN]}, "model": {"base_url": "https://example.com/?key=hunter2"}}):
        edit(sites.folder, **changes)
        for reloader in reloaders:
            settle(reloader)
    edit(sites.folder, server={"tokens": TOKENS | {ANN: "n" * 30}})
    settle(reloaders[0])
    _, regrouped, rotated = found = recorded(workspace)
    assert regrouped["changes"][0] == {"setting": "groups.managers", "added": [ANN], "removed": [BOSS]}
    assert [it["setting"] for it in regrouped["changes"][1:]] == ["model.base_url"]
    assert rotated["changes"] == [{"setting": f"server.tokens.{ANN}", "added": [], "removed": []}]
    assert not [it for it in ("hunter2", "k" * 32, "n" * 30, *TOKENS.values()) if it in json.dumps(found)]
    assert workspace.trail.events(ask(workspace, WAGES))[0].data["settings"] == rotated["settings"]
    assert workspace.trail.verify().ok


def test_a_change_while_nothing_ran_is_recorded_at_the_start_but_not_by_a_reviewer(sites):
    Reloader(sites.workspace()).record()
    workspace = sites.workspace(groups={"managers": [BOSS, ANN]})
    settle(Reloader(workspace, records_start=False))
    assert len(recorded(workspace)) == 1
    Reloader(workspace).record()
    assert recorded(workspace)[1]["changes"] == [{"setting": "groups.managers", "added": [ANN], "removed": []}]


def test_a_change_applies_while_the_trail_cannot_be_written_and_is_recorded_later(sites):
    workspace = sites.workspace()
    reloader = Reloader(workspace)
    reloader.record()
    edit(sites.folder, groups={"managers": [ANN]}, audit={"signing_key": "k" * 32})
    settle(reloader)
    assert workspace.settings.groups == {"managers": [ANN]}
    assert "audit sign" in workspace.settings_faults["settings_not_recorded"]
    with pytest.raises(StoreError):
        ask(workspace, WAGES)
    edit(sites.folder, audit={})
    settle(reloader)
    assert (workspace.settings_faults, len(recorded(workspace))) == ({}, 2)


def test_a_schedule_is_added_is_retimed_and_stops_when_its_owner_leaves_the_group(sites):
    workspace, report = sites.workspace(), sites.folder / "out/wages.md"
    reloader, jobs, now = Reloader(workspace), Jobs(workspace, "worker"), datetime(2026, 5, 20, 8, tzinfo=UTC)
    sites.callback(jobs.stop, 5)
    clock = Clock(workspace, jobs)
    jobs.start()

    def tick(minutes, **changes):
        edit(sites.folder, **changes)
        settle(reloader)
        clock.tick(now + timedelta(minutes=minutes))
        for job in DBOS.list_workflows():
            DBOS.retrieve_workflow(job.workflow_id).get_result()
        return [it.result for it in overview(workspace)[0].firings]

    schedule = {"cron": "0 0 1 1 *", "question": WAGES, "as": BOSS, "to": [{"file": "out/wages.md"}]}
    assert tick(0, schedules={"wages": schedule}) == []
    assert tick(1, schedules={"wages": schedule | {"cron": "* * * * *"}}) == []
    assert (tick(2), "73,519" in report.read_text()) == (["delivered"], True)
    report.unlink()
    assert (tick(3, groups={"managers": []})[0], report.exists()) == ("could_not_check", False)
