"""The errand for a pressed button. A press carries only a job's id; what it means is looked up here."""

from dataclasses import asdict
from functools import partial

from asktrail.clearance import closed_to, restored
from asktrail.serving.jobs import Payload
from asktrail.slack.blocks import notice
from asktrail.slack.desk import RECEIVE, Asked, Desk, job_id
from asktrail.slack.ledger import Place
from asktrail.slack.views import steps_view, voice
from audit.records import Feedback, read


def press(desk: Desk, pressed: Payload) -> None:
    if chosen := desk.step("press", partial(_act, desk, pressed), partial(_tell, desk, pressed, {})):
        desk.jobs.submit(RECEIVE, f"{chosen['job']}:received", chosen)


def _act(desk: Desk, pressed: Payload) -> Payload | None:
    """Gives the question that a chosen option stands for."""
    action, owner = pressed["action"], desk.asked.get(pressed["job"]) or {}
    tell, trail = partial(_tell, desk, pressed, owner), desk.workspace.trail
    if owner and owner["user"] != pressed["user"]:
        tell("not_yours")
    elif owner and action == "stop":
        desk.jobs.cancel(pressed["job"])
    elif "run_id" not in owner or not (events := trail.events(owner["run_id"])):
        tell("expired")
    elif action == "steps" and not _may_still_read(desk, owner):
        tell("steps_closed")
    elif action == "steps":
        steps = steps_view(voice(owner["language"]), owner["run_id"], events)
        desk.outbox.only_while(partial(_may_still_read, desk, owner)).tell(_place(pressed), pressed["user"], steps)
    elif action in ("up", "down"):
        feedback = Feedback(owner["email"], action)
        if [read(it) for it in events if it.type == Feedback.event][-1:] != [feedback]:
            trail.record(owner["run_id"], feedback.event, feedback.as_json())
        tell("noted")
    elif chosen := _choose(desk, pressed, owner):
        return asdict(chosen)
    else:
        tell("moved_on")
    return None


def _may_still_read(desk: Desk, owner: Payload) -> bool:
    """A step's arguments can hold what an earlier step read."""
    grounds = restored(owner.get("grounds"), owner["run_id"], desk.workspace)
    return not closed_to(owner["email"], grounds, desk.workspace.settings)


def _choose(desk: Desk, pressed: Payload, owner: Payload) -> Asked | None:
    """One choice for each question, and only while it is the last thing said: later, it would mean something else."""
    option = {f"option_{n}": option for n, option in enumerate(owner["options"], 1)}.get(pressed["action"])
    last = desk.workspace.threads.history(owner["email"], owner["thread"], 1)
    if option is None or [turn.run_id for turn in last] != [owner["run_id"]]:
        return None
    key, job = f"{pressed['job']}/choice", job_id(pressed["channel"], pressed["ts"])
    if not desk.asked.claim(key, {"job": job}) and desk.asked.get(key) != {"job": job}:
        return None
    where = pressed["channel"], pressed["ts"], pressed["thread_ts"]
    return Asked(job, pressed["user"], *where, option, owner["language"], owner["thread"])


def _tell(desk: Desk, pressed: Payload, owner: Payload, sentence: str) -> None:
    desk.outbox.tell(_place(pressed), pressed["user"], notice(voice(owner.get("language", "en"))(sentence)))


def _place(pressed: Payload) -> Place:
    return Place(pressed["channel"], pressed["thread_ts"])
