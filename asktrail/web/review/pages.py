"""The routes of the review pages."""

from concurrent.futures import wait
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from asktrail.review import words
from asktrail.web.rendering import HEADERS, Renderer
from asktrail.web.review import charts
from asktrail.web.review.access import Visible
from asktrail.web.review.chain import CHEAP_SECONDS, Chain
from asktrail.web.viewer import Anyone, Viewer
from asktrail.workspace import Workspace
from audit.filters import CHOICES
from audit.runs import FilterError, RunFilter, Runs
from audit.stats import stats

PAGE_SIZE = 25
FILTERS = ("text", "asker", "since", "until", "source", *CHOICES)
PERIODS = {"7": "7 days", "30": "30 days", "90": "90 days", "this-month": "This month", "last-month": "Last month"}
NO_ASKER = "nobody"  # in the filter, where an empty box means anyone
CHAIN_WAIT_SECONDS = 3 * CHEAP_SECONDS  # a cheap check, and the rest before it, end within one visit


def _auditor(viewer: Anyone) -> Viewer:
    if not viewer.is_auditor:
        raise HTTPException(403, "The chain covers everyone's runs, so only auditors can check it.")
    return viewer


Auditor = Annotated[Viewer, Depends(_auditor)]


def pages(workspace: Workspace, render: Renderer) -> APIRouter:
    router, chain = APIRouter(), Chain(workspace)

    def pruned_notice(filter: RunFilter) -> str:
        cutoff = Runs(workspace.database).pruned_before(filter)
        return words.pruned(cutoff, workspace.zone) if cutoff else ""

    @router.get("/")
    @router.get("/runs")
    def list_runs(request: Request, viewer: Anyone) -> Response:
        typed = {name: request.query_params.get(name, "").strip() for name in FILTERS}
        typed |= {} if viewer.is_auditor else {"asker": ""}
        given = {name: value for name, value in typed.items() if value}
        given |= {"asker": ""} if typed["asker"].lower() == NO_ASKER else {}
        before, found, problem, pruned = request.query_params.get("before"), [], "", ""
        try:
            filter = RunFilter.parse(workspace.zone, before=before, **given)
            found = list(islice(Visible(workspace, viewer).runs(filter), PAGE_SIZE + 1))
            pruned = pruned_notice(filter)
        except FilterError as error:
            problem = str(error)
        return render.page(
            request, "review/runs", viewer, 400 if problem else 200,
            runs=found[:PAGE_SIZE], has_more=len(found) > PAGE_SIZE, before=before, problem=problem,
            typed=typed, choices=CHOICES, sources=workspace.settings.sources, pruned=pruned,
        )  # fmt: skip

    @router.get("/runs/{run_id}")
    def show_run(request: Request, viewer: Anyone, run_id: str) -> Response:
        visible = Visible(workspace, viewer)
        if not (run := visible.summary(run_id)):
            raise HTTPException(404)
        if reason := visible.why_withheld(run_id):
            return render.page(request, "review/withheld", viewer, run=run, reason=reason)
        story = visible.story(run_id)
        return render.page(
            request, "review/run", viewer,
            run=run, story=story, stated=story.stated, inputs=story.inputs,
            next_attempt=visible.next_attempt(run), prices=workspace.settings.prices,
        )  # fmt: skip

    @router.get("/overview")
    def show_overview(request: Request, viewer: Anyone, period: str = "30") -> Response:
        if period not in PERIODS:
            raise HTTPException(404)
        last = datetime.now(workspace.zone).date()
        last -= timedelta(last.day if period == "last-month" else 0)
        first = last - timedelta(int(period) - 1) if period.isdecimal() else last.replace(day=1)
        dates = {"since": str(first), "until": str(last)}
        filter = Visible(workspace, viewer).narrowed(RunFilter.parse(workspace.zone, **dates))
        totals = stats(workspace.database, filter, workspace.settings.prices, workspace.zone)
        days = charts.days(totals.by_day, first, last)
        return render.page(
            request, "review/overview", viewer,
            stats=totals, days=days, dates=dates, period=period, periods=PERIODS, pruned=pruned_notice(filter),
            prices=workspace.settings.prices,
        )  # fmt: skip

    @router.get("/chain")
    def show_chain(request: Request, viewer: Auditor) -> Response:
        now, check = datetime.now(UTC), chain.check()
        checked = check.result() if wait([check], CHAIN_WAIT_SECONDS).done else None
        return render.page(request, "review/chain", viewer, checked=checked, now=now)

    @router.post("/chain")
    def check_chain(_: Auditor) -> Response:
        chain.check(again=True)
        return RedirectResponse("./chain", 303, HEADERS)

    return router
