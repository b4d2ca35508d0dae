"""The page over runs that a live service refused."""

import pytest

from tests.asktrail.review.sites import ANN, BY_BRANCH, ask, follow, get, rows, texts
from tests.fakes.atlassian import TOKEN
from tests.fakes.confluence import FakeConfluence, Page
from tests.fakes.google import FakeGoogle, api_error
from tests.fakes.jira import FakeJira, Issue
from tests.fakes.server import retry_after, status
from tests.workspaces import WORDS, library

QUESTIONS = {"plans": f"How is the {WORDS['project']} project going?", "notes": "What is RCS?", "desk": BY_BRANCH}
FORBIDDEN = api_error(403, "PERMISSION_DENIED", "The caller does not have permission")


@pytest.mark.parametrize(
    ("source", "fault", "outcome", "label"),
    [
        *((it, status(401), "auth_failed", "Credentials refused") for it in QUESTIONS),
        *((it, retry_after(600), "rate_limited", "Rate limited") for it in QUESTIONS),
        ("plans", status(403), "permission_denied", "No permission"),
        ("desk", FORBIDDEN, "permission_denied", "No permission"),
    ],
)
def test_a_refusal_reads_the_same_on_every_page_and_nobody_saw_the_source(sites, source, fault, outcome, label):
    fakes = {"plans": FakeJira([Issue("LIB-1", WORDS["project"], "Epic")]), "desk": FakeGoogle()}
    fakes["notes"] = FakeConfluence([Page("1", "Terms", "<p>RCS stands for Reading Club Scheme.</p>")])
    jira, google, confluence = map(sites.enter_context, fakes.values())
    sheet = google.add_csv(library(sites.folder) / "desk/loans.csv")
    desk = google.source("google_sheets", sites.folder, spreadsheets=[sheet])
    workspace = sites.workspace(sources={"plans": jira.settings(), "notes": confluence.settings(), "desk": desk})
    fakes[source].fail(fault, path="/v4/" if source == "desk" else "")
    ask(workspace, QUESTIONS[source])
    url = sites.serve(workspace)

    overview = get(f"{url}/overview")
    listed = follow(overview, f".bar a[href*='source={source}&outcome={outcome}']")
    assert rows(listed) == [("Unanswered", f"{source}: {label.lower()}")]
    assert texts(overview, ".people") == []
    assert texts(overview, ".tag.denied") == [source] * (outcome == "permission_denied")
    page = follow(listed, ".lead a", ANN)
    assert texts(page, ".step .badge")[0] == label
    assert texts(page, ".caveat")[0].startswith(f"Could not check {source}: {label.lower()}")
    assert [it for it in (TOKEN, *google.secrets) if it in page.text] == []
