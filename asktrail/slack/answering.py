"""Slack's side of the answering job: where a question runs, and how its answer is delivered.

A model can repeat anything in its prompt, so what a channel sees comes from a run that had only public sources."""

import contextlib
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from agent.answer.answer import Answer
from agent.run import StopReason
from asktrail.answering.job import NEEDS_MORE, TURN, Reply, answer
from asktrail.answering.requests import Handled, Message
from asktrail.clearance import closed_to, restored, saved
from asktrail.request import Request
from asktrail.serving.jobs import Payload
from asktrail.slack.api import ACCESS_CHANGED, SlackError
from asktrail.slack.context import Asked, BotContext
from asktrail.slack.incoming import topics
from asktrail.slack.incoming.reception import heading, is_still_welcome
from asktrail.slack.messages.blocks import clip, notice, small_print
from asktrail.slack.messages.views import answer_view, working_view
from asktrail.slack.sending.ledger import Place
from asktrail.slack.sending.outbox import Receipt
from asktrail.slack.sending.progress import Progress
from asktrail.slack.sending.takeaways import Takeaway
from audit.state.actions import ActionStore
from audit.state.threads import Turn
from audit.store.database import StoreError
from audit.trail.records import Observed, Started, read
from audit.trail.writer import Event
from config.access import identify, public_sources
from connectors.outcomes import Outcome

T = TypeVar("T")


def reply_to(context: BotContext, progress: Progress, payload: Payload) -> None:
    asked = Asked(**payload)
    answer(context.workspace, _Reply(context, progress, asked, asked.place, asked.placeholder, heading(asked)))


