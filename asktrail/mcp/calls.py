"""Carries out one tool call, as one person and within the limits."""

import json
import time
from concurrent.futures import Future
from dataclasses import dataclass, replace
from datetime import date
from typing import Any
from uuid import uuid4

import structlog
from mcp.types import CallToolResult
from pydantic import ValidationError

from agent.answer.write_request import WriteRequest
from agent.catalog.grounds import Grounds
from agent.direct import Lookups
from agent.language.lexicon import language_of
from agent.language.wording.voice import Voice
from agent.results import Call
from agent.tools.arguments import faults_in
from asktrail.answering.exchanges import person_key
from asktrail.answering.limits import RateLimit, Refused, check_length
from asktrail.answering.requests import is_request
from asktrail.clearance import closed_to
from asktrail.cli.options import MAX_QUESTION_CHARS, valid_text
from asktrail.mcp import replies
from asktrail.mcp.tools import Ask, Propose
from asktrail.request import Request
from asktrail.workspace import Workspace
from audit.state.job_state import JobState
from audit.store.database import StoreError
from connectors.outcomes import Outcome

FRONT_DOOR = "mcp"
MAX_ARGUMENT_CHARS = 20_000  # they go on the trail, valid or not
_THREADS = "mcp:"  # starts the name of each, so that a client can't add to a conversation on the page or in Slack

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
            match self.tool:
                case Ask.tool:
                    return self._ask(Ask.model_validate(self.arguments))
                case Propose.tool:
                    return self._propose(Propose.model_validate(self.arguments))
                case _:
                    return self._look_up()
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
        question, thread = valid_text(ask.question), _kept_as(ask.thread)
        check_length(question)
        if is_request(self.workspace, self.asker, thread, question):
            return replies.refusal(Outcome.INVALID_REQUEST, self._say("only_questions"))
        return self._answer(self._request(question, thread))

    def _propose(self, asked: Propose) -> CallToolResult:
        request = self._request(self._in_words(), _kept_as(None))
        return self._answer(replace(request, write=WriteRequest(**asked.model_dump())))

    def _answer(self, request: Request) -> CallToolResult:
        assert request.thread
        self._count("mcp recent")
        answer, turn = self.workspace.answer(request)
        self.workspace.threads.append(self.asker, request.thread, turn)
        is_declined = bool(request.write) and not (answer.proposal or answer.question)
        thread = request.thread.removeprefix(_THREADS)
        return self._withheld(answer.grounds) or replies.of_answer(answer, thread, is_declined=is_declined)

    def _look_up(self) -> CallToolResult:
        settings, request = self.workspace.settings, self._request(self._in_words())
        self._count("mcp recent lookups", per_question=settings.limits.tool_calls)
        with self.workspace.run(request, "none", settings.limits.seconds, settings) as run:
            lookups = Lookups(run)
            lookups.only(Call(self.tool, self.arguments))
        return self._withheld(run.sources.grounds()) or replies.of_lookup(lookups.run)

    def _in_words(self) -> str:
        """What the trail shows in place of a question."""
        given = json.dumps(self.arguments, ensure_ascii=False)
        if len(given) > MAX_ARGUMENT_CHARS:
            raise Refused("too_long", MAX_ARGUMENT_CHARS)
        return valid_text(f"{self.tool} {given}")[:MAX_QUESTION_CHARS]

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


def _kept_as(thread: str | None) -> str:
    return _THREADS + (thread or uuid4().hex[:16])
