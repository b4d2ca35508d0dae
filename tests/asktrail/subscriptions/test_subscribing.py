import json
import time
from datetime import UTC, date, datetime, timedelta

import pytest
import yaml
from typer.testing import CliRunner

from asktrail.cli.app import app
from asktrail.request import Request
from asktrail.schedules.clock import Clock
from asktrail.schedules.firing import Firer
from asktrail.schedules.status import overview
from asktrail.serving.jobs import Jobs
from audit.store.database import transaction
from audit.store.schema import job_state, subscriptions
from tests.asktrail.subscriptions.conftest import BOSS, CLERK
from tests.fakes.model import call
from tests.fakes.slack import FakeSlack
from tests.workspaces import TODAY, loans

JUNE = date(2026, 6, 1)


def count(month, place=None):
    return sum((day.year, day.month) == (2026, month) and place in (None, at) for day, at, *_ in loans())


def figures(fired):
    return [it["value"] for it in fired.answer["facts"]]


def shows(**arguments):
    return [call("query_metric", **arguments), call("answer", parts=[{"show": 1}])]


def close_payroll(office):
    sources = yaml.safe_load(office.read("asktrail.yaml"))["sources"]
    office.set(sources=sources | {"payroll": sources["payroll"] | {"readers": [CLERK]}})


def test_it_says_what_was_set_up_and_its_period_moves(office):
    office.ask("Borrowing last month")
    reply = office.say("send me this every Monday and Thursday at 8:30")
    assert "It is sent to your Asktrail inbox every Monday, Thursday at 08:30." in reply.text
    assert "Its dates move with the calendar." in reply.text
    assert [figures(office.fire(day, id=reply.id)) for day in (TODAY, JUNE)] == [[count(4)], [count(5)]]
    assert [it.stop.facts[0].value for it in office.inbox()] == [count(5), count(4)]
    assert office.inbox(CLERK) == []


def test_a_follow_up_keeps_its_meaning_whatever_the_thread_does_next(office):
    office.ask("What is the wage bill?", "Borrowing in Eastgate last month", "And Millbrook?")
    assert "“Borrowing in Eastgate last month → And Millbrook?”" in office.say("send me this daily").text
    office.ask("Total fines in 2025")
    assert figures(office.fire(JUNE)) == [count(5, "two")]


def test_what_the_built_in_planner_answered_never_goes_to_a_model_that_is_set_later(office, request):
    office.ask("Borrowing last month")
    office.say("每週一早上九點寄給我")
    model = request.getfixturevalue("model")
    assert (figures(office.fire()), model.requests) == ([count(4)], [])


def test_a_models_follow_up_repeats_the_query_that_its_owner_saw(office, model):
    april = {"metric": "borrowing", "period": "2026-04-01..2026-04-30"}
    model.script = [*shows(**april), *shows(**april, filters={"branch": ["Millbrook"]})]
    office.ask("Borrowing last month", "Now just the second busiest place")
    assert "“Borrowing last month → Now just the second busiest place”" in office.say("send me this weekly").text
    assert (figures(office.fire(JUNE)), len(model.requests)) == ([count(5, "two")], 4)


def test_a_query_that_would_go_stale_goes_to_the_model_daily_with_its_conversation(office, model):
    model.script = [*shows(metric="borrowing"), *shows(metric="borrowing", period="2026-04") * 4]
    office.ask("Borrowing", "And lately?")
    assert "can't be watched" in office.say("alert me if it goes above 5").text
    assert "checked every day at 09:00" in office.say("tell me when it changes").text
    assert office.fire().result == "unchanged"
    assert {"Borrowing"} <= {it.get("content") for it in model.conversation()}


def test_a_change_is_counted_from_the_moment_of_subscribing(office):
    office.ask("Borrowing by branch")
    office.say("tell me when it changes")
    assert office.fire().result == "unchanged"
    office.lend("2026-05-01,Millbrook,Maps,3")
    assert [office.fire().result for _ in range(2)] == ["delivered", "unchanged"]
    assert [it.news for it in office.inbox()] == [["Millbrook, borrowing: 200 → 201"]]


def test_a_projects_status_can_be_watched_with_no_model_after_the_first_answer(office, model):
    part = {"cite": "1.1", "text": "{name} is {status}."}
    model.script = [call("get_project_status", name="Quiet Shelf Renewal"), call("answer", parts=[part])]
    office.ask("How is Quiet Shelf Renewal going?")
    office.say("tell me when it changes")
    office.edit("plans/jira.csv", "In Progress", "Done")
    assert (office.fire().changes[0], len(model.requests)) == ("Quiet Shelf Renewal, status: In Progress → Done", 2)


def test_what_cannot_be_subscribed_to(office):
    assert "Ask the question first" in office.say("send me this daily").text
    office.ask("What is the wage bill?", who=CLERK)
    assert "was not answered" in office.say("send me this daily", CLERK).text
    office.ask("Borrowing by branch")
    assert office.say("send me this daily", CLERK).id is None
    assert "can't send you email" in office.say("email me this daily").text
    assert "not “Eastgate”" in office.say("alert me when Eastgate changes").text
    (office.folder / "desk/loans.csv").unlink()
    assert "can't be answered in full" in office.say("send me this daily").text
    assert overview(office.workspace) == []


