import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from asktrail.answering import job, news
from asktrail.answering.feedback import record_feedback
from asktrail.answering.limits import Refused
from asktrail.answering.page import new_id
from asktrail.schedules.roster import subscriptions
from asktrail.workspace import Workspace
from audit.integrity.upkeep import prune
from audit.state.threads import Turn
from audit.store.database import StoreError
from tests.asktrail.answering.harness import ended, until
from tests.asktrail.serving.servers import QUESTION
from tests.workspaces import TODAY

WAGES = "What is the wage bill?"


@pytest.fixture
def me():
    """New each time, so that no test uses up another's questions."""
    return f"{new_id()}@example.com"


def ask(answering, email, text, thread=None, **more):
    return ended(answering, answering.submit(email, text, new_id(), thread, **more))


def recorded(answering, exchange, type):
    return [it.data for it in answering.workspace.trail.events(exchange.run_id) if it.type == type]


def said(answering, exchange):
    return recorded(answering, exchange, "run_stopped")[0]["text"]


def test_a_follow_up_sent_at_once_waits_for_the_question_that_it_follows(answering, me):
    first = answering.submit(me, QUESTION, new_id())
    second = ask(answering, me, "by branch", first.thread)
    assert [(it.text, it.state) for it in answering.exchanges(me, first.thread)] == [
        (QUESTION, "done"),
        ("by branch", "done"),
    ]
    assert "borrowing by branch" in said(answering, second).lower()
    (started,) = recorded(answering, second, "run_started")
    assert (started["asker"], started["front_door"], started["thread"]) == (me, "web", first.thread)


def test_an_id_that_is_sent_many_times_at_once_is_one_question(answering, me):
    with ThreadPoolExecutor(12) as pool:
        sent = list(pool.map(lambda _: answering.submit(me, QUESTION, "once"), range(12)))
    done = ended(answering, sent[0])
    assert answering.submit(me, QUESTION, "once") == done
    assert answering.exchanges(me, "once") == [done]
    assert len(answering.workspace.threads.history(me, "once")) == 1


def test_the_same_ids_under_another_person_are_another_conversation(answering, me):
    mine = ended(answering, answering.submit("Boss@Example.com", WAGES, "same"))
    assert answering.exchanges(me, "same") == answering.conversations(me) == []
    theirs = ended(answering, answering.submit(me, WAGES, "same"))
    assert ["73,519" in said(answering, it) for it in (mine, theirs)] == [True, False]


def test_a_proxys_groups_apply_to_the_question_that_came_with_them(answering, me):
    vouched, plain = ask(answering, me, WAGES, proxy_groups=["leads"]), ask(answering, me, WAGES)
    assert ["73,519" in said(answering, it) for it in (vouched, plain)] == [True, False]


def test_the_operator_asks_as_the_default_asker(answering):
    asked = ask(answering, "", QUESTION)
    assert asked.asker == "d@example.com" and answering.exchanges("", asked.thread) == [asked]


@pytest.mark.parametrize(
    ("text", "id", "thread", "reason"),
    [
        (" \r\n", "a", None, "empty"),
        ("x" * 2_001, "a", None, "too_long"),
        (QUESTION, "a/b", "a", "bad_id"),
        (QUESTION, "a", "a\n", "bad_id"),
        (QUESTION, "", None, "bad_id"),
    ],
)
def test_what_is_refused_leaves_nothing(answering, me, text, id, thread, reason):
    with pytest.raises(Refused, match=reason):
        answering.submit(me, text, id, thread)
    assert answering.conversations(me) == []


def test_the_eleventh_question_in_a_minute_is_refused(answering, me):
    asked = [answering.submit(me, QUESTION, f"q{n}") for n in range(10)]
    with pytest.raises(Refused) as refused:
        answering.submit(me, QUESTION, "more")
    assert (refused.value.reason, refused.value.limit) == ("too_fast", 10)
    assert {ended(answering, it).state for it in asked} == {"done"}


def test_a_running_question_shows_its_run_and_only_its_asker_can_stop_it(answering, held_model, me):
    first = answering.submit(me, QUESTION, "first")
    second = answering.submit(me, QUESTION, "second", "first")
    until(lambda: held_model.held)
    answering.stop("boss@example.com", "first", "first")
    running, waiting = answering.exchanges(me, "first")
    assert (running.state, waiting.state, waiting.run_id) == ("running", "waiting", None)
    assert [it["tool"] for it in recorded(answering, running, "tool_called")] == ["query_metric"]
    assert [it.is_pending for it in answering.conversations(me)] == [True]
    for id in ("second", "first"):
        answering.stop(me, "first", id)
    first, second = ended(answering, first), ended(answering, second)
    assert (first.state, second.state) == ("stopped", "stopped")
    assert "590" in said(answering, first) and recorded(answering, second, "tool_called") == []


