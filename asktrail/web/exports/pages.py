"""An answer's charts as pictures, and its downloads. Access is decided afresh for each."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Literal
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Request, Response

from asktrail.charts import drawing
from asktrail.charts.chart import Chart
from asktrail.charts.choice import chart_for
from asktrail.clearance import Withheld, cleared
from asktrail.exports import export as exports
from asktrail.exports.sheet import Format
from asktrail.review.story import Story, story_of
from asktrail.web.forms import Form
from asktrail.web.preferences import language_of
from asktrail.web.rendering import HEADERS, Renderer
from asktrail.web.viewer import Anyone
from asktrail.workspace import Workspace
from audit.trail.records import Delivery, Shown

FORMATS: dict[str, Format] = {"csv": "csv", "xlsx": "xlsx"}
AT_ONCE, WAIT_SECONDS = 2, 20  # a large export takes a core and much memory
SVG = "image/svg+xml"
SVG_HEADERS = HEADERS | {"Content-Security-Policy": "default-src 'none'; sandbox"}


def pages(workspace: Workspace, render: Renderer) -> APIRouter:
    router, turns = APIRouter(), threading.BoundedSemaphore(AT_ONCE)

    @contextmanager
    def refusals(request: Request) -> Iterator[None]:
        try:
            yield
        except Withheld as withheld:
            if withheld.reason == "missing":
                raise HTTPException(404) from None
            raise HTTPException(403, render.say(request, "exports")(withheld.reason)) from None

    @router.post("/exports/{run_id}")
    def download(request: Request, viewer: Anyone, form: Form, run_id: str) -> Response:
        if not (format := FORMATS.get(form.get("format", ""))):
            raise HTTPException(400)
        if not turns.acquire(timeout=WAIT_SECONDS):
            raise HTTPException(429, render.say(request, "exports")("busy"))
        try:
            with refusals(request):
                made = exports.export(
                    workspace, run_id, viewer.asker, format, via="web",
                    proxy_groups=viewer.proxy_groups, even_changed="anyway" in form,
                )  # fmt: skip
        except exports.CantExport as error:
            kind = "changed" if isinstance(error, exports.Changed) else "failed"
            values = {"kind": kind, "why": error.said_in(language_of(request)), "run_id": run_id, "format": format}
            return render.page(request, "exports/held", viewer, 409, **values)
        finally:
            turns.release()
        return _attachment(made.content, made.name, made.media_type)

    @router.get("/exports/{run_id}/{n:int}.svg")
    def picture(
        request: Request,
        viewer: Anyone,
        run_id: str,
        n: int,
        theme: Literal["light", "dark"] = "light",
        size: Literal["wide", "narrow"] = "wide",
    ) -> Response:
        """An auditor sees every run's tables on the review pages, and so may see their charts."""
        with refusals(request):
            events = workspace.trail.events(run_id, even_damaged=True) if viewer.is_auditor else []
            story = story_of(events) if events else cleared(workspace, run_id, viewer.asker)
        svg = drawing.svg(_chart(story, n)[1], theme == "dark", size == "narrow", exports.language_of_answer(story))
        return Response(svg, 200, SVG_HEADERS, SVG)

    @router.post("/exports/{run_id}/{n:int}")
    def download_picture(request: Request, viewer: Anyone, form: Form, run_id: str, n: int) -> Response:
        if (format := form.get("format", "png")) not in ("png", "svg"):
            raise HTTPException(400)
        delivery = Delivery("export", viewer.asker.email, False, "sent", format, front_door="web")
        with refusals(request):
            story = exports.cleared_for(delivery, workspace, run_id, viewer.asker)
        shown, chart = _chart(story, n)
        heading = exports.language_of_answer(story), shown.meaning, _credit(story, shown, workspace)
        try:
            content = drawing.png(chart, *heading) if format == "png" else drawing.titled_svg(chart, *heading).encode()
        except drawing.MissingFont:
            values = {"kind": "font", "why": render.say(request, "exports")("font"), "run_id": run_id, "n": n}
            return render.page(request, "exports/held", viewer, 409, **values)
        exports.record(delivery, workspace, run_id)
        name = exports.file_name(story, datetime.now(workspace.zone), format)
        return _attachment(content, name, "image/png" if format == "png" else SVG)

    return router


def _chart(story: Story, n: int) -> tuple[Shown, Chart]:
    results = story.stop.results if story.stop else ()
    if not (0 < n <= len(results) and (chart := chart_for(results[n - 1]))):
        raise HTTPException(404)
    return results[n - 1], chart


def _credit(story: Story, shown: Shown, workspace: Workspace) -> list[str]:
    """A picture travels without its answer, so it says what limits it and where it is from."""
    assert story.stop
    say = exports.voice_of(story)
    files = say.join(list(dict.fromkeys(it.location for it in story.stop.sources if it.step == shown.step))[:4])
    origin = " · ".join(filter(None, [files, f"{story.time.astimezone(workspace.zone):%Y-%m-%d}", story.run_id]))
    return [*story.stop.remarks, *story.stop.shortfalls, origin]


def _attachment(content: bytes, name: str, media_type: str) -> Response:
    plain = name if name.isascii() else f"asktrail.{name.rpartition('.')[2]}"
    disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name)}"
    return Response(content, 200, HEADERS | {"Content-Disposition": disposition}, media_type)
