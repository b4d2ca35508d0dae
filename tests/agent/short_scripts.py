"""The demo's questions, each with the replies of a model that does what the prompt and the results point to."""

from dataclasses import dataclass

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
SCRIPTS = [
    Script(
        "plain metric",
        "How many requests did Taiwan have in Q3 2026?",
        (
            call(METRIC, metric="request_count", filters={"market": ["Taiwan"]}, period="2026-07-01..2026-09-30"),
            "Taiwan had 346 requests in Q3 2026 [1].",
        ),
        target=2,
    ),
    Script(
        "plain metric, uncited",
        "How many requests did each market have?",
        (by("market"), "Hong Kong had 1,640, Taiwan 1,280 and Macau 320."),
        target=2,
    ),
    Script(
        "worst market",
        WORST,
        (*TO_THE_PROJECT, f"Hong Kong is worst, with 1,640 requests [1]. {DELIVERY} is In Progress [4]."),
        target=5,
    ),
    Script(
        "worst market, in Chinese",
        WORST_ZH,
        (*TO_THE_PROJECT, f"香港最嚴重，有 1,640 件 [1]。{DELIVERY} 的狀態是 In Progress [4]。"),
        target=5,
    ),
    Script(
        "acronym",
        *ASKED["acronym"],
        (
            with_acronym("CDP revamp"),
            call(STATUS, name="Customer Data Platform revamp"),
            f"{REVAMP} is in progress, with 3 of 5 items done [3].",
        ),
    ),
    Script(
        "top category",
        *ASKED["top category"],
        (
            by("category"),
            together(call(SEARCH, query="Delivery Issue"), project_for("Delivery Issue")),
            call(STATUS, name=DELIVERY),
            f"Delivery Issue is top, with 1,392 [1]. Its formal name is Last Mile Delivery Issue [2]. "
            f"{DELIVERY} is under way [5].",
        ),
    ),
    Script(
        "closed tracker",
        WORST,
        (
            by("market"),
            call(STATUS, about="Hong Kong"),
            "Hong Kong is worst, with 1,640 requests [1].\nUNCONFIRMED: is an improvement project under way",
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
        (call(STATUS, name=MIGRATION), f"{MIGRATION} has not started: 0 of 3 items are done [1]."),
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
            "Hong Kong had 1,320 more [2]: 1,640 against Macau's 320 [1].",
        ),
    ),
]
