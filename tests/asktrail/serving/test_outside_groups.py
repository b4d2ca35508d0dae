import json

import pytest
import requests

from asktrail.serving.reloading import Reloader
from asktrail.slack import user_groups
from tests.asktrail.review.sites import ANN, BOB, BOSS, TOKENS, Sites
from tests.asktrail.serving.test_reloading import WAGE, WAGES, edit, figures, recorded, settle
from tests.workspaces import library, run

FROM_SLACK = {"managers": [BOSS, {"slack": "@Leads"}]}


@pytest.fixture
def sites(tmp_path, slack, monkeypatch):
    monkeypatch.setattr(user_groups, "REFRESH_SECONDS", 0)
    slack.scopes.add("usergroups:read")
    with Sites(tmp_path) as made:
        yield made


def readers(workspace, reloader):
    reloader.ask_slack()
    settle(reloader)
    return [email for email in (BOSS, ANN, BOB) if figures(workspace, WAGES, email) == [WAGE]]


def test_a_slack_user_group_is_followed_and_its_changes_are_recorded(sites, slack):
    for n in range(5):  # the directory has several pages
        slack.add_user(f"other{n}@example.com")
    leads = slack.add_user_group("leads", slack.add_user(ANN.upper()))
    workspace = sites.workspace(slack=slack.settings(None), groups=FROM_SLACK)
    reloader = Reloader(workspace)
    assert readers(workspace, reloader) == readers(workspace, reloader) == [BOSS, ANN]
    assert len(slack.calls("users.list")) == 2
    leads["users"] = [slack.add_user(BOB)]
    assert readers(workspace, reloader) == [BOSS, BOB]
    assert recorded(workspace)[1]["changes"] == [{"setting": "groups.managers", "added": [BOB], "removed": [ANN]}]
    leads["date_delete"] = 1
    assert readers(workspace, reloader) == [BOSS]
    assert "no user group @Leads" in workspace.settings_faults["slack_groups_unread"]


def test_those_whom_the_bot_would_turn_away_gain_nothing(sites, slack):
    outsider, guest = slack.add_user(ANN, team_id="T2"), slack.add_user(BOB, is_restricted=True)
    groups = {"managers": [{"slack": slack.add_user_group("leads", outsider, guest)["id"]}]}
    workspace = sites.workspace(slack=slack.settings(None), groups=groups)
    reloader = Reloader(workspace)
    assert readers(workspace, reloader) == []
    edit(sites.folder, slack=slack.settings(None, allow_guests=True))
    settle(reloader)
    assert readers(workspace, reloader) == [BOB]


def test_members_are_kept_through_a_short_outage_and_not_a_long_one(sites, slack, monkeypatch):
    slack.add_user_group("leads", slack.add_user(ANN))
    workspace = sites.workspace(slack=slack.settings(None), groups=FROM_SLACK)
    reloader = Reloader(workspace)
    slack.refuse("usergroups.list", "service_unavailable")
    assert readers(workspace, reloader) == [BOSS, ANN]
    assert list(workspace.settings_faults) == ["slack_groups_unread"]
    with monkeypatch.context() as later:
        later.setattr(user_groups, "TRUSTED_SECONDS", 0)
        assert readers(workspace, reloader) == [BOSS]
    slack.mend()
    assert (readers(workspace, reloader), workspace.settings_faults) == ([BOSS, ANN], {})


def test_commands_use_slack_groups_and_doctor_names_a_missing_scope(tmp_path, slack):
    slack.add_user_group("leads", slack.add_user(ANN))
    folder = library(tmp_path, slack=slack.settings(None), groups=FROM_SLACK)
    doctor = run("doctor", "-w", folder)
    assert (doctor.returncode, "usergroups:read" in doctor.stdout) == (1, True)
    slack.scopes.add("usergroups:read")
    assert json.loads(run("ask", "-w", folder, "--as", ANN, "--json", WAGES).stdout)["facts"][0]["value"] == WAGE


@pytest.mark.parametrize(
    ("proxy", "headers", "status"),
    [
        ("127.0.0.1", {"X-Email": ANN, "X-Groups": "staff, 稽核".encode()}, 200),
        ("127.0.0.1", {"X-Email": ANN, "X-Groups": "staff, managers"}, 403),
        ("127.0.0.1", {"X-Email": ANN}, 403),
        ("127.0.0.1", {"Authorization": f"Bearer {TOKENS[ANN]}", "X-Groups": "稽核".encode()}, 403),
        ("127.0.0.2", {"X-Email": ANN, "X-Groups": "稽核".encode()}, 401),
    ],
)
def test_a_proxy_names_groups_only_for_the_person_it_vouches_for(sites, proxy, headers, status):
    server = {"tokens": TOKENS, "identity_header": "X-Email", "groups_header": "X-Groups", "trusted_proxies": [proxy]}
    url = sites.serve(sites.workspace(server=server, groups={"managers": [{"proxy": "稽核"}]}))
    assert requests.get(f"{url}/chain", headers=headers, timeout=20).status_code == status
