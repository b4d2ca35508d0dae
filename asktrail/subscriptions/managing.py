"""Does what one person asks about their own subscriptions, and says exactly what was done."""

from datetime import UTC, date, datetime

from agent.language.figures import written
from agent.language.lexicon import Language
from agent.language.wording.voice import Voice
from asktrail.clearance import Withheld, cleared
from asktrail.review.story import Story
from asktrail.schedules import wording
from asktrail.schedules.checks.checking import baseline, objection
from asktrail.schedules.checks.last_run import forget_all, last_sent, remember
from asktrail.schedules.checks.thresholds import read
from asktrail.schedules.roster import store_of, subscriptions
from asktrail.schedules.slots import SlotMarks, slots_after
from asktrail.schedules.status import workers
from asktrail.schedules.subscription import Subscription
from asktrail.schedules.timing import Timing
from asktrail.subscriptions.figures import Figures
from asktrail.subscriptions.replies import Refusal, Reply
from asktrail.subscriptions.requests import Change, Limit, Request, Show, Subscribe, Via
from asktrail.subscriptions.trial import Trial, try_out
from asktrail.workspace import Workspace
from audit.state.subscriptions import State
from config.access import identify
from config.email import is_address

MOST_EACH = 20
HOURLY, DAILY = Timing(every="hour"), Timing(every="day")


