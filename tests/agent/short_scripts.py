"""The demo's questions, each with the replies of a model that does what the prompt and the results point to."""

from dataclasses import dataclass

from tests.agent.replies import answer
from tests.demo_questions import CASES, DELIVERY, GUEST, METRIC, MIGRATION, REVAMP, SEARCH, STATUS, WORST, WORST_ZH
from tests.fakes.model import call, together


@dataclass(frozen=True)
class Script:
    name: str
    question: str
    replies: tuple
    status: str = "answered"
    target: int | None = None  # model calls
    asker: str | None = None
    thread: str | None = None


def by(column):
    return call(METRIC, metric="request_count", group_by=[column], order="highest")


def project_for(topic):
    return together(call(STATUS, about=topic), call(SEARCH, query=f"{topic} project"))


def with_acronym(name):
    return together(call(STATUS, name=name), call(SEARCH, query="CDP"))


ASKED = {case.name: case.english for case in CASES}
TO_THE_PROJECT = (by("market"), project_for("Hong Kong"), call(STATUS, name=DELIVERY))
TO_THE_CAUSE = (
    call("explain_change", metric="request_count", period="2026-11-01..2026-11-30", expected="up"),
    call(SEARCH, query="Furniture Hong Kong"),
    call(STATUS, name=DELIVERY),
)
WORST_MARKET = ("1.1", "{market} is worst, with {request_count} requests.")
SCRIPTS = [
    Script(
        "plain metric",
        "How many requests did Taiwan have in Q3 2026?",
        (
            call(METRIC, metric="request_count", filters={"market": ["Taiwan"]}, period="2026-07-01..2026-09-30"),
            answer(("1.1", "Taiwan had {request_count} requests in Q3 2026.")),
        ),
        target=2,
    ),
    Script(
        "plain metric, in prose",
        "How many requests did each market have?",
        (by("market"), "Hong Kong had 1,640, Taiwan 1,280 and Macau 320."),
        target=2,
    ),
    Script(
        "worst market",
        WORST,
        (*TO_THE_PROJECT, answer(WORST_MARKET, ("4.1", "{name} is {status}."))),
        target=5,
    ),
    Script(
        "worst market, in Chinese",
        WORST_ZH,
        (
            *TO_THE_PROJECT,
            answer(("1.1", "{market}最嚴重，有 {request_count} 件。"), ("4.1", "{name} 的狀態是 {status}。")),
        ),
        target=5,
    ),
    Script(
        "acronym",
        *ASKED["acronym"],
        (
            with_acronym("CDP revamp"),
            call(STATUS, name="Customer Data Platform revamp"),
            answer(("3.1", "{name} is in progress, with {done} of {total} items done.")),
        ),
    ),
    Script(
        "top category",
        *ASKED["top category"],
        (
            by("category"),
            together(call(SEARCH, query="Delivery Issue"), project_for("Delivery Issue")),
            call(STATUS, name=DELIVERY),
            answer(
                ("1.1", "{category} is top, with {request_count}."),
                ("2", "Its formal name is Last Mile Delivery Issue."),
                ("5.1", "{name} is under way."),
            ),
        ),
    ),
    Script(
        "closed tracker",
        WORST,
        (
            by("market"),
            call(STATUS, about="Hong Kong"),
            answer(WORST_MARKET, unconfirmed="is an improvement project under way"),
        ),
        "partial",
        asker=GUEST,
    ),
    Script(
        "ambiguous",
        ASKED["ambiguous, then a reply"][0],
        (
            with_acronym("CDP"),
            call(STATUS, name="Customer Data Platform"),
            call("ask_user", question="Which one?", options=[REVAMP, MIGRATION]),
        ),
        "needs_input",
        thread="ambiguous",
    ),
    Script(
        "the reply to that",
        ASKED["ambiguous, then a reply"][1],
        (call(STATUS, name=MIGRATION), answer(("1.1", "{name} has not started: {done} of {total} items are done."))),
        thread="ambiguous",
    ),
    Script(
        "no such project",
        *ASKED["no such project"],
        (
            with_acronym("CDP Growth"),
            call(STATUS, name="Customer Data Platform Growth"),
            call("ask_user", question="The wiki has no other name for it. What is its full name?"),
        ),
        "needs_input",
    ),
    Script(
        "difference",
        *ASKED["difference"],
        (
            by("market"),
            call("calculate", expression="1640 - 320"),
            answer(("2", "Hong Kong had {value} more than Macau."), 1),
        ),
    ),
    Script(
        "why",
        "Why did requests rise in November?",
        (
            *TO_THE_CAUSE,
            answer(
                ("1.1", "Requests rose from {previous} to {request_count} in November."),
                ("1.2", "{department} accounts for {share_of_change} of the rise."),
                ("1.3", "{department} in {market} went from {previous} to {request_count}."),
                ("2.1", ""),
                ("3.1", "{name} is {status}."),
            ),
        ),
        target=4,
    ),
    Script(
        "why, in Chinese",
        "為什麼十一月的案件數增加？",
        (
            *TO_THE_CAUSE,
            answer(
                ("1.1", "十一月的案件數從 {previous} 增加到 {request_count}。"),
                ("1.2", "{department}占變動的 {share_of_change}。"),
                ("2.1", ""),
                ("3.1", "{name} 的狀態是 {status}。"),
            ),
        ),
        target=4,
    ),
]
