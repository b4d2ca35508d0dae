"""A library's workspace under changing settings, with its review page on loopback."""

import threading
import uuid
from contextlib import ExitStack
from functools import cache
from urllib.parse import urljoin

import requests
from selectolax.lexbor import LexborHTMLParser

from asktrail.request import Request
from asktrail.review.story import story_of
from asktrail.serving.http import Listener
from asktrail.web.app import web_app
from asktrail.workspace import Workspace
from connectors.sandbox.runner import Sandbox
from tests.workspaces import TODAY, library

BOSS, ANN, BOB = (f"{name}@example.com" for name in ("boss", "ann", "bob"))
TOKENS = {email: email[:3] * 10 for email in (BOSS, ANN, BOB)}
PEOPLE = {"auditors": ["managers"], "server": {"tokens": TOKENS}}
BY_BRANCH = "borrowing by branch"
CHAINED = "Which branch has the worst borrowing, and is an improvement project under way?"


class Sites(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def workspace(self, **settings):
        """Writes the files afresh."""
        library(self.folder, **PEOPLE | settings)
        workspace = Workspace(self.folder)
        workspace.sandbox = _sandbox()
        self.callback(workspace.database.dispose)
        return workspace

    def serve(self, workspace, app=None):
        listener = Listener("127.0.0.1", 0)
        listener.start(app or web_app(workspace))
        self.callback(threading.Thread(target=listener.stop).start)  # a stop takes a fifth of a second
        return listener.url


def ask(workspace, question, asker=ANN, **options):
    return workspace.ask(Request(question, "cli", asker, today=TODAY, **options)).run_id


def story(workspace, run_id):
    return story_of(workspace.trail.events(run_id))


def record(workspace, asker, question, *events, run_id=None, **more):
    """A run that is written straight to the trail."""
    run_id = run_id or uuid.uuid4().hex[:16]
    start = {"asker": asker, "front_door": "cli", "question": question, "planner": "model", "today": str(TODAY)}
    workspace.trail.record_together(run_id, [("run_started", start | more), *events])
    return run_id


def step(n, tool, result, arguments=None, derived_from=(), reached=("desk",)):
    return [
        ("tool_called", {"step": n, "tool": tool, "arguments": arguments or {}, "derived_from": list(derived_from)}),
        ("tool_observed", {"step": n, "outcome": "ok", "reached": list(reached), "result": result}),
    ]


def stop(text, *facts, **more):
    stated = [{"label": label, "value": value, "step": n} for label, value, n in facts]
    return "run_stopped", {"status": "answered", "stop_reason": "final_answer", "text": text, "facts": stated} | more


def get(url, email=BOSS, language="en", **options):
    headers = {"Authorization": f"Bearer {TOKENS[email]}", "Accept-Language": language}
    return requests.get(url, headers=headers, timeout=20, **options)


def texts(response, selector):
    return [" ".join(node.text().split()) for node in LexborHTMLParser(response.text).css(selector)]


def links(response, selector):
    return [node.attributes["href"] for node in LexborHTMLParser(response.text).css(selector)]


def follow(response, selector, email=BOSS):
    """The first link that matches."""
    return get(urljoin(response.url, links(response, selector)[0]), email)


def rows(response):
    """Of the list of runs: each one's status and sources."""
    return list(zip(texts(response, ".list .badge"), texts(response, ".list .sources"), strict=True))


def pairs(response):
    return dict(zip(texts(response, ".pairs dt"), texts(response, ".pairs dd"), strict=True))


@cache
def _sandbox():
    return Sandbox()
