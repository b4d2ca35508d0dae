"""Each of two workers on PostgreSQL serves the page, for the runs of both."""

import requests

from tests.asktrail.review.sites import BOSS, PEOPLE, TOKENS, follow, get, links, rows, texts
from tests.asktrail.serving.servers import QUESTION, serving
from tests.workspaces import library


def test_both_show_one_trail_and_the_survivor_shows_what_became_of_a_killed_run(tmp_path, slack, model, postgres_url):
    settings = {"slack": slack.settings("http"), "model": model.settings, "audit": {"signing_key": "k" * 32}}
    folder = library(tmp_path, database=postgres_url, limits={"seconds": 300}, **PEOPLE, **settings)
    model.released.clear()
    with serving(folder, ASKTRAIL_HOME=str(tmp_path / ".one")) as one:
        slack.events.urls, user = [f"{one.url}/slack/events"], slack.add_user(BOSS)
        question = slack.dm(user, QUESTION)
        slack.wait(lambda: model.held, 90)
        with serving(folder) as two:
            assert [rows(get(f"{it.url}/runs")) for it in (one, two)] == [[("Running", "desk")]] * 2
            session = requests.post(f"{one.url}/login", {"token": TOKENS[BOSS]}, allow_redirects=False).cookies
            assert requests.get(two.url, cookies=session).status_code == 200
            requests.post(f"{one.url}/logout", cookies=session)
            assert requests.get(two.url, cookies=session).status_code == 401

            one.process.kill()
            slack.events.urls = [f"{two.url}/slack/events"]
            model.released.set()
            slack.press(user, slack.answer_to(question, 90), "up")
            slack.wait(lambda: rows(get(f"{two.url}/runs?feedback=up")))
            listed = get(f"{two.url}/runs")
            assert rows(listed) == [("Answered", "desk"), ("Interrupted", "desk")]
            resumed = follow(get(f"{two.url}/{links(listed, '.lead a')[1]}"), ".notice a")
            assert (texts(resumed, "a.figure"), f"to {BOSS} in Slack" in resumed.text) == (["590"], True)
            tiles = texts(get(f"{two.url}/overview"), ".tile dd")
            assert tiles[1].startswith("100%1 of 1 question") and tiles[3].startswith("330No price is set")
            [verdict] = slack.wait(lambda: texts(get(f"{two.url}/chain"), ".verdict:has(form) h2"))
            assert verdict.startswith(("The trail is whole", "The trail was whole"))
