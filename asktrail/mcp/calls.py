"""Carries out one tool call, as one person and within the limits."""

import json
import time
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import date
from typing import Any
from uuid import uuid4

import structlog
from mcp.types import CallToolResult
from pydantic import ValidationError

from agent.catalog.grounds import Grounds
from agent.direct import Lookups
from agent.language.lexicon import language_of
from agent.language.wording.voice import Voice
from agent.results import Call
from agent.tools.arguments import faults_in
from asktrail.answering.exchanges import person_key
from asktrail.answering.limits import RateLimit, Refused, check_length
from asktrail.clearance import closed_to
from asktrail.cli.options import MAX_QUESTION_CHARS, valid_text
from asktrail.exports.request import export_asked
from asktrail.mcp import replies
from asktrail.mcp.tools import Ask
from asktrail.subscriptions.requests import recognise as subscription_asked
from asktrail.workspace import Request, Workspace
from audit.state.job_state import JobState
from audit.store.database import StoreError
from connectors.outcomes import Outcome

FRONT_DOOR = "mcp"
MAX_ARGUMENT_CHARS = 20_000  # they go on the trail, valid or not
_REQUESTS = (subscription_asked, export_asked)

log = structlog.get_logger()


@dataclass(frozen=True)
class ToolCall:
    workspace: Workspace
    asker: str
    today: date | None
    tool: str
    arguments: dict[str, Any]
    cancelled: Future[None]

    def reply(self) -> CallToolResult:
        """A failure is a reply too."""
        try:
            return self._ask(Ask.model_validate(self.arguments)) if self.tool == Ask.tool else self._look_up()
        except ValidationError as error:
            return replies.refusal(Outcome.INVALID_REQUEST, faults_in(error))
        except Refused as refused:
            outcome = Outcome.RATE_LIMITED if refused.reason == "too_fast" else Outcome.INVALID_REQUEST
            return replies.refusal(outcome, self._say(refused.reason, f"{refused.limit:,}"))
        except Exception as error:  # its text may hold anything
            log.exception("mcp call failed", tool=self.tool)
            return replies.refusal(
                Outcome.UNAVAILABLE, self._say("no_trail" if isinstance(error, StoreError) else "fault")
            )

    def _ask(self, ask: Ask) -> CallToolResult:
        """The words never reach `answering.requests`, which acts on them: a client may be relaying planted text."""
        question, thread = valid_text(ask.question), ask.thread or uuid4().hex[:16]
        check_length(question)
        self._count("mcp recent")
        kept_as = f"{FRONT_DOOR}:{thread}"  # so that it can't add to a conversation on the page or in Slack
        if self._is_request(question, kept_as):
            return replies.refusal(Outcome.INVALID_REQUEST, self._say("only_questions"))
        answer, turn = self.workspace.answer(self._request(question, kept_as))
        self.workspace.threads.append(self.asker, kept_as, turn)
        return self._withheld(answer.grounds) or replies.of_answer(answer, thread)

    def _is_request(self, text: str, thread: str) -> bool:
        """A planner might answer "Send me this every Monday" with the figure, as if it had been done."""
        offered = [
            it.casefold() for last in self.workspace.threads.history(self.asker, thread, 1) for it in last.options
        ]
        return text.casefold() not in offered and any(recognise(text) for recognise in _REQUESTS)

    def _look_up(self) -> CallToolResult:
        settings, given = self.workspace.settings, json.dumps(self.arguments, ensure_ascii=False)
        if len(given) > MAX_ARGUMENT_CHARS:
            raise Refused("too_long", MAX_ARGUMENT_CHARS)
        self._count("mcp recent lookups", per_question=settings.limits.tool_calls)
        request = self._request(valid_text(f"{self.tool} {given}")[:MAX_QUESTION_CHARS])
        with self.workspace.run(request, "none", settings.limits.seconds, settings) as run:
            lookups = Lookups(run)
            lookups.only(Call(self.tool, self.arguments))
        return self._withheld(run.sources.grounds()) or replies.of_lookup(lookups.run)

    def _request(self, text: str, thread: str | None = None) -> Request:
        return Request(text, FRONT_DOOR, self.asker, thread, self.today, cancelled=self.cancelled, for_model=True)

    def _count(self, kind: str, per_question: int = 1) -> None:
        limit = RateLimit(JobState(self.workspace.database, kind), person_key(self.asker), per_question)
        limit.count(self.workspace.settings, uuid4().hex, time.time())

    def _withheld(self, grounds: Grounds) -> CallToolResult | None:
        """The settings may have changed while it ran."""
        settings = self.workspace.settings
        closed = closed_to(self.asker, grounds, settings) or [
            it for it in grounds if not settings.sources[it].send_to_model
        ]
        if not closed:
            return None
        return replies.refusal(Outcome.PERMISSION_DENIED, self._say("access_changed", self._say.join(closed)))

    @property
    def _say(self) -> Voice:
        question = str(self.arguments.get("question", ""))[:MAX_QUESTION_CHARS]
        return Voice(language_of(question) or "en", __package__)
