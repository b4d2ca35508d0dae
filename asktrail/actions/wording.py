"""What is said of an action, at every front door."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from agent.language.lexicon import Language
from agent.language.wording.voice import Voice, templates
from audit.state.actions import Action, State
from audit.trail.records import ActionChanged
from config.settings import Settings


class Refusal(Exception):
    """Nothing was proposed or decided. `reason` names the sentence that says why."""

    def __init__(self, reason: str, *values: object) -> None:
        super().__init__(reason)
        self.reason, self.values = reason, values

    def said(self, language: Language) -> str:
        return voice(language)(self.reason, *self.values)


def voice(language: Language) -> Voice:
    return Voice(language, "asktrail.actions")


def state_of(action: Action) -> State:
    """A proposal expires on time, whether or not a process is there to record it."""
    return "expired" if action.state == "proposed" and action.expires <= datetime.now(UTC) else action.state


def heading(action: Action, say: Voice) -> str:
    it = action.content
    template = "heading_comment" if it.issue else "heading_issue"
    return say(template, id=action.id, issue=it.issue, project=it.project, source=it.source)


def standing(action: Action, settings: Settings, say: Voice) -> str:
    """Where it stands, in a sentence or two. Only `sent` says that anything was written."""
    state, writes = state_of(action), settings.writes.get(action.content.source)
    name: str = state
    if state == "proposed":
        name = "proposed_off" if not writes else "proposed_second" if writes.second_person else state
    elif state == "approved" and action.outcome:
        name = "postponed"
    elif state == "unknown" and action.needs_person:
        name = "unsettled"
    elif state == "sent" and action.content.issue:
        name = "commented"
    why = say(action.outcome) if state == "denied" else say(f"why_{action.outcome}") if action.outcome else ""
    return say(
        f"state_{name}",
        approvers=say.join(writes.approvers if writes else (), "either"),
        author=action.author.email,
        by=action.decider.email,
        expires=f"{action.expires.astimezone(ZoneInfo(settings.timezone)):%Y-%m-%d %H:%M}",
        key=action.key,
        marker=action.marker,
        new=action.replaced_by,
        source=action.content.source,
        why=why + say.aside(action.detail),
    )


def in_full(action: Action, settings: Settings, say: Voice) -> str:
    it = action.content
    title = say("on_issue" if it.issue else "titled", it.title) if it.title else ""
    return "\n\n".join(filter(None, [heading(action, say), title, it.text, standing(action, settings, say)]))


def change_in_words(it: ActionChanged, say: Voice) -> tuple[str, str]:
    """An event's headline and its particulars. An altered event may hold anything."""
    known = templates(say.language, say.package)
    why = known.get(f"why_{it.outcome}") or ("{" not in known.get(it.outcome, "{") and known[it.outcome]) or it.outcome
    where = " ".join(filter(None, [it.source, it.issue or it.project]))
    particulars = [say("number", it.action) if it.action else "", it.by, it.via, where, why, it.detail]
    return known.get(f"change_{it.change}", it.change), " · ".join(filter(None, particulars))
