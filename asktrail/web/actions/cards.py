"""What the macro in actions/card.html draws. Access is decided here, each time."""

from dataclasses import dataclass

from agent.language.lexicon import Language
from agent.language.wording.voice import Voice
from asktrail.actions.deciding import Decider
from asktrail.actions.wording import Refusal, heading, standing, state_of, voice
from asktrail.web.viewer import Viewer
from asktrail.workspace import Workspace
from audit.state.actions import Action, Person
from audit.store.database import StoreError

_TONES = {"proposed": "info", "sent": "good", "failed": "bad", "denied": "denied"}
_TONES |= dict.fromkeys(("approved", "sending", "unknown"), "warn")


@dataclass(frozen=True)
class Card:
    action: Action
    say: Voice
    state: str
    heading: str
    standing: str
    verbs: list[str]

    @property
    def awaits_viewer(self) -> bool:
        return "approve" in self.verbs or "resend" in self.verbs

    @property
    def tone(self) -> str:
        return _TONES.get(self.state, "plain")


@dataclass(frozen=True)
class Cards:
    workspace: Workspace
    viewer: Viewer
    language: Language

    @property
    def decider(self) -> Decider:
        return Decider(self.workspace, Person(self.viewer.asker.email, self.viewer.proxy_groups), "web")

    def of(self, action: Action) -> Card:
        say, verbs = voice(self.language), self.decider.verbs(action)
        return Card(
            action, say, state_of(action), heading(action, say), standing(action, self.workspace.settings, say), verbs
        )

    def latest(self, id: int) -> Card | None:
        """The proposal, or the edit that has taken its place. None if the viewer may not see it."""
        try:
            return self.of(self.decider.latest(id))
        except Refusal:
            return None

    def awaiting(self) -> int | None:
        """None unless the navigation has a place for them."""
        try:
            return self.decider.awaiting() if self.workspace.settings.writes else None
        except StoreError:  # the page that says so must still be drawn
            return 0
