"""Gets a message to Slack: once, in a plainer form if need be, and on the trail."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath
from typing import Any, Literal, TypeVar, cast

import structlog

from agent.language.lexicon import Language
from asktrail.slack.api import Api, Faulted, Lost, Refused, SlackError
from asktrail.slack.messages.blocks import Message, Page, notice
from asktrail.slack.messages.views import voice
from asktrail.slack.sending.ledger import Ledger, Place, mark_of
from asktrail.workspace import Workspace
from audit.state.job_state import JobState
from audit.store.database import StoreError
from audit.trail.records import Delivery, read

T = TypeVar("T")
State = Literal["sent", "unknown", "failed"]

POSTS = "slack post"
AS_WRITTEN = {"parse": "none", "link_names": False, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}

log = structlog.get_logger()


@dataclass(frozen=True)
class Receipt:
    """Whose answer a message holds, and who gets it."""

    run_id: str
    to: str
    public: bool


class Outbox:
    def __init__(self, workspace: Workspace, api: Api, may: Callable[[], bool] = lambda: True) -> None:
        self._workspace, self._api = workspace, api.only_while(may)
        self._ledger = Ledger(api, JobState(workspace.database, POSTS))

    def only_while(self, may: Callable[[], bool]) -> "Outbox":
        """Nothing more goes out once `may` is false. What has gone out can still be found."""
        return Outbox(self._workspace, self._api, may)

    def send(
        self, key: str, place: Place, message: Message, *, over: str | None = None, receipt: Receipt | None = None
    ) -> tuple[State, list[str]]:
        """Also gives the ts of each page that was sent. The first page replaces the message `over`."""
        sent: list[str] = []
        on_lost = partial(self.record, receipt, "unknown", "Slack's reply was lost")
        try:
            for n, page in enumerate(message["pages"]):
                if over and not n and self._replace(place, over, page):
                    sent.append(over)
                else:
                    post = partial(self._post, place, page, mark_of(f"{key}/{n}"))
                    sent.append(self._ledger.once(f"{key}/{n}", place, post, on_lost))
        except SlackError as error:
            state: State = "unknown" if isinstance(error, Lost) else "failed"
            log.warning("slack message not delivered", state=state, reason=str(error))
            self.record(receipt, state, f"{error}, after {len(sent)} of its parts" if sent else str(error))
            return state, sent
        detail, files = "", [message["file"]] if "file" in message else message.get("files", [])
        attached = [
            self.attach(f"{key}/file{n or ''}", place, file["name"], file["content"].encode(errors="replace"))
            for n, file in enumerate(files)
        ]
        if not all(attached):
            detail = "its file could not be attached"
            self.send(f"{key}/no file", place, notice(voice(cast(Language, message["language"]))("not_attached")))
        self.record(receipt, "sent", detail)
        return "sent", sent

    def attach(self, key: str, place: Place, name: str, content: bytes) -> bool:
        def upload() -> str:
            file = {"filename": f"{PurePath(name).stem}-{mark_of(key)}{PurePath(name).suffix}", "title": name}
            where: dict[str, Any] = {"channel": place.channel, "thread_ts": place.thread_ts}
            return str(self._api.once("files_upload_v2", content=content, **file, **where)["file"]["id"])

        with contextlib.suppress(SlackError):
            return bool(self._ledger.once(key, place, upload, lambda: None, calls=3))
        return False

    def tell(self, place: Place, user: str, message: Message) -> None:
        """For that person's eyes only. It needs no store, so it works when nothing else does."""
        where = {"channel": place.channel, "thread_ts": place.thread_ts, "user": user}
        try:
            for page in message["pages"]:
                _plainly(page, partial(self._api.call, "chat_postEphemeral", **where, **AS_WRITTEN))
        except SlackError as error:
            log.warning("slack notice not delivered", reason=str(error))

    def record(self, receipt: Receipt | None, state: State, detail: str = "") -> None:
        if not receipt:
            return
        delivery, trail = Delivery("slack", receipt.to, receipt.public, state, detail), self._workspace.trail
        try:
            earlier = (read(it) for it in trail.events(receipt.run_id) if it.type == Delivery.event)
            if not any(isinstance(it, Delivery) and replace(it, detail=detail) == delivery for it in earlier):
                trail.record(receipt.run_id, delivery.event, delivery.as_json())
        except StoreError as error:  # the message is out, and can't be taken back
            log.error("delivery not recorded", run_id=receipt.run_id, reason=str(error))

    def _replace(self, place: Place, ts: str, page: Page) -> bool:
        try:
            _plainly(page, partial(self._api.call, "chat_update", channel=place.channel, ts=ts, **AS_WRITTEN))
        except (Refused, Faulted):  # a new message may still get through
            return False
        return True

    def _post(self, place: Place, page: Page, mark: str) -> str:
        # The mark goes in twice: Slack may drop metadata, and the plainest form has no block.
        metadata = {"event_type": "asktrail_post", "event_payload": {"mark": mark}}
        forms = [[{**blocks[0], "block_id": mark}, *blocks[1:]] for blocks in page["forms"]]
        where = {"channel": place.channel, "thread_ts": place.thread_ts, "metadata": metadata}
        post = partial(self._api.once, "chat_postMessage", **where, **AS_WRITTEN)
        return str(_plainly({"text": page["text"], "forms": forms}, post)["ts"])


def _plainly(page: Page, send: Callable[..., T]) -> T:
    for blocks in page["forms"]:
        try:
            return send(text=page["text"], blocks=blocks)
        except Refused as refusal:
            if not any(word in str(refusal) for word in ("block", "too_long", "table", "attachment", "argument")):
                raise
            log.warning("slack refused the blocks", reason=str(refusal))
    return send(text=page["text"], blocks=[])
