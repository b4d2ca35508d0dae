import json

import pytest
from typer.testing import CliRunner

from asktrail.actions.wording import Refusal, standing, voice
from asktrail.cli.app import app
from config.loading import SettingsError
from tests.asktrail.actions.desk import ANN, BOB, BOSS, LEAD
from tests.fakes.server import status


def test_only_an_approver_approves_and_a_refusal_is_on_the_trail(desk):
    id = desk.propose()
    for email in (ANN, BOB, ""):
        with pytest.raises(Refusal, match="not_approver"):
            desk.by(email).approve(id)
    for verb in (desk.by(BOB).reject, desk.by(BOB).get, lambda id: desk.by(BOB).edit(id, "Mine", None)):
        with pytest.raises(Refusal, match="not_yours"):
            verb(id)
    assert (desk.by(BOB).listed(), desk.posts, desk.changes(id)) == ([], [], ["proposed", *["refused"] * 3])


def test_an_edit_needs_its_own_approval_and_from_a_second_person(desk):
    desk.rewrite(writes={"second_person": True})
    id = desk.propose(asker=BOSS)
    with pytest.raises(Refusal, match="second_person"):
        desk.by(BOSS).approve(id)
    edited = desk.by(LEAD).edit(id, "Mend the\u202e whole\nroof", "Before\u200b winter")
    assert (desk.by(LEAD).approve(id).state, desk.posts) == ("replaced", [])
    with pytest.raises(Refusal, match="second_person"):
        desk.by(LEAD).approve(edited.id)
    sent = desk.by(BOSS).approve(edited.id)
    assert (desk.items[-1].summary, desk.written) == (
        "Mend the whole roof",
        [f"Before winter\nAsktrail reference: {sent.marker}"],
    )


def test_expired_and_rejected_ones_are_never_sent(desk):
    old, rejected = desk.propose(), desk.propose("Open a ticket: Paint a door")
    assert desk.later(old, hours=71).state == "proposed"
    assert (desk.later(old, hours=2).state, desk.by(ANN).reject(rejected).state) == ("expired", "rejected")
    assert [desk.by().approve(it).state for it in (old, rejected)] == ["expired", "rejected"]
    assert desk.posts == []


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"writes": {"approvers": [LEAD]}}, "not_approver"),
        ({"writes": {"proposers": [BOB]}}, "author_lost_right"),
        ({"writes": {"projects": ["HR"]}}, "writes_off"),
        ({"writes": None}, "writes_off"),
        ({"source": {"readers": [ANN]}}, "not_approver"),
        ({"source": {"url": "http://127.0.0.1/another"}}, "writes_off"),
        ({"public": False, "tables": {"loans": {"source": "desk", "readers": [ANN]}}}, "now_restricted"),
    ],
)
def test_rights_are_checked_again_at_approval_and_at_sending(desk, change, why):
    approved = desk.ask("borrowing by branch", "Open a ticket for that").proposal.id
    waiting = desk.ask("Add that to LIB-1").proposal.id
    desk.tracker.fail(status(503))
    desk.by().approve(approved)
    desk.tracker.mend()
    desk.rewrite(**change)
    with pytest.raises(Refusal, match=why):
        desk.by().approve(waiting)
    action = desk.later(approved, minutes=1)
    assert (action.state, action.outcome, desk.posts) == ("denied", why, [])
    assert "沒有寫入" in standing(action, desk.workspace.settings, voice("zh"))


def test_the_commands(desk):
    def action(*words, asker=BOSS):
        return CliRunner().invoke(app, ["action", *map(str, words), "--as", asker, "-w", str(desk.workspace.folder)])

    id = desk.propose("Open a ticket: Mend [red]the[/red] roof\nIt leaks.")
    assert all(it in action("list").output for it in ("Mend [red]the[/red] roof", "It leaks.", f"approve {id}"))
    assert [it.exit_code for it in (action("approve", id, asker=ANN), action("approve", 99), action("edit", id))] == [
        1, 2, 2,
    ]  # fmt: skip
    new = json.loads(action("edit", id, "--text", "It pours.", "--json").stdout)["id"]
    assert action("approve", id).exit_code == 1
    done = action("approve", new)
    assert (done.exit_code, "LIB-2 has been opened" in done.output) == (0, True)
    assert action("reject", new).exit_code == 1
    assert [it["state"] for it in json.loads(action("list", "--json").stdout)] == ["sent", "replaced"]
    shown = CliRunner().invoke(app, ["audit", "show", desk.store.get(id).run_id, "-w", str(desk.workspace.folder)])
    assert all(it in shown.output for it in ("Write proposed", "It pours.", "Approved", "Written to the tracker"))


@pytest.mark.parametrize(
    "change",
    [
        {"writes": {"approvers": ["nobody"]}},
        {"writes": {"proposers": []}},
        {"writes": {"allow_restricted": ["nothing"]}},
        {"source": {"projects": ["HR"]}},
    ],
)
def test_settings_that_name_what_is_not_there_are_refused(desk, change):
    with pytest.raises(SettingsError, match="writes"):
        desk.rewrite(**change)
