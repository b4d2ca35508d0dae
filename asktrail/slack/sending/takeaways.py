"""Sends what came of a request: a file, or word of a subscription or a memory."""

from dataclasses import dataclass

from asktrail.answering.requests import Handled
from asktrail.clearance import Withheld, cleared
from asktrail.exports.export import CantExport, export
from asktrail.slack.context import Asked, BotContext
from asktrail.slack.incoming.reception import is_still_welcome
from asktrail.slack.messages.blocks import notice, pack, paragraphs
from asktrail.slack.messages.controls import subscription_buttons
from asktrail.slack.sending.ledger import Place
from asktrail.slack.sending.outbox import Receipt
from config.access import Asker, identify


@dataclass(frozen=True)
class Takeaway:
    context: BotContext
    asked: Asked
    handled: Handled
    place: Place

    def is_allowed(self) -> bool:
        """By the settings of this moment. What is said of someone's subscriptions or memories is for them alone."""
        in_channel = not self.place.is_direct
        if in_channel and self.handled.kind in ("subscription", "memory"):
            return False
        try:
            if self.handled.run_id:
                cleared(self.context.workspace, self.handled.run_id, self._asker, in_channel=in_channel)
        except Withheld:
            return False
        return True

    def send(self, over: str | None) -> str | None:
        """Names the sentence that says why it was not sent."""
        context, asked, handled = self.context, self.asked, self.handled
        if not is_still_welcome(context, asked, self.place):
            return "access_changed"
        if handled.kind == "export":
            message = notice(self._send_file())
        else:
            id, is_paused = handled.detail.get("id"), handled.detail.get("state") == "paused"
            controls = (
                [subscription_buttons(asked.say, id, is_paused=is_paused)]
                if id and handled.kind == "subscription"
                else []
            )
            message = pack([*paragraphs(handled.text), *controls])
        outbox = context.outbox.only_while(self.is_allowed)
        if outbox.send(f"{asked.job}/handled", self.place, message, over=over)[0] == "failed":
            return "not_delivered" if self.is_allowed() else "access_changed"
        return None

    @property
    def _asker(self) -> Asker:
        return identify(self.context.workspace.settings, self.asked.email)

    def _send_file(self) -> str:
        """Gives the words that go with it."""
        context, asked, place, run_id = self.context, self.asked, self.place, self.handled.run_id
        format, in_channel = self.handled.detail["format"], not place.is_direct
        try:
            file = export(context.workspace, run_id, self._asker, format, via="slack", in_channel=in_channel)
        except Withheld:
            return asked.say("access_changed")
        except CantExport as error:
            return str(error)
        if context.outbox.only_while(self.is_allowed).attach(f"{asked.job}/export", place, file.name, file.content):
            return "\n".join([self.handled.text, *file.notes])
        receipt = Receipt(run_id, place.channel if in_channel else asked.email, in_channel)
        context.outbox.record(receipt, "failed", "its export could not be attached")
        return asked.say("export_not_attached")
