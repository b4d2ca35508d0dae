from datetime import UTC, datetime

import pytest
import requests

from agent.language.wording.voice import templates
from asktrail.schedules.firing import Firer
from asktrail.schedules.roster import subscriptions
from asktrail.schedules.status import Firing, note_firing
from tests.asktrail.review.sites import ANN, BOB, BOSS, PEOPLE, TOKENS, Sites, get, links, texts
from tests.asktrail.subscriptions.test_subscribing import close_payroll
from tests.workspaces import TODAY

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def url(office):
    office.set(**PEOPLE)
    with Sites(office.folder) as sites:
        yield sites.serve(office.workspace)


def post(url, email=ANN, headers=None, **form):
    return requests.post(url, form, headers={"Authorization": f"Bearer {TOKENS[email]}"} | (headers or {}), timeout=60)


def test_from_the_form_to_the_inbox(office, url):
    office.lend(f"2026-05-01,{MARKUP},Maps,3")
    form = f"{url}/subscribe/{office.ask('Borrowing by branch', who=ANN).run_id}"
    assert texts(get(form, ANN), "blockquote strong") == ["Borrowing by branch"]
    assert "every Friday at 17:30" in post(form, weekday=5, time="17:30").text
    office.fire()
    page = get(f"{url}/inbox", ANN)
    assert (MARKUP in texts(page, ".item td"), MARKUP in page.text, texts(page, ".count")) == (
        True,
        False,
        ["1 unread"],
    )
    assert texts(get(f"{url}/inbox", BOSS), ".item") == []
    post(f"{url}/inbox/1/read", BOB)
    assert len(texts(get(f"{url}/inbox", ANN), ".unread")) == 1
    assert texts(post(f"{url}/inbox/1/read"), ".unread, .count") == []


def test_the_form_asks_which_figure_when_there_are_several(office, url):
    form = f"{url}/subscribe/{office.ask('Borrowing by branch', who=ANN).run_id}"
    page = post(form, send="threshold", comparison="<", value="1.5k")
    assert texts(page, "[name=figure] option")[:2] == ["“borrowing” of any branch", "“borrowing” of Eastgate"]
    assert (page.status_code, subscriptions(office.workspace)) == (422, [])
    post(form, send="threshold", comparison="<", value="1.5k", figure="['borrowing', 'Eastgate']")
    assert "When “borrowing” of Eastgate goes below 1,500" in texts(get(f"{url}/schedules", ANN), "dd")


def test_bad_fields_are_named_and_set_nothing_up(office, url):
    form = f"{url}/subscribe/{office.ask('Borrowing', who=ANN).run_id}"
    bad = [
        {"time": "25:00"}, {"time": "soon"}, {"weekday": 8}, {"every": "month", "day": 31}, {"every": "* * * * *"},
        {"send": "threshold"}, {"send": "threshold", "value": MARKUP}, {"via": "email"}, {"via": BOB}, {"send": "x"},
    ]  # fmt: skip
    for fields in bad:
        page = post(form, **fields)
        assert (page.status_code, len(texts(page, "[role=alert]")), MARKUP in page.text) == (422, 1, False), fields
    assert post(form, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert [post(form, BOB).status_code, post(f"{url}/subscribe/nothing").status_code] == [403, 404]
    assert subscriptions(office.workspace) == []


def test_the_form_is_paced_like_questions(office, url):
    office.set(server=PEOPLE["server"] | {"questions_per_minute": 1})
    form = f"{url}/subscribe/{office.ask('Borrowing', who=ANN).run_id}"
    assert [post(form).status_code for _ in range(2)] == [200, 429]


def test_an_auditor_sees_it_and_only_its_owner_changes_it(office, url):
    office.ask("Borrowing", who=ANN)
    office.say("send me this daily", ANN)
    pages = [get(f"{url}/schedules", it) for it in (ANN, BOSS, BOB)]
    assert [(texts(it, ".schedule h2"), bool(texts(it, ".schedule button"))) for it in pages] == [
        (["Borrowing"], True),
        (["Borrowing"], False),
        ([], False),
    ]
    assert [post(f"{url}/schedules/1/end", it).status_code for it in (BOSS, BOB)] == [404, 404]
    states = [texts(post(f"{url}/schedules/1/{verb}"), ".state .badge") for verb in ("pause", "resume", "end")]
    assert states == [["Paused"], ["Active"], []]


def test_an_item_is_withheld_once_access_is_lost(office, url):
    office.ask("What is the wage bill?")
    office.say("send me this daily")
    office.fire()
    assert "73,519" in get(f"{url}/inbox").text
    close_payroll(office)
    page = get(f"{url}/inbox")
    assert "73,519" not in page.text
    assert texts(page, ".item .notice") == ["This is withheld, since your access to payroll has changed."]


def test_a_schedule_in_the_settings_shows_its_owner_what_it_found(office, url):
    alert = {"cron": "0 9 * * 1", "sql": "select * from loans limit 50", "when": "rows", "to": {"file": "out/a.md"}}
    office.set(schedules={"hers": alert | {"as": "Ann@example.com"}, "his": alert | {"as": BOB}})
    note_firing(office.workspace, "hers", Firing("job", datetime.now(UTC), "could_not_check", None, "desk is down"))
    run_id = Firer(office.workspace, "hers", "next", TODAY).fire().run_id
    assert [texts(get(f"{url}/schedules", it), ".schedule h2") for it in (BOSS, ANN)] == [["hers", "his"], ["hers"]]
    page = get(f"{url}/schedules", ANN)
    assert texts(page, ".badge, li small") == ["Found 50 rows", "Could not check", "desk is down"]
    assert (links(page, "li a"), texts(page, ".badge.good")) == ([f"./runs/{run_id}"], [])


@pytest.mark.parametrize("package", ["asktrail.subscriptions", "asktrail.web.schedules"])
def test_every_sentence_is_in_both_languages(package):
    assert templates("en", package).keys() == templates("zh", package).keys()