@dataclass(frozen=True)
class _Reply(Reply):
    context: BotContext
    progress: Progress
    asked: Asked
    place: Place
    placeholder: str | None
    heading: str

    def message(self) -> Message:
        asked, thread = self.asked, topics.thread_of(self.context, self.asked)
        message = Message(asked.text, asked.email, thread, asked.language, "slack", self.context.today, asked.about)
        return replace(message, is_private=self.place.is_direct)

    def step(self, name: str, work: Callable[[], T], on_failure: Callable[[str], None]) -> T | None:
        return self.context.step(name, work, on_failure)

    def run(self) -> Payload | None:
        return self._run_privately() if self.place.is_direct else self._run_in_public()

    def moved(self) -> "_Reply | None":
        if not (moved := self.step("move", self._move, self.apologise)):
            return None
        return replace(self, place=Place(moved["channel"]), placeholder=moved["ts"], heading=_origin(self.asked))

    def acknowledge(self, handled: Handled) -> None:
        takeaway, over = Takeaway(self.context, self.asked, handled, self.place), self.placeholder
        if not (self.place.is_direct or takeaway.is_allowed()):
            if not (moved := self._move("replied_privately")):
                return
            takeaway, over = replace(takeaway, place=Place(moved["channel"])), moved["ts"]
        if failure := takeaway.send(over):
            self.context.apologise(self.asked, takeaway.place, over, failure)

    def _run_privately(self) -> Payload:
        assert self.place.is_direct
        thread = topics.thread_of(self.context, self.asked)
        with self.context.jobs.cancellable(self.asked.job) as stop:
            return self._found(*self._run(thread, None, stop), thread)

    def _run_in_public(self) -> Payload | None:
        settings, thread = self.context.workspace.settings, topics.thread_of(self.context, self.asked)
        public, asker = public_sources(settings), identify(settings, self.asked.email)
        more = frozenset(name for name, source in settings.sources.items() if asker.may_read(source)) - public
        if not public or self._replies_to_private_question(thread):
            return NEEDS_MORE
        cancelled: Future[None] = Future()
        with self.context.jobs.cancellable(self.asked.job) as stop:
            stop.add_done_callback(lambda _: _cancel(cancelled))
            found, turn = self._run(thread, public, cancelled, more)
        gaps = [*found.gaps, *(gap for step in found.steps for gap in step.result.gaps)]
        is_denied = any(gap.outcome is Outcome.PERMISSION_DENIED and gap.source in more for gap in gaps)
        if found.stop_reason is StopReason.CANCELLED and stop.done():
            if is_denied:  # its text would tell the asker that they lack access which they have
                self.give_up("stopped")
                return None
        elif is_denied or (more and found.status == "unanswered"):
            return NEEDS_MORE
        return self._found(found, turn, thread, footnote="only_public" if more else "")

    def _move(self, sentence: str = "sent_privately") -> Payload | None:
        """Opens the direct message that the answer will go to, and says so in the thread."""
        asked, outbox = self.asked, self.context.outbox
        try:
            direct = Place(self.context.api.call("conversations_open", users=asked.user)["channel"]["id"])
            state, sent = outbox.send(f"{asked.job}/moved", direct, working_view(asked.say, asked.job, _origin(asked)))
        except SlackError:
            state = "failed"
        if state == "failed":
            self.apologise("no_direct_message")
            return None
        self.context.asked.put(f"{asked.job}/moved", {})
        outbox.send(f"{asked.job}/privately", self.place, notice(asked.say(sentence)), over=self.placeholder)
        return {"channel": direct.channel, "ts": sent[0] if sent else None}

    def deliver(self, found: Payload) -> None:
        context, asked, place, turn = self.context, self.asked, self.place, TURN.validate_python(found["turn"])
        receipt = Receipt(turn.run_id, asked.email if place.is_direct else place.channel, not place.is_direct)
        grounds = restored(found.get("grounds"), turn.run_id, context.workspace)

        def is_allowed() -> bool:
            return not closed_to(asked.email, grounds, context.workspace.settings, in_channel=not place.is_direct)

        if not (is_still_welcome(context, asked, place) and is_allowed()):
            context.outbox.record(receipt, "failed", ACCESS_CHANGED)
            self.apologise("access_changed")
            return
        moved = place != asked.place
        thread = topics.remember(context, asked, found["thread"], turn, moved=moved)
        owner: Payload = {
            "user": asked.user,
            "email": asked.email,
            "language": found["language"],
            "grounds": saved(grounds),
        }
        owner |= {"run_id": turn.run_id, "thread": thread, "thread_ts": place.thread_ts, "options": turn.options}
        context.asked.put(asked.job, owner)
        if id := found.get("proposal"):  # its result is posted here too
            where = place.channel, place.thread_ts
            ActionStore(context.workspace.database).change(id, lambda it: (replace(it, slack_place=where), None))
        mark = partial(topics.mark_direct, context, place.channel, thread=thread, run_id=turn.run_id)
        known = [ts for ts in (None if moved else asked.ts, self.placeholder) if ts]
        if is_top_level := place.is_direct and not place.thread_ts:
            mark(known)
        state, sent = context.outbox.only_while(is_allowed).send(
            f"{asked.job}/answer", place, found["message"], over=self.placeholder, receipt=receipt
        )
        if is_top_level and (others := set(sent) - set(known)):
            mark(others)
        if state == "failed":
            why = "not_delivered" if is_allowed() else "access_changed"
            context.apologise(asked, place, None if sent else self.placeholder, why)

    def apologise(self, sentence: str) -> None:
        self.context.apologise(self.asked, self.place, self.placeholder, sentence)

    def give_up(self, sentence: str) -> None:
        if self._is_awaited():
            self.apologise(sentence)

    def _is_awaited(self) -> bool:
        """A worker that stalled may wake in mid-run after another has answered, and must not write over that."""
        job, known = self.asked.job, self.context.asked
        try:
            has_moved = not self.place.is_direct and known.get(f"{job}/moved") is not None
            return not has_moved and "run_id" not in (known.get(job) or {})
        except StoreError:
            return True

    def _run(
        self, thread: str, only: frozenset[str] | None, cancelled: Future[None], more: frozenset[str] = frozenset()
    ) -> tuple[Answer, Turn]:
        """Gives up as soon as it is denied one of the sources in `more`."""
        asked, view = self.asked, partial(working_view, self.asked.say, self.asked.job, self.heading)
        with self.progress.shown(self.place.channel, self.placeholder, view, self._is_awaited) as show:

            def watch(event: Event) -> None:
                if more and more & _denied_in(event):
                    _cancel(cancelled)
                if not cancelled.done():
                    show(event)

            request = Request(asked.text, "slack", asked.email, thread, self.context.today, watch)
            return self.context.workspace.answer(replace(request, only=only, job=asked.job, cancelled=cancelled))

    def _replies_to_private_question(self, thread: str) -> bool:
        """A public run can't see what was asked, so it would take the reply for a question of its own."""
        last = self.context.workspace.threads.history(self.asked.email, thread, 1)
        if not last or last[0].status != "needs_input":
            return False
        events = self.context.workspace.trail.events(last[0].run_id)
        return not (events and isinstance(started := read(events[0]), Started) and started.only is not None)

    def _found(self, found: Answer, turn: Turn, thread: str, footnote: str = "") -> Payload:
        message = answer_view(
            self.context.workspace, found, heading=small_print(self.heading), job=self.asked.job, footnote=footnote
        )
        kept = {"turn": TURN.dump_python(turn, mode="json"), "grounds": saved(found.grounds)}
        kept |= {"proposal": found.proposal.id} if found.proposal else {}
        return kept | {"message": message, "thread": thread, "language": found.language}


def _denied_in(event: Event) -> set[str]:
    seen = read(event) if event.type == Observed.event else None
    gaps = seen.result.could_not_check if isinstance(seen, Observed) else ()
    return {gap.source for gap in gaps if gap.outcome == Outcome.PERMISSION_DENIED}


def _origin(asked: Asked) -> str:
    return asked.say("asked_in_channel", clip(asked.text, 300))


def _cancel(signal: Future[None]) -> None:
    with contextlib.suppress(InvalidStateError):
        signal.set_result(None)
