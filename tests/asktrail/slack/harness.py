"""The bot on a real queue, with a copy of the demo, against the fake Slack."""

import contextlib
import json
import os
import shutil
import threading

import pytest
import yaml
from dbos import DBOS
from fastapi import FastAPI
from sqlalchemy import select

from asktrail.cli.options import DEMO, DEMO_TODAY
from asktrail.serving.http import Listener
from asktrail.serving.jobs import Jobs
from asktrail.slack import context
from asktrail.slack.bot import Bot
from asktrail.slack.sending import ledger, progress, reports
from asktrail.workspace import Workspace
from audit.store.schema import events
from tests.fakes.slack import FakeSlack

ANALYST, CFO = "analyst@example.com", "cfo@example.com"


def demo_copy(folder, slack_settings, public=("support", "wiki"), **others):
    shutil.copytree(DEMO, folder, dirs_exist_ok=True)
    settings = yaml.safe_load((folder / "asktrail.yaml").read_text("utf-8"))
    for name, source in settings["sources"].items():
        source["public"] = name in public
    (folder / "asktrail.yaml").write_text(
        yaml.safe_dump(settings | {"slack": slack_settings} | others, sort_keys=False), "utf-8"
    )
    return folder


def hurry(patch):
    patch.setattr(context, "PAUSES", (0.01, 0.01))
    patch.setattr(reports, "PAUSES", (0.01, 0.01))
    patch.setattr(ledger, "SETTLE_SECONDS", 0.1)
    patch.setattr(progress, "EVERY_SECONDS", 0.1)


class Office:
    def __init__(self, slack, workspace):
        self.slack, self.workspace = slack, workspace

    def start(self, stack):
        self.jobs = Jobs(self.workspace, "worker")
        stack.callback(self.jobs.stop, 5)
        self.bot = Bot(self.workspace, self.jobs, DEMO_TODAY)
        self.jobs.start()
        self.bot.connect()
        stack.callback(self.bot.close)
        if self.workspace.settings.slack.signing_secret:
            app, listener = FastAPI(), Listener("127.0.0.1", 0)
            app.include_router(self.bot.router)
            listener.start(app)
            stack.callback(listener.stop)
            self.slack.events.urls = [f"{listener.url}/slack/events"]
        else:
            self.slack.wait(lambda: self.slack.events.connections)
        ended = threading.Event()
        thread = threading.Thread(target=self._pass_on_cancellations, args=(ended,), daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(ended.set)

    def _pass_on_cancellations(self, ended):
        while not ended.wait(0.05):
            self.jobs.pass_on_cancellations()

    def settle(self):
        """Until every event is acknowledged and every job has ended."""
        assert all(delivery.wait().ack_seconds is not None for delivery in self.slack.events.deliveries)
        self.slack.wait(lambda: not DBOS.list_workflows(status=["ENQUEUED", "PENDING"], load_input=False))

    def reply(self, question):
        """The one message that the bot left where it was asked."""
        self.settle()
        [reply] = self.slack.replies_to(question)
        return reply

    def ask(self, user, text):
        return self.reply(self.slack.dm(user, text))

    def runs(self, question):
        """The events of each run for the question, oldest run first."""
        trail, job = self.workspace.trail, f"slack:{question['channel']}:{question['ts']}"
        with self.workspace.database.connect() as connection:
            starts = connection.execute(select(events).where(events.c.type == "run_started").order_by(events.c.seq))
            return [trail.events(it.run_id) for it in starts if json.loads(it.data).get("job") == job]

    def recorded(self, question, type):
        return [event.data for run in self.runs(question) for event in run if event.type == type]

    def reset(self):
        self.slack.mend()
        self.settle()
        self.slack.refused_blocks.clear()
        self.slack.refusals.clear()
        self.slack.requests.clear()

    def change_settings(self, patch, **changes):
        patch.setattr(self.workspace, "settings", self.workspace.settings.model_copy(update=changes))


@contextlib.contextmanager
def open_office(folder, mode, slack_settings=None, **settings):
    with pytest.MonkeyPatch.context() as patch, FakeSlack() as slack, contextlib.ExitStack() as stack:
        isolate(patch)
        hurry(patch)
        workspace = Workspace(demo_copy(folder, slack.settings(mode, **(slack_settings or {})), **settings))
        stack.callback(workspace.close)
        office = Office(slack, workspace)
        office.start(stack)
        yield office


def isolate(patch):
    """A module's fixture is made before the `isolated` fixture of its first test."""
    for name in list(os.environ):
        if name.startswith(("ASKTRAIL_", "OPENAI_", "AZURE_")) or name.lower().endswith("_proxy"):
            patch.delenv(name)
