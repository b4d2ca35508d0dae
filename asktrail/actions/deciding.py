"""What a person does with a proposal. Each verb gives the action as it then stands, and is safe to repeat."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from asktrail.actions.content import checked_text, checked_title, new_marker
from asktrail.actions.rights import asker_of, is_approver, may_propose, may_see, objection
from asktrail.actions.sending import Sender
from asktrail.actions.wording import Refusal, state_of
from asktrail.workspace import Workspace
from audit.state.actions import Action, ActionStore, Change, Person
from audit.trail.records import ActionChanged
from config.access import Asker

TIME_TO_SEND = timedelta(hours=1)  # at least, however late it was approved
LISTED_CLOSED = 200


class Decider:
    """Only a front door that knows the person makes one. No run does."""

    def __init__(self, workspace: Workspace, person: Person, via: str) -> None:
        self._workspace, self._person, self._via = workspace, person, via
        self._store, self._sender = ActionStore(workspace.database, workspace.trail.key), Sender(workspace)

    def listed(self) -> list[Action]:
        """The open ones, and then the latest others. Each newest first."""
        actions, settings = [*self._store.open(), *self._store.closed(LISTED_CLOSED)], self._workspace.settings
        return [it for it in actions if may_see(self._asker, it, settings)]

    def get(self, id: int) -> Action:
        if not (action := self._store.get(id)):
            raise Refusal("no_action", id)
        if not may_see(self._asker, action, self._workspace.settings):
            raise Refusal("not_yours", id)
        return action

    def latest(self, id: int) -> Action:
        """The proposal, or the edit that has taken its place."""
        while (action := self.get(id)).replaced_by:
            id = action.replaced_by
        return action

    def verbs(self, action: Action) -> list[str]:
        """What this person can do with it now."""
        settings, state, source = self._workspace.settings, state_of(action), action.content.source
        may_approve = not objection(self._asker, action, settings)
        is_theirs = self._person.email in (action.asker, action.author.email)
        may_reject = is_theirs or is_approver(self._asker, source, settings)
        may_edit = is_approver(self._asker, source, settings) or (
            is_theirs and may_propose(self._asker, source, settings)
        )
        if state == "proposed":
            return ["approve"] * may_approve + ["edit"] * may_edit + ["reject"] * may_reject
        if state == "unknown" and action.needs_person:
            return ["resend"] * may_approve + ["reject"] * may_reject
        return []

    def awaiting(self) -> int:
        """How many wait for something that this person can approve."""
        return sum(not {"approve", "resend"}.isdisjoint(self.verbs(it)) for it in self._store.open())

    def approve(self, id: int) -> Action:
        """And sends it. To approve one that is `unknown` sends nothing, since that may be a second click."""
        if state_of(self._vetted(id, "proposed")) == "proposed":
            self._store.change(id, lambda it: self._approved(it, "approved") if state_of(it) == "proposed" else None)
        return self._sender.finish(id)

    def resend(self, id: int) -> Action:
        """For a person who has looked in the tracker and not found it. Asktrail looks once more first."""
        seen = self._vetted(id, "unknown")
        if seen.state != "unknown":
            return seen
        if not seen.needs_person:
            raise Refusal("still_looking")
        if not self._sender.look(seen):
            raise Refusal("cannot_look")
        as_seen = "unknown", seen.attempts
        self._store.change(id, lambda it: self._approved(it, "resend") if (it.state, it.attempts) == as_seen else None)
        return self._sender.finish(id)

    def reject(self, id: int) -> Action:
        self.get(id)

        def rejected(it: Action) -> Change | None:
            is_unsent = it.state == "approved"  # while the tracker is down, it can still be called off
            if not (is_unsent or "reject" in self.verbs(it)):
                return None
            now = replace(it, state="abandoned" if it.state == "unknown" else "rejected", decider=self._person)
            return replace(now, outcome="", detail=""), self._event(now.state)

        self._store.change(id, rejected)
        return self._sender.finish(id)

    def edit(self, id: int, title: str | None, text: str | None) -> Action:
        """Gives a new proposal, which needs an approval of its own. None leaves that part as it is."""
        old, now = self.get(id), datetime.now(UTC)
        if state_of(old) != "proposed":
            return old
        if "edit" not in self.verbs(old):
            raise Refusal("not_editor")
        was = old.content
        content = replace(
            was,
            title=was.title if title is None or was.issue else checked_title(title),
            text=was.text if text is None else checked_text(text, is_comment=bool(was.issue)),
        )
        if content == was:
            return old
        expires = now + timedelta(hours=self._workspace.settings.writes[was.source].expires_hours)
        anew = replace(old, content=content, author=self._person, marker=new_marker(), created=now, expires=expires)
        return self._store.supersede(id, replace(anew, told="", tellings=0, next_telling=None)) or self.get(id)

    @property
    def _asker(self) -> Asker:
        return asker_of(self._person, self._workspace.settings)

    def _vetted(self, id: int, state: str) -> Action:
        """While it is in that state, this person must be one who may have it sent. A refusal goes on the trail."""
        action = self._store.get(id)
        if action and state_of(action) == state and (why := objection(self._asker, action, self._workspace.settings)):
            self._store.change(id, lambda it: (it, replace(self._event("refused"), outcome=why)))
            raise Refusal(why)
        return self.get(id)

    def _approved(self, action: Action, change: str) -> Change:
        now = datetime.now(UTC)
        approved = replace(action, state="approved", decider=self._person, next_try=now, needs_person=False)
        expires = max(action.expires, now + TIME_TO_SEND)
        return replace(approved, expires=expires, outcome="", detail=""), self._event(change)

    def _event(self, change: str) -> ActionChanged:
        return ActionChanged(change=change, by=self._person.email, via=self._via)
