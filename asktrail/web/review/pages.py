"""The routes of the review pages."""

import shlex
from concurrent.futures import wait
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from asktrail.charts import drawing
from asktrail.charts.choice import chart_for
from asktrail.exports.export import language_of_answer
from asktrail.review.story import story_of
from asktrail.review.taught import without_taught
from asktrail.review.words import Words
from asktrail.web.addresses import query, root
from asktrail.web.exports.pages import SVG, SVG_HEADERS
from asktrail.web.preferences import language_of
from asktrail.web.rendering import HEADERS, Renderer
from asktrail.web.review import charts, markdown
from asktrail.web.review.access import Visible
from asktrail.web.review.chain import CHEAP_SECONDS, Chain
from asktrail.web.review.listing import FROM_LINKS, IN_FORM, ended, filter_of, listing, notable, typed_in
from asktrail.web.viewer import Anyone, Viewer
from asktrail.workspace import Workspace
from audit.integrity.affected_runs import edited, run_at
from audit.queries.filters import CHOICES
from audit.queries.runs import FilterError, RunFilter, Runs
from audit.queries.stats import BATCH, TOTALLED, totals_of
from audit.trail.changes import latest_changes

PERIODS = ("7", "30", "90", "this-month", "last-month")
LISTED_CHANGES = 30
CHAIN_WAIT_SECONDS = 3 * CHEAP_SECONDS  # a cheap check, and the rest before it, end within one visit


def _words(request: Request) -> Words:
    return Words(language_of(request))


def _auditor(request: Request, viewer: Anyone) -> Viewer:
    if not viewer.is_auditor:
        raise HTTPException(403, Renderer.say(request, "review")("chain_for_auditors"))
    return viewer


Auditor = Annotated[Viewer, Depends(_auditor)]


