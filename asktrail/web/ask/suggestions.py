"""The questions that the page offers, drawn from what the asker may read."""

from datetime import date
from itertools import islice

from agent.language.wording.voice import Voice
from agent.planners.builtin.samples import samples
from agent.run import Run
from asktrail.answering.page import FRONT_DOOR
from asktrail.request import Request
from asktrail.web.ask.follow_ups import follow_ups
from asktrail.web.ask.view import AnswerView
from asktrail.web.viewer import Viewer
from asktrail.workspace import Workspace

SECONDS = 30
TO_BEGIN, AFTER_A_DECLINE = 6, 3


class Suggestions:
    def __init__(self, workspace: Workspace, viewer: Viewer, today: date | None) -> None:
        self._workspace, self._viewer, self._today = workspace, viewer, today

    def to_begin(self, say: Voice) -> list[str]:
        return _samples(self._preview(say("tour")), TO_BEGIN)  # a run takes its language from its question

    def after(self, answer: AnswerView) -> list[str]:
        asked = answer.story.asked
        run = self._preview(asked.question, asked.thread)
        if answer.stop.status == "unanswered":
            return _samples(run, AFTER_A_DECLINE)
        return follow_ups(answer, run)

    def _preview(self, question: str, thread: str | None = None) -> Run:
        email, groups = self._viewer.asker.email, self._viewer.proxy_groups
        request = Request(question, FRONT_DOOR, email, thread, self._today, proxy_groups=groups)
        return self._workspace.preview(request, SECONDS)


def _samples(run: Run, most: int) -> list[str]:
    return list(dict.fromkeys(islice(samples(run), most)))