def test_a_page_that_waits_for_news_is_woken_by_the_end(answering, held_model, me, monkeypatch):
    monkeypatch.setattr(news, "WAIT_SECONDS", 600)
    answering.submit(me, QUESTION, "q")
    until(lambda: held_model.held)

    async def follow():
        await answering.await_news(me, "q", "q")  # of the first step
        waiting = asyncio.ensure_future(answering.await_news(me, "q", "q"))
        assert not (await asyncio.wait([waiting], timeout=0.1))[0]
        held_model.released.set()
        await asyncio.wait_for(waiting, 60)
        while answering.exchange(me, "q", "q").is_pending:
            await asyncio.wait_for(answering.await_news(me, "q", "q"), 60)

    asyncio.run(follow())
    assert answering.exchange(me, "q", "q").state == "done"


@pytest.mark.parametrize(("error", "fault"), [(ValueError("secret"), "fault"), (StoreError("down"), "no_trail")])
def test_a_fault_ends_the_question_and_the_conversation_goes_on(answering, me, monkeypatch, error, fault):
    def fail(*_):
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(Workspace, "answer", fail)
        failed = ask(answering, me, QUESTION)
    assert (failed.state, failed.fault) == ("failed", fault)
    assert "590" in said(answering, ask(answering, me, QUESTION, failed.thread))


def test_every_step_is_safe_to_repeat_as_after_a_kill(answering, me, monkeypatch):
    step, repeated = job.step, []
    monkeypatch.setattr(
        job, "step", lambda name, work: repeated.append(name) or step(name, lambda: [work(), work()][1])
    )
    asked = ask(answering, me, QUESTION)
    ask(answering, me, "by branch", asked.thread)
    assert repeated == ["run", "deliver"] * 2
    assert [it.run_id for it in answering.workspace.threads.history(me, asked.thread)] == [
        it.run_id for it in answering.exchanges(me, asked.thread)
    ]


def test_conversations_are_listed_by_their_last_message_and_a_hidden_one_returns_with_the_next(answering, me):
    older, newer = ask(answering, me, QUESTION), ask(answering, me, WAGES)
    answering.hide(me, older.thread)
    assert [it.thread for it in answering.conversations(me)] == [newer.thread]
    ask(answering, me, "by branch", older.thread)
    assert [it.title for it in answering.conversations(me)] == [QUESTION, WAGES]


def test_feedback_is_recorded_when_it_says_something_new(answering, me):
    asked = ask(answering, me, QUESTION)
    for given in (["up"], ["up"], ["down", "Too\0low"], ["down"], ["down", "Too low"], ["up"]):
        record_feedback(answering.workspace, asked.run_id, me, *given)
    with pytest.raises(Refused):
        record_feedback(answering.workspace, asked.run_id, me, "up", "x" * 2_001)
    kept = [(it["verdict"], it.get("comment")) for it in recorded(answering, asked, "feedback")]
    assert kept == [("up", None), ("down", "Too low"), ("up", None)]


def test_pruning_the_trail_removes_old_conversations(answering, me):
    ask(answering, me, WAGES)
    between = datetime.now(UTC)
    ask(answering, me, QUESTION)
    prune(answering.workspace.database, None, between)
    assert [it.title for it in answering.conversations(me)] == [QUESTION]


def test_requests_about_the_last_answer_are_handled_and_start_no_run(answering, me):
    asked = ask(answering, me, QUESTION)
    exported, subscribed = (ask(answering, me, it, asked.thread) for it in ("匯出成 CSV", "send me this every Monday"))
    assert (exported.state, exported.run_id, subscribed.run_id) == ("done", None, None)
    assert (exported.handled.kind, exported.handled.run_id) == ("export", asked.run_id)
    assert exported.handled.detail == {"format": "csv"} and f"「{QUESTION}」" in exported.handled.text
    [made] = subscriptions(answering.workspace, me)
    assert subscribed.handled.detail == {"id": made.id, "state": "active"} and made.to[0].via == "inbox"
    assert len(answering.workspace.threads.history(me, asked.thread)) == 1


def test_a_choice_that_was_just_offered_is_no_request(answering, me):
    asking = Turn("run", "Sales?", TODAY, "Which kind?", "needs_input", ("Domestic", "Export"), ())
    answering.workspace.threads.append(me, "choosing", asking)
    assert ask(answering, me, "export", "choosing").handled is None
    assert ask(answering, me, "export").handled.kind == "notice"
