"""The demo's seven questions, in both languages, and what each answer must hold."""

from dataclasses import dataclass

GUEST = "guest@example.com"
WORST = "Which market has the worst demand problem, and is an improvement project under way?"
WORST_ZH = "哪個市場的需求問題最嚴重，而且相關改善專案有沒有在進行？"
DELIVERY = "Delivery Experience Improvement"
REVAMP = "Customer Data Platform Dashboard Revamp"
MIGRATION = "Customer Data Platform Migration"
METRIC, SEARCH, STATUS = "query_metric", "search_documents", "get_project_status"


@dataclass(frozen=True)
class Case:
    name: str
    english: tuple[str, ...]  # the turns of one thread
    chinese: tuple[str, ...]
    status: str
    steps: tuple[tuple[str, str], ...]
    says: tuple[str, ...]
    figures: tuple[int, ...] = ()
    gaps: tuple[str, ...] = ()
    asker: str | None = None


CASES = [
    Case(
        "worst market",
        (WORST,),
        (WORST_ZH,),
        "answered",
        ((METRIC, "ok"), (STATUS, "not_found"), (SEARCH, "ok"), (STATUS, "ok")),
        ("Hong Kong", DELIVERY, "In Progress"),
        (1640, 1280, 320),
    ),
    Case(
        "acronym",
        ("How is the CDP revamp going?",),
        ("CDP 改版進度如何？",),
        "answered",
        ((STATUS, "not_found"), (SEARCH, "ok"), (STATUS, "ok")),
        (REVAMP,),
    ),
    Case(
        "top category",
        ("What is the top category, how is it defined, and is there a related project?",),
        ("案件數最多的類別是哪一個？它的正式名稱和定義是什麼？有相關專案嗎？",),
        "answered",
        ((METRIC, "ok"), (SEARCH, "ok"), (STATUS, "not_found"), (SEARCH, "ok"), (STATUS, "ok")),
        ("Delivery Issue", "Last Mile Delivery Issue", DELIVERY),
        (1392,),
    ),
    Case(
        "closed tracker",
        (WORST,),
        (WORST_ZH,),
        "partial",
        ((METRIC, "ok"), (STATUS, "permission_denied")),
        ("Hong Kong", "#pmo"),
        (1640,),
        ("permission_denied",),
        GUEST,
    ),
    Case(
        "ambiguous, then a reply",
        ("How is the CDP project going?", "the migration one"),
        ("CDP 專案進度如何？", "Migration 那個"),
        "answered",
        ((STATUS, "ok"),),
        (MIGRATION,),
    ),
    Case(
        "no such project",
        ("How is the CDP Growth Project going?",),
        ("CDP Growth Project 的進度如何？",),
        "needs_input",
        ((STATUS, "not_found"), (SEARCH, "ok"), (STATUS, "not_found"), ("ask_user", "ok")),
        ("CDP Growth", "tracker", "wiki"),
        gaps=("not_found",),
    ),
    Case(
        "difference",
        ("How many more requests did Hong Kong have than Macau?",),
        ("香港的案件數比澳門多多少？",),
        "answered",
        ((METRIC, "ok"),),
        ("Hong Kong", "Macau", "1,320"),
        (1320, 1640, 320),
    ),
]


def verify(case, answer):
    """`answer` is the JSON of the thread's last turn."""
    assert answer["status"] == case.status, answer["text"]
    assert tuple((step["tool"], step["outcome"]) for step in answer["steps"]) == case.steps
    assert [words for words in case.says if words not in answer["text"]] == []
    assert set(case.figures) <= {fact["value"] for fact in answer["facts"]}
    assert tuple(gap["outcome"] for gap in answer["gaps"]) == case.gaps