def pages(workspace: Workspace, render: Renderer) -> APIRouter:
    router, chain = APIRouter(), Chain(workspace)

    def page(request: Request, name: str, viewer: Viewer, status: int = 200, /, **values: Any) -> Response:
        is_broken = viewer.is_auditor and chain.last and chain.last.has_failed
        common = {"words": _words(request), "charts": charts, "is_broken": is_broken}
        return render.page(request, f"review/{name}", viewer, status, **common | values)

    def pruned_notice(request: Request, filter: RunFilter) -> str:
        cutoff = Runs(workspace.database).pruned_before(filter)
        return _words(request).pruned(cutoff, workspace.zone) if cutoff else ""

    @router.get("/")
    @router.get("/runs")
    @router.get("/runs/")
    def list_runs(request: Request, viewer: Anyone, before: str = "", count: str = "") -> Response:
        visible, typed = Visible(workspace, viewer), typed_in(request.query_params, is_auditor=viewer.is_auditor)
        found, problem, pruned = None, None, ""
        try:
            filter = filter_of(typed, workspace.zone)
            found, pruned = listing(visible, filter, before, count_all=bool(count)), pruned_notice(request, filter)
        except FilterError as error:
            problem = error
        return page(
            request, "runs", viewer, 400 if problem else 200,
            found=found, problem=problem, pruned=pruned, typed=typed, before=before, count=count and "all",
            in_form=IN_FORM, from_links=FROM_LINKS, choices=CHOICES, sources=workspace.settings.sources,
            askers=visible.askers(), notable=notable,
        )  # fmt: skip

    @router.get("/runs/{run_id}")
    @router.get("/runs/{run_id}/")
    def show_run(request: Request, viewer: Anyone, run_id: str, before: str = "") -> Response:
        visible = Visible(workspace, viewer)
        if not (named := visible.named(run_id)):
            raise HTTPException(404)
        if len(named) > 1:
            return RedirectResponse(f"{root(request)}runs{query(id=run_id)}", 303, HEADERS)
        [run] = named
        thread = visible.conversation(run)
        earlier = [it for it in thread if it.time < run.time]
        about = {
            "run": run,
            "back": query(**typed_in(request.query_params, is_auditor=viewer.is_auditor), before=before),
            "thread": thread,
            "previous": earlier[-1] if earlier else None,
            "asked_back": visible.asked_back(earlier[-1]) if earlier else "",
        }
        if reason := visible.why_withheld(run.run_id, _words(request)):
            return page(request, "withheld", viewer, reason=reason, **about)
        events = workspace.trail.events(run.run_id, even_damaged=True)
        story = story_of(events)
        return page(
            request, "run", viewer, **about,
            story=story, stated=story.stated, inputs=story.inputs, edited=edited(workspace.database, events),
            next_attempt=visible.next_attempt(run), prices=workspace.settings.prices, markdown=markdown.drawn,
            replay=_replay_command(workspace, run.run_id), chart_for=chart_for,
        )  # fmt: skip

    @router.get("/runs/{run_id}/{n:int}.svg")
    def show_chart(viewer: Anyone, run_id: str, n: int, theme: Literal["light", "dark"] = "light") -> Response:
        visible = Visible(workspace, viewer)
        if not visible.summary(run_id) or visible.why_withheld(run_id):
            raise HTTPException(404)
        story = visible.story(run_id)
        results = story.stop.results if story.stop else ()
        if not (0 < n <= len(results) and (chart := chart_for(results[n - 1]))):
            raise HTTPException(404)
        return Response(drawing.svg(chart, theme == "dark", True, language_of_answer(story)), 200, SVG_HEADERS, SVG)

    @router.get("/overview")
    def show_overview(request: Request, viewer: Anyone, period: str = "30") -> Response:
        if period not in PERIODS:
            raise HTTPException(404)
        checks = [chain.check()] if viewer.is_auditor else []
        last = datetime.now(workspace.zone).date()
        last -= timedelta(last.day if period == "last-month" else 0)
        first = last - timedelta(int(period) - 1) if period.isdecimal() else last.replace(day=1)
        dates = {"since": str(first), "until": str(last)}
        visible, prices = Visible(workspace, viewer), workspace.settings.prices
        filter = visible.narrowed(RunFilter.parse(workspace.zone, **dates))
        totals = totals_of(visible.runs(filter, TOTALLED, BATCH), prices, workspace.zone)
        is_checking = bool(wait(checks, CHAIN_WAIT_SECONDS).not_done)
        return page(
            request, "overview", viewer,
            stats=without_taught(totals, filter, workspace), days=charts.days(totals.by_day, first, last), dates=dates,
            period=period, periods=PERIODS, pruned=pruned_notice(request, filter), prices=prices,
            is_checking=is_checking, ended=partial(ended, totals),
        )  # fmt: skip

    @router.get("/chain")
    def show_chain(request: Request, viewer: Auditor) -> Response:
        now, check = datetime.now(UTC), chain.check()
        checked = check.result() if wait([check], CHAIN_WAIT_SECONDS).done else None
        suspect, changes = None, []
        if checked and checked.verdict and not checked.problem:  # a file that was replaced can't be read further
            at = run_at(workspace.database, checked.verdict.first_bad_seq)
            suspect = Visible(workspace, viewer).summary(at) if at else None
            changes = latest_changes(workspace.database, LISTED_CHANGES)
        return page(request, "chain", viewer, checked=checked, now=now, suspect=suspect, changes=changes)

    @router.post("/chain")
    def check_chain(_: Auditor) -> Response:
        chain.check(again=True)
        return RedirectResponse("./chain", 303, HEADERS)

    return router


def _replay_command(workspace: Workspace, run_id: str) -> str:
    """It names both folders, so that it works from any directory."""
    is_usual = workspace.home == workspace.folder / ".asktrail"
    home = "" if is_usual else f"ASKTRAIL_HOME={shlex.quote(str(workspace.home))} "
    return home + shlex.join(["asktrail", "audit", "replay", run_id, "-w", str(workspace.folder)])
