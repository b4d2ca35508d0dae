"""The page over runs that really came through Slack: feedback, channels, and what a model cost."""

import pytest

from config.settings import ModelSettings
from tests.asktrail.review.sites import BOSS, TOKENS, follow, get, links, pairs, rows, texts
from tests.asktrail.slack.harness import ANALYST, CFO, open_office
from tests.fakes.model import FakeModel, Turn, call, error

REVENUE, COUNT = "Which market has the highest revenue?", "How many requests did Macau have?"
PRICES = {"priced": {"input": 2.5, "output": 10}}


@pytest.fixture
def office(tmp_path):
    with open_office(tmp_path, "http", auditors=[BOSS], server={"tokens": TOKENS}, prices=PRICES) as opened:
        yield opened


@pytest.fixture
def url(office, sites):
    return sites.serve(office.workspace)


def test_a_channels_answer_shows_where_it_went_and_the_last_thumb_counts(office, url):
    slack, user = office.slack, office.slack.add_user(ANALYST)
    answer = office.reply(slack.mention(user, COUNT))
    for verdict in ("up", "down"):
        slack.press(user, answer, verdict)
        office.settle()
    assert rows(get(f"{url}/runs?feedback=up")) == []
    listed = get(f"{url}/runs?feedback=down&front_door=slack")
    assert texts(listed, ".lead small") == [f"{ANALYST} · Slack · thumbs down"]
    page = follow(listed, ".lead a")
    assert texts(page, ".moment > div")[-3:] == [
        f"Sent to {slack.general} in Slack, where the channel can see it.",
        f"Thumbs up from {ANALYST}",
        f"Thumbs down from {ANALYST}",
    ]
    assert "could read only: support, wiki" in texts(page, ".notice")[0]
    overview = get(f"{url}/overview")
    assert texts(overview, ".tile small")[0] == "Thumbs up 0 · Thumbs down 1"
    assert set(texts(overview, ".people li span:first-child")) == {slack.general, ANALYST}


def test_an_answer_that_moved_to_a_direct_message_is_one_question_and_no_denial(office, url):
    office.reply(office.slack.mention(office.slack.add_user(CFO), REVENUE))
    listed = get(f"{url}/runs")
    assert rows(listed) == [("Answered", "finance"), ("Unanswered", "finance: left out")]
    in_channel = get(f"{url}/{links(listed, '.lead a')[1]}")
    private = follow(in_channel, ".notice a")
    assert ("294,738,000" in in_channel.text, "294,738,000" in private.text) == (False, True)
    assert (texts(private, ".moment > div")[-1], texts(private, ".notice")) == (f"Sent to {CFO} in Slack.", [])
    overview = get(f"{url}/overview")
    assert texts(overview, ".tile dd")[1] == "100%1 of 1 question 1 answered run"
    assert texts(overview, ".tag.denied") == []


def test_someone_who_is_refused_in_a_channel_is_counted_as_denied(office, url, monkeypatch):
    sources = office.workspace.settings.sources
    office.change_settings(monkeypatch, sources={name: sources[name] for name in ("support", "wiki", "finance")})
    assert "no permission" in office.reply(office.slack.mention(office.slack.add_user(ANALYST), REVENUE)).shown
    overview = get(f"{url}/overview")
    assert texts(overview, "li:has(.tag.denied) a") == ["1 run"]
    assert rows(follow(overview, "li:has(.tag.denied) a")) == [("Unanswered", "finance: no permission")]


def test_tokens_and_cost_are_those_that_the_endpoint_reported(office, url, monkeypatch):
    user, lookup = office.slack.add_user(ANALYST), call("query_metric", metric="request_count")

    def run_with(name, *script):
        office.change_settings(monkeypatch, model=ModelSettings(name=name, base_url=f"{model.url}/v1", api="chat"))
        model.script = list(script)
        office.ask(user, "How many requests were there?")
        return follow(get(f"{url}/runs"), ".lead a")

    with FakeModel() as model:
        page = run_with("priced", lookup, Turn("There were 3,240 requests [1].", tokens=7_900))
        assert (pairs(page)["Model use"], pairs(page)["At present prices"]) == ("2 calls, 8,020 tokens", "Cost 0.0202")
        page = run_with("locked", error(401, "invalid_api_key"))
        assert "locked: failed (the endpoint refused the key)" in texts(page, ".moment > div")[0]
        assert texts(get(f"{url}/overview"), ".tile dd")[3] == "8,020Cost 0.0202Planned by a model: 2 runs"
        assert (
            pairs(run_with("other", lookup, "There were 3,240 requests [1]."))["At present prices"] == "No price is set"
        )
    assert texts(get(f"{url}/overview"), ".tile small")[3] == "Cost 0.0202, without other, for which no price is set"
