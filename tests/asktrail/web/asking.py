"""A library's workspace behind the whole web app, with a real queue, and a person who asks there over HTTP."""

import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import requests
from selectolax.lexbor import LexborHTMLParser

from asktrail.answering.page import Answering
from asktrail.schedules.clock import Clock
from asktrail.web.app import web_app
from asktrail.workspace import Workspace
from audit.trail.records import read
from config.loading import load_settings
from tests.asktrail.answering.harness import answering_for, until
from tests.asktrail.review.sites import PEOPLE, TOKENS, Sites, get, links
from tests.workspaces import TODAY, WORDS, library

MARKUP = "<img src=x onerror=alert(1)><b id=planted>{{7*7}}"


@dataclass(frozen=True)
class Site:
    url: str
    workspace: Workspace
    answering: Answering
    clock: Clock | None = None

    def rewrite(self, words=WORDS, **settings):
        """The files and the settings, as a running server takes them up."""
        self.workspace.settings = load_settings(library(self.workspace.folder, words, **PEOPLE | settings))

    def recorded(self, run_id, kind):
        return [it for it in map(read, self.workspace.trail.events(run_id)) if isinstance(it, kind)]

    def get(self, email, page):
        return get(self.url + page, email)

    def post(self, email, page, **fields):
        return requests.post(self.url + page, fields, headers={"Authorization": f"Bearer {TOKENS[email]}"}, timeout=20)

    def ask(self, email, *questions, page="/ask"):
        """The conversation's page, once the last of them is answered."""
        for question in questions:
            sent = self.post(email, page, q=question, nonce=uuid.uuid4().hex)
            assert sent.status_code == 200
            page = path_of(sent)
            shown = until(lambda page=page: "data-pending" not in (it := self.get(email, page)).text and it)
        return shown


@contextmanager
def site_in(folder):
    def keep_time(jobs):
        clocks.append(Clock(workspace, jobs, TODAY, from_settings=False))

    clocks = []
    with Sites(folder) as sites, answering_for(workspace := sites.workspace(), TODAY, keep_time) as answering:
        yield Site(sites.serve(workspace, web_app(workspace, answering)), workspace, answering, *clocks)


def path_of(response):
    return urlsplit(response.url).path


def run_ids(response):
    return [it.rpartition("/")[2] for it in links(response, ".tools a[href*='runs/']")]


def attributes(response, selector, name):
    return [node.attributes[name] for node in LexborHTMLParser(response.text).css(selector)]
