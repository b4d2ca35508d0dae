"""The demo's conversations, through real slack-bolt, over Socket Mode and over signed HTTP."""

import pytest

from tests.asktrail.slack.harness import ANALYST, open_office
from tests.demo_questions import CASES, GUEST


@pytest.fixture(scope="module", params=["socket", "http"])
def office(request, tmp_path_factory):
    with open_office(tmp_path_factory.mktemp("demo"), request.param) as office:
        yield office


@pytest.mark.parametrize("language", ["english", "chinese"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_conversation_that_starts_with_a_mention(office, case, language):
    slack, question = office.slack, None
    user = slack.add_user(case.asker or ANALYST)
    for text in getattr(case, language):
        question = slack.say(user, text, under=question) if question else slack.mention(user, text)
        answer = slack.answer_to(question)
    office.settle()

    events = office.runs(question)[-1]
    [stopped] = [event.data for event in events if event.type == "run_stopped"]
    assert stopped["status"] == case.status
    assert tuple(gap["outcome"] for gap in stopped["gaps"]) == case.gaps
    assert [words for words in (*case.says, *(f"{n:,}" for n in case.figures)) if words not in answer.shown] == []
    assert ("顯示步驟" if language == "chinese" else "Show steps") in answer.shown
    needs_tracker = case.name != "difference" and case.asker != GUEST
    assert answer["channel"] == (slack.direct_channel(user) if needs_tracker else slack.general)
    assert events[-1].data == {
        "via": "slack",
        "to": ANALYST if needs_tracker else slack.general,
        "public": not needs_tracker,
        "state": "sent",
    }
    assert len(slack.answers_to(question)) == 1
    assert slack.refusals == []