class Manager:
    def __init__(self, workspace: Workspace, owner: str, language: Language, today: date | None = None) -> None:
        self._workspace, self._language, self._today = workspace, language, today
        self._owner = identify(workspace.settings, owner).email
        self._say = Voice(language, "asktrail.subscriptions")

    def respond(self, request: Request, run_id: str | None = None, via: Via = "inbox") -> Reply:
        """`run_id` is the answer that "this" means, and `via` is where it goes unless the request names a place."""
        try:
            match request:
                case Subscribe():
                    return self._subscribe(request, self.answer(run_id), request.via or via)
                case Show():
                    return Reply(self._listed())
                case Change():
                    return self._change(self._meant(request.id, run_id), request.state)
            raise Refusal("unclear_words" if request.words else "unclear", request.words)
        except Refusal as refusal:
            return self.refused(refusal)

    def refused(self, refusal: Refusal) -> Reply:
        return Reply(self._say(refusal.template, *refusal.values), figures=refusal.figures)

    def places(self) -> list[Via]:
        settings, has_address = self._workspace.settings, is_address(self._owner)
        ways: dict[Via, object] = {
            "inbox": True,
            "email": settings.email and has_address,
            "slack": settings.slack and has_address,
        }
        return [via for via, is_open in ways.items() if is_open]

    def answer(self, run_id: str | None) -> Story:
        """Raises `Refusal` unless it is this person's own, and can be subscribed to."""
        try:
            story = cleared(self._workspace, run_id or "", identify(self._workspace.settings, self._owner))
        except Withheld as why:
            raise Refusal("answer_closed" if why.reason == "closed" else "no_answer") from None
        if story.asked.asker != self._owner:  # its conversation is not this person's to read
            raise Refusal("not_yours")
        if story.asked.front_door == "schedule":
            raise Refusal("from_a_schedule")
        if not (story.stop and story.stop.parts and story.stop.status in ("answered", "partial")):
            raise Refusal("not_answered")
        return story

    def _in_words(self, it: Subscription) -> list[str]:
        """What was set up, and when it is next due."""
        say, zone = wording.voice(self._language), self._workspace.zone
        due = next(slots_after(it.cron, zone, datetime.now(UTC))).astimezone(zone)
        next_time = self._say("next", day=say(f"weekday_{due.isoweekday()}"), time=f"{due:%Y-%m-%d %H:%M}", zone=zone)
        return [it.in_words(say), next_time if it.state == "active" else self._say("is_paused")]

    def _told(self, template: str, it: Subscription) -> str:
        return self._say(template, id=it.id, title=it.title, how=self._say.join(self._in_words(it), "space"))

    def _subscribe(self, request: Subscribe, story: Story, via: Via) -> Reply:
        trial = try_out(self._workspace, story, self._draft(request, story, via), self._today)
        wanted = self._settled(request, trial)
        same = {"id", "state", "run_id"}
        twin = next((it for it in self._own() if it.model_dump(exclude=same) == wanted.model_dump(exclude=same)), None)
        it = twin or self._add(wanted)
        # A twin with no memory was left by a worker that died just here.
        if not twin or not last_sent(self._workspace).get(it.name):
            SlotMarks(self._workspace, it.name, it).restart(datetime.now(UTC))
            remember(self._workspace, it.name, trial.ran.memory)
            last_sent(self._workspace).put(it.name, baseline(it, trial.ran.answer))
        said = [self._told("already" if twin else "subscribed", it), *self._in_words(it)]
        return Reply(
            "\n".join(filter(None, [*said, *self._remarks(it, trial), self._say("how_to_stop", it.id)])), it.id
        )

    def _draft(self, request: Subscribe, story: Story, via: Via) -> Subscription:
        if via not in self.places():
            raise Refusal(f"no_{via}")
        timing = request.timing or HOURLY
        return Subscription.model_validate(
            {
                "as": self._owner,
                "question": story.asked.question,
                "title": story.asked.question,
                "run_id": story.run_id,
                "only": story.asked.only if story.stop and story.stop.status == "answered" else None,
                "planner": "model" if story.stop and story.stop.planner == "model" else "builtin",
                "timing": timing,
                "cron": timing.cron,
                "when": "changed" if request.condition else "always",
                "to": [{"inbox": True} if via == "inbox" else {via: self._owner}],
            }
        )

    def _settled(self, request: Subscribe, trial: Trial) -> Subscription:
        """The draft, with what only its trial could tell."""
        it, answer = trial.subscription, trial.ran.answer
        figures = Figures(answer, it.title, self._workspace.settings, wording.voice(self._language))
        if isinstance(request.condition, Limit) and answer.status in ("answered", "partial"):
            if not trial.is_steady:
                raise Refusal("not_steady")
            it = it.model_copy(update={"threshold": figures.threshold(request, request.condition)})
        elif not figures.is_whole_answer(request.subject):
            raise Refusal("only_whole_answers", request.subject)
        if reason := objection(trial.ran, it, {}):
            raise Refusal("trial_failed", reason)
        if not trial.is_steady and it.timing.every == "hour":  # each run would be paid for
            if request.timing:
                raise Refusal("too_often")
            it = it.model_copy(update={"timing": DAILY, "cron": DAILY.cron})
        return it

    def _add(self, it: Subscription) -> Subscription:
        outline = {"run_id": it.run_id, "cron": it.cron, "when": it.sends, "via": it.to[0].via}
        outline |= {"threshold": f"{on.column} {on.comparison} {on.value:.13g}"} if (on := it.threshold) else {}
        data = it.model_dump(mode="json", by_alias=True, exclude_none=True, exclude={"id", "state"})
        if (id := store_of(self._workspace).add(self._owner, data, outline, MOST_EACH)) is None:
            raise Refusal("too_many", MOST_EACH)
        return it.model_copy(update={"id": id})

    def _remarks(self, it: Subscription, trial: Trial) -> list[str]:
        say, remarks = self._say, []
        if threshold := it.threshold:
            gauge, readings = read(threshold, trial.ran.answer)
            past = sum(threshold.is_past(value) for _, value in readings)
            if len(readings) == 1:
                remarks.append(say("now_past" if past else "now", written(readings[0][1], gauge.style)))
            else:
                remarks.append(say("rows_past" if past else "no_row_past", past=past, total=len(readings)))
        remarks += [say("periods_move" if trial.moves else "period_fixed")] if trial.has_period else []
        remarks += [] if trial.is_steady else [say("model_each_time")]
        return remarks + ([] if workers(self._workspace, datetime.now(UTC)) else [say("no_worker")])

    def _own(self) -> list[Subscription]:
        return subscriptions(self._workspace, self._owner)

    def _listed(self) -> str:
        lines = [self._told("entry", it) for it in self._own()]
        return "\n".join(lines) or self._say("none")

    def _meant(self, id: int | None, run_id: str | None) -> Subscription:
        own = self._own()
        found = (
            [it for it in own if it.id == id] if id is not None else [it for it in own if it.run_id == run_id] or own
        )
        if len(found) == 1:
            return found[0]
        raise (
            Refusal("not_found", id)
            if id is not None
            else Refusal("which_one", self._listed())
            if own
            else Refusal("none")
        )

    def _change(self, it: Subscription, state: State) -> Reply:
        here = self._workspace
        if (it.state, state) == ("paused", "active"):  # first, or a worker would take the pause for downtime
            SlotMarks(here, it.name, it).restart(datetime.now(UTC))
        if not store_of(here).change(self._owner, it.id, state):
            raise Refusal("not_found", it.id)
        if state == "ended":
            forget_all(here, it.name)
        return Reply(self._told(f"now_{state}", it.model_copy(update={"state": state})), it.id)
