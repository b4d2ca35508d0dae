import pytest

from asktrail.setup.doctor import examine
from config.access import Asker
from tests.fakes.slack import FakeSlack

BOSS, CLERK = "boss@example.com", "clerk@example.com"


@pytest.fixture
def slack(office):
    with FakeSlack() as fake:
        fake.boss, fake.clerk = (fake.direct_channel(fake.add_user(email)) for email in (BOSS, CLERK))
        office.set(slack=fake.settings(None))
        office.edit("asktrail.yaml", "path: desk", "path: desk\n    public: true")
        yield fake


def test_a_channel_and_a_person_each_get_the_change_once(office, slack):
    office.schedule([{"slack": "#general"}, {"slack": CLERK}], question="Borrowing by branch", when="changed")
    office.fire()
    office.lend("2026-05-01,Millbrook,Maps,3")
    assert [office.fire().result for _ in range(2)] == ["delivered", "unchanged"]
    for place in (slack.general, slack.clerk):
        assert ["200 → 201" in post.shown for post in slack.posts(place)] == [False, True]
    assert not slack.posts(slack.boss)


def test_a_firing_that_is_run_again_does_not_post_again(office, slack):
    office.schedule([{"slack": "#general"}], sql="select * from loans")
    assert [office.fire(job="slot").result for _ in range(2)] == ["delivered"] * 2
    assert sum("run " in post.shown for post in slack.posts()) == 1


@pytest.mark.parametrize("to", ["#general", CLERK])
def test_what_a_recipient_may_not_see_is_never_read_and_only_the_owner_hears(office, slack, to):
    office.schedule([{"slack": to}], question="What is the wage bill?")
    fired = office.fire()
    assert fired.result == "could_not_check"
    assert "73519" not in str([event.data for event in office.open().trail.events(fired.run_id)])
    (post,) = slack.posts()
    assert post["channel"] == slack.boss
    assert f"payroll was left out, because {to}" in post.shown


def test_the_owner_hears_of_a_broken_alert_once_and_again_when_it_breaks_anew(office, slack):
    office.schedule([{"slack": "#general"}], sql="select * from loans where fine > 999", when="rows")
    for _ in range(2):
        assert office.fire().result == "unchanged"
        office.edit("desk/loans.csv", "genre,fine", "genre,fee")
        assert [office.fire().result for _ in range(2)] == ["could_not_check"] * 2
        office.edit("desk/loans.csv", "genre,fee", "genre,fine")
    assert [(post["channel"], '"fine"' in post.shown) for post in slack.posts()] == [(slack.boss, True)] * 2


def test_the_owner_hears_of_a_recipient_that_cannot_be_reached(office, slack):
    office.schedule([{"slack": "#nowhere"}, {"slack": CLERK}], question="Borrowing by branch")
    assert office.fire().result == "could_not_check"
    assert "Not delivered to #nowhere" in slack.posts(slack.boss)[0].shown
    assert len(slack.posts(slack.clerk)) == 1


def test_doctor_tries_the_token_and_each_recipient_and_sends_nothing(office, slack):
    def found():
        findings = examine(office.open(), Asker(BOSS, frozenset()))
        return [(it.status, it.detail) for it in findings if it.subject in ("slack", "schedule report")]

    office.schedule([{"slack": "#general"}], question="Borrowing by branch")
    assert found()[0] == ("ok", "goes to #general, so it can't use notes, plans, payroll")
    office.schedule([{"slack": "#nowhere"}], owner="left@example.com", question="Borrowing by branch")
    assert [status for status, _ in found()] == ["warning", "failed", "ok"]
    office.set(slack=slack.settings(None, bot_token="xoxb-wrong"))
    assert found()[-1][0] == "failed"
    assert not slack.posts()
