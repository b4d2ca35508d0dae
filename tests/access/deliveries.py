"""A workspace that sends schedules and Slack answers, whose worker can be killed between any two steps of a job."""

import contextlib
import json
from concurrent.futures import Future
from dataclasses import asdict
from functools import partial

import yaml

from asktrail.answering import job as answering_job
from asktrail.schedules.firing import Firer
from asktrail.serving.intake import Intake
from asktrail.serving.reloading import Reloader
from asktrail.slack import context
from asktrail.slack.answering import reply_to
from asktrail.slack.incoming.buttons import press
from asktrail.slack.incoming.reception import receive
from asktrail.slack.sending.progress import Progress
from asktrail.workspace import Workspace
from tests.fakes.slack_api import BOT, TEAM
from tests.workspaces import TODAY, write

ANN, BOB, CAT = PEOPLE = "ann@example.com", "bob@example.com", "cat@example.com"
# Each figure stands in one cell, so whoever is sent it was sent that cell.
FIGURES = {
    "notices": ("board", "views", {"north": 611_001, "south": 611_002}),
    "wages": ("payroll", "wage", {"north": 722_001, "south": 722_002}),
}


class Killed(BaseException):
    pass


class Queue:
    """Keeps each job's steps as the real queue does: as JSON, in order, and run once unless they were cut short."""

    def __init__(self):
        self.waiting, self.worker = [], ""
        self.between_steps = lambda name: None
        self._steps, self._kept = {}, None

    def submit(self, name, id, payload, line=None):
        if id not in self._steps:
            self._steps[id] = []
            self.waiting.append((name, id, json.loads(json.dumps(payload))))

    def run(self, job, kinds):
        name, id, payload = job
        self._kept, self._next = self._steps[id], 0
        kinds[name](payload)
        self.waiting.remove(job)

    def step(self, name, work):
        if self._next == len(self._kept):
            self.between_steps(f"before {name}")
            result = json.dumps(work())
            self.between_steps(f"within {name}")
            self._kept.append([name, result])
        kept_name, result = self._kept[self._next]
        assert kept_name == name
        self._next += 1
        return json.loads(result)

    def forget(self, *fields):
        """Leaves the kept results as a release without those fields wrote them."""
        for step in (it for steps in self._steps.values() for it in steps):
            if isinstance(result := json.loads(step[1]), dict):
                step[1] = json.dumps({key: it for key, it in result.items() if key not in fields})

    def cancellable(self, id):
        return contextlib.nullcontext(Future())


class Firm:
    def __init__(self, folder, slack, sandbox, patch):
        self.folder, self.slack, self._sandbox = folder, slack, sandbox
        self.queue, self.workspace, self._count = Queue(), None, 0
        self.users = {email: slack.add_user(email) for email in PEOPLE}
        patch.setattr(answering_job, "step", self.queue.step)
        for table, (source, column, cells) in FIGURES.items():
            lines = "".join(f"{site},{figure}\n" for site, figure in cells.items())
            write(folder, {f"{source}/{table}.csv": f"site,{column}\n{lines}"})
        write(folder, {"spare/wages.csv": "site,wage\nnorth,1\n"})
        self.settings = {
            "groups": {"managers": [ANN, BOB]},
            "sources": {
                "board": {"type": "files", "path": "board", "public": True},
                "payroll": {"type": "files", "path": "payroll", "readers": ["managers"]},
            },
            "tables": {},
            "schedules": {},
            "slack": slack.settings(None, questions_per_minute=1_000),
        }
        self.restart()

    def restart(self):
        self.close()
        self._write_settings()
        self.workspace = Workspace(self.folder)
        self.workspace.sandbox = self._sandbox
        self.queue.intake = Intake(self.workspace.database)
        self._reloader, self.queue.worker = Reloader(self.workspace), self._id("worker")
        slack = self.workspace.settings.slack
        at = context.BotContext(self.workspace, slack, self.queue, {"team_id": TEAM, "user_id": BOT}, TODAY)
        self._kinds = {
            context.RECEIVE: partial(receive, at),
            context.ANSWER: partial(reply_to, at, Progress(slack)),
            context.PRESS: partial(press, at),
            "schedule": lambda it: Firer(self.workspace, it["name"], it["job"], TODAY, self.queue.step).fire(),
        }

    def reload(self):
        self._write_settings()
        self._reloader.reload()
        self._reloader.reload()
        assert not self.workspace.settings_faults

    def close(self):
        if self.workspace:
            self.workspace.database.dispose()

    def schedule(self, name, to, owner=ANN, **asks):
        recipients = [{"file" if it.endswith((".csv", ".md")) else "slack": it} for it in to]
        self.settings["schedules"][name] = {"cron": "0 9 * * *", "as": owner, "to": recipients} | asks

    def due(self, name):
        job = self._id(name)
        self.queue.submit("schedule", job, {"name": name, "job": job})

    def ask(self, email, text, channel=None):
        user = self.users[email]
        said = self.slack.add_message(channel or self.slack.direct_channel(user), user, text=text)
        asked = context.Asked(
            context.job_id(said["channel"], said["ts"]), user, said["channel"], said["ts"], None, text
        )
        self.queue.submit(context.RECEIVE, f"{asked.job}:received", asdict(asked))
        return asked

    def press_steps(self, asked):
        pressed = {"action": "steps", "job": asked.job, "user": asked.user, "channel": asked.channel, "thread_ts": None}
        self.queue.submit(context.PRESS, self._id("press"), pressed)

    def work(self, choose=lambda jobs: jobs[0]):
        while self.queue.waiting:
            self.queue.run(choose(self.queue.waiting), self._kinds)

    def work_until(self, moment):
        def kill(now):
            if now == moment:
                raise Killed

        self.queue.between_steps = kill
        try:
            self.work()
        except Killed:
            self.queue.between_steps = lambda name: None
        else:
            raise AssertionError(f"it never came to {moment}")

    def shown(self, to):
        channel = self.slack.direct_channel(self.users[to]) if "@" in to else self.slack.general
        return "\n".join(it.shown for it in self.slack.posts(channel)).replace(",", "")

    def _write_settings(self):
        (self.folder / "asktrail.yaml").write_text(yaml.safe_dump(self.settings, sort_keys=False))

    def _id(self, what):
        self._count += 1
        return f"{what}/{self._count}"
