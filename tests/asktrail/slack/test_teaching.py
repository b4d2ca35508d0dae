import pytest

from tests.asktrail.slack.harness import CFO

MINE = "How many requests in my market?"


@pytest.fixture
def teacher(slack):
    return slack.add_user(f"teacher{len(slack.users)}@example.com")


def shown_in(slack, channel):
    return " ".join(it.shown for it in slack.posts(channel))


def test_a_personal_memory_shapes_a_direct_answer_and_never_a_channels(office, slack, teacher):
    channel = slack.add_channel("teaching")
    taught = slack.mention(teacher, "Remember that my market is Macau", channel)
    office.settle()
    assert "Macau" not in " ".join(it.shown for it in slack.replies_to(taught))
    assert "From your memory" in office.ask(teacher, MINE).shown
    question = slack.mention(teacher, MINE, channel)
    office.settle()
    assert not any("your memory" in it.shown or "market Macau" in it.shown for it in slack.replies_to(question))
    assert "your memory" not in office.ask(slack.add_user(CFO), MINE).shown


def test_a_lasting_correction_in_a_channel_is_answered_again_in_private(office, slack, teacher):
    question = slack.mention(teacher, "How many requests?", slack.add_channel("correcting"))
    office.settle()
    slack.say(teacher, "That's wrong, always exclude Hong Kong", under=question)
    office.settle()
    assert not any("Kept as memory" in it.shown for it in slack.replies_to(question))
    direct = shown_in(slack, slack.dm(teacher, "What do you remember?")["channel"])
    office.settle()
    assert "Kept as memory" in direct and "1,600" in direct