def test_a_repeat_makes_no_second_one_and_there_is_a_limit(office, monkeypatch):
    monkeypatch.setattr("asktrail.subscriptions.managing.MOST_EACH", 2)
    office.ask("Borrowing")
    assert [office.say(f"send me this {it}").id for it in ("daily", "daily", "weekly", "monthly")] == [1, 1, 2, None]
    assert "Which one?" in office.say("unsubscribe").text
    office.say("end subscription 1")
    assert office.say("send me this monthly").id == 3


def test_only_the_owner_sees_or_changes_it_and_each_change_is_on_the_trail(office):
    office.ask("What is the wage bill?")
    office.say("send me this daily")
    assert "wage" not in office.say("my subscriptions", CLERK).text
    assert office.say("end subscription 1", CLERK).text == office.say("end subscription 9", CLERK).text.replace(
        "9", "1"
    )
    office.say("暫停訂閱 1")
    assert "It is paused." in office.say("my subscriptions").text
    assert (office.fire().run_id, office.inbox()) == (None, [])
    office.say("resume subscription 1")
    assert office.fire().result == "delivered"

    def command(*words):
        return CliRunner().invoke(app, [*words, "-w", str(office.folder)]).stdout

    (listed,) = json.loads(command("schedule", "list", "--json"))
    assert (listed["name"], listed["owner"], listed["last"]["result"]) == ("subscription:1", BOSS, "delivered")
    office.say("unsubscribe")
    events = [json.loads(line) for line in command("audit", "export").splitlines()]
    changes = [it["data"]["change"] for it in events if it.get("type") == "subscription_changed"]
    assert (changes, office.workspace.trail.verify().ok) == (["created", "paused", "resumed", "ended"], True)


def test_the_operator_can_end_it_for_its_owner_and_nothing_of_it_is_kept(office):
    office.ask("Borrowing by branch")
    office.say("tell me when it changes")
    office.fire()
    ends = [
        CliRunner().invoke(app, ["schedule", "end", "1", "--as", it, "-w", str(office.folder)]) for it in (CLERK, BOSS)
    ]
    assert ([it.exit_code for it in ends], overview(office.workspace)) == ([2, 0], [])
    with transaction(office.workspace.database) as connection:
        assert "orrowing" not in str([connection.execute(it.select()).all() for it in (job_state, subscriptions)])


def test_a_damaged_one_does_not_stop_the_others(office):
    office.ask("Borrowing")
    for it in ("daily", "weekly"):
        office.say(f"send me this {it}")
    with transaction(office.workspace.database, write=True) as connection:
        connection.execute(subscriptions.update().where(subscriptions.c.id == 1).values(data="[]"))
    assert [it.name for it in overview(office.workspace)] == ["subscription:2"]


def test_an_answer_from_a_channel_keeps_to_the_sources_that_it_had(office):
    request = Request("Borrowing", "slack", BOSS, today=TODAY, only=frozenset({"desk"}))
    office.last = office.workspace.ask(request)
    office.say("send me this daily")
    assert office.workspace.trail.events(office.fire().run_id)[0].data["only"] == ["desk"]


def test_lost_access_stops_it_aloud_and_withholds_what_was_delivered(office):
    office.ask("What is the wage bill?")
    office.say("send me this daily")
    office.fire()
    close_payroll(office)
    assert [office.fire().result for _ in range(2)] == ["could_not_check"] * 2
    warning, report = office.inbox()
    assert (warning.is_warning, warning.withheld, report.withheld, report.closed) == (True, "", "closed", ("payroll",))
    assert "73" not in str([warning.news, report.news, report.stop])


@pytest.mark.parametrize("meanwhile", [close_payroll, lambda office: office.say("pause subscription 1")])
def test_nothing_is_sent_if_things_change_between_the_check_and_the_send(office, meanwhile):
    office.ask("What is the wage bill?")
    office.say("send me this daily")

    def step(name, work):
        if name == "send 0":
            meanwhile(office)
        return work()

    assert Firer(office.workspace, "subscription:1", "job", TODAY, step).fire().result == "could_not_check"
    assert all(it.is_warning for it in office.inbox())


def test_in_slack_it_goes_to_its_owner_alone(office):
    with FakeSlack() as slack:
        direct = slack.direct_channel(slack.add_user(BOSS))
        office.set(slack=slack.settings(None))
        office.ask("What is the wage bill?")
        assert "to you in Slack" in office.say("send me this daily", via="slack").text
        assert office.fire().result == "delivered"
        assert [(it["channel"], "73,519" in it.shown) for it in slack.posts()] == [(direct, True)]


def test_running_clocks_take_it_up_and_fire_a_slot_once(office):
    jobs, now = Jobs(office.workspace, "worker", takes_all=False), datetime.now(UTC)
    clocks = [Clock(office.workspace, jobs, TODAY, from_settings=False) for _ in range(2)]
    jobs.start()
    try:
        clocks[0].tick(now)
        office.ask("Borrowing")
        office.say("send me this daily")
        office.say("send me this hourly")
        office.say("pause subscription 2")
        for clock in clocks:
            clock.tick(now + timedelta(days=1, minutes=1))
        for _ in range(600):
            if overview(office.workspace)[0].last:
                break
            time.sleep(0.05)
    finally:
        jobs.stop(10)
    assert [len(it.firings) for it in overview(office.workspace)] == [1, 0]
    assert len(office.inbox()) == 1
