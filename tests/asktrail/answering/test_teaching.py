from asktrail.answering.page import new_id
from asktrail.web.ask.replies import reply_to
from config.access import identify
from tests.asktrail.answering.test_page import ask, said


def test_the_page_teaches_and_answers_a_correction_again(answering):
    me = f"{new_id()}@example.com"
    taught = ask(answering, me, "記住，人氣就是借閱量")
    assert taught.handled.kind == "memory" and "已記下" in taught.handled.text
    assert not reply_to(taught, identify(answering.workspace.settings, me), answering.workspace).withheld
    first = ask(answering, me, "人氣是多少？")
    assert "590" in said(answering, first)
    again = said(answering, ask(answering, me, "不對，以後不要算磨坊", first.thread))
    assert "390" in again and "已記下" in again
