"""The Slack bot: Bolt hears events over Socket Mode or signed HTTP, and durable jobs do the work."""

import re
import threading
from datetime import date, datetime
from functools import partial
from typing import Any

import structlog
from fastapi import APIRouter
from slack_bolt import Ack, App
from slack_bolt.adapter.socket_mode.websocket_client import SocketModeHandler
from slack_bolt.authorization import AuthorizeResult

from asktrail.serving.jobs import Jobs
from asktrail.slack.answering import reply_to
from asktrail.slack.api import Api
from asktrail.slack.context import ANSWER, PRESS, RECEIVE, BotContext
from asktrail.slack.incoming.buttons import press
from asktrail.slack.incoming.listening import on_message, on_press
from asktrail.slack.incoming.reception import receive
from asktrail.slack.incoming.signed_route import signed_route
from asktrail.slack.login import socket_address, team_of
from asktrail.slack.sending.progress import Progress
from asktrail.workspace import Workspace
from config.loading import SettingsError

STARTING_PAUSES = (0.5, 2.0)
CONNECT_SECONDS = 10

log = structlog.get_logger()


class Bot:
    def __init__(self, workspace: Workspace, jobs: Jobs, today: date | None = None) -> None:
        settings = workspace.settings.slack
        if not settings or not (settings.app_token or settings.signing_secret):
            raise SettingsError(
                "The Slack bot needs slack.app_token for Socket Mode, or slack.signing_secret for HTTP."
            )
        self._api = Api(settings, STARTING_PAUSES)
        team = team_of(self._api)
        self._context = context = BotContext(workspace, settings, jobs, team, today)
        jobs.define(RECEIVE, partial(receive, context))
        jobs.define(ANSWER, partial(reply_to, context, Progress(settings)))
        jobs.define(PRESS, partial(press, context))
        self._app = _bolt(context)
        self._socket: SocketModeHandler | None = None
        secret = settings.signing_secret
        self.router = signed_route(self._app, secret.get_secret_value()) if secret else APIRouter()

    def connect(self) -> None:
        """Opens Socket Mode, if there is an app token. From then on the library reconnects by itself."""
        if app_token := self._context.connected_with.app_token:
            url = socket_address(self._api, app_token)
            # Not Bolt's own client, which overflows its stack on a backlog and is slow to see a dropped connection.
            self._socket = SocketModeHandler(self._app, app_token.get_secret_value())
            opened = threading.Event()
            self._socket.client.on_open_listeners.append(lambda _: opened.set())
            self._socket.client.on_error_listeners.append(_note_socket_error)
            self._socket.client.wss_uri = url
            self._socket.client.connect()
            opened.wait(CONNECT_SECONDS)

    @property
    def connected(self) -> bool:
        """Whether events can reach the bot. Over HTTP there is no connection to lose."""
        return self._socket.client.is_connected() if self._socket else not self._context.connected_with.app_token

    def close(self) -> None:
        if self._socket:
            self._socket.client.close()

    def forget_before(self, time: datetime) -> None:
        self._context.forget_before(time)


def _bolt(context: BotContext) -> App:
    team, client = context.team, context.api.client
    identity = AuthorizeResult(enterprise_id=None, team_id=team["team_id"], bot_token=client.token)
    app = App(
        name="asktrail",
        client=client,
        logger=client.logger,
        authorize=lambda: identity,
        process_before_response=True,  # an event is acknowledged only once its job is stored
        request_verification_enabled=False,  # the route does it
        ignoring_self_events_enabled=False,
        attaching_conversation_kwargs_enabled=False,
    )

    @app.event(re.compile(".*"))
    def heard(event: dict[str, Any]) -> None:
        if event["type"] in ("app_mention", "message"):
            on_message(context, event)

    @app.action(re.compile(".*"))
    def pressed(ack: Ack, body: dict[str, Any]) -> None:
        on_press(context, body)
        ack()

    @app.error
    def failed(error: Exception) -> None:
        """With no acknowledgement, Slack sends the event again."""
        log.error("slack event not stored", error=type(error).__name__)

    return app


def _note_socket_error(_: object, error: Exception) -> None:
    log.warning("slack connection failed", error=type(error).__name__)
