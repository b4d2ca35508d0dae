"""Whatever is in the sources, tables, columns and rows that are closed to an asker, they get the same output."""

import json
import random
import re
from datetime import date, timedelta

import pytest
import yaml

from tests.access.branches import BOSS, EAST, ROWS, command, ruled
from tests.asktrail.mcp.clients import in_process
from tests.fakes.model import call, together
from tests.workspaces import as_csv, ask, write

PLACES = ["Millbrook", "Old Quay", "Atlantis", "Eastgate Annex"]
GENRES = ["Poetry", "Travel", "Horror", "Poems", "推理"]
QUESTIONS = [
    "What is the total borrowing by genre?",
    "Which genre has the lowest borrowing?",
    "borrowing of Horror in Millbrook",
    "磨坊的借閱量是多少？",
    "borrowing in 2021",
    "What is the average fine by month?",
    "What is the wage bill?",
    "What is the total deposit?",
    "How is Moon Base going?",
    "Total bills amount by part",
    "What is the total fee in 2025?",
    "How many bills?",
    "Total amount for Eastgate Annex",
    "Is anything unusual?",
    "Anything odd in Millbrook last month?",
    "How are we doing?",
    "你有哪些資料？",
]
COMMANDS = [
    ("tables",),
    ("sql", "SUMMARIZE SELECT * FROM loans"),
    ("sql", "SELECT l, typeof(fine), sum(fine) OVER () FROM loans l"),
    ("sql", "SELECT genre::INT FROM loans ORDER BY day DESC"),
    ("sql", "SELECT deposi FROM loans"),
    ("sql", "SELECT deposit_usd FROM loans"),
    ("sql", "SELECT #5 FROM loans"),
    ("sql", "SELECT COLUMNS('dep.*') FROM loans"),
    ("sql", "FROM member"),
    ("sql", "FROM members_2"),
    ("sql", "FROM wages"),
    ("sql", "FROM bills_all"),
    ("sql", "SELECT tip FROM bills_all"),
    ("sql", "FROM fees_long"),
    ("sql", "FROM information_schema.columns"),
    ("sql", "FROM work_items"),
    ("search", "Eastgate project Horror"),
    ("project", "Moon Base"),
    ("project", "Quiet Shelf"),
]
LOOKUPS = together(
    call("describe_table", name="loans"),
    call("describe_table", name="member"),
    call("describe_table", name="bills_all"),
    call("query_metric", metric="sum(loans.deposits)"),
    call("query_metric", metric="borrowing", group_by=["genre"], order="lowest"),
    call("query_metric", metric="borrowing", filters={"genre": ["Horror"]}),
    call("query_metric", metric="borrowing", filters={"branch": ["Millbrok"]}),
    call("query_metric", metric="takings", period="2021"),
    call("query_metric", metric="held"),
    call("query_metric", metric="membership"),
    call("search_documents", query="Horror"),
    call("get_project_status", about="Horror"),
)
ABOUT_MEMORIES = [
    "Total borrowing of alpha",
    *(f"Total borrowing of {it}" for it in ("beta", "gamma", "delta", "epsilon")),
    "Remember that beta means Travel",
    "Remember that zeta means max(loans.deposit)",
    "Remember that eta means Atlantis",
    "What do you remember?",
    *(f"{verb} memory {n}" for verb in ("forget", "share") for n in (2, 5)),
]
MCP_CALLS = [
    *((tool, json.loads(arguments)) for tool, arguments in LOOKUPS.calls),
    *(("query_tables", {"sql": words[1]}) for words in COMMANDS if words[0] == "sql"),
    *((tool, {}) for tool in ("list_sources", "describe_table", "read_document", "scan_metrics")),
    ("read_document", {"document": "payroll/memo.md"}),
    ("explain_change", {"metric": "borrowing", "period": "2025-Q3"}),
    ("get_project_status", {"name": "Moon Base"}),
    *(("ask", {"question": question, "thread": question}) for question in QUESTIONS[::3]),
]


def workspace(folder, open_seed, closed_seed):
    """The first seed decides what the asker may read, and the second everything else."""
    own, other = random.Random(open_seed), random.Random(closed_seed)

    def deposit():
        return other.choice([other.randrange(900), f"USD {other.randrange(90)}", f"EUR {other.randrange(90)}", ""])

    rows = [
        [date(2025, 1, 1) + timedelta(own.randrange(400)), "Eastgate", own.choice(GENRES[:2]), own.randrange(1, 90)]
        for _ in range(own.randrange(15, 30))
    ]
    for _ in range(other.choice([0, 4, 70])):
        day = f"{date(2020, 1, 1) + timedelta(other.randrange(2400))}{other.choice(['', ' 09:30'])}"
        fine = other.choice([other.randrange(1, 10**15), round(other.random() * 99, other.randrange(1, 4)), ""])
        rows.insert(other.randrange(len(rows) + 1), [day, other.choice(PLACES), other.choice(GENRES), fine])
    members = [("name", other.choice(["genre", "age"])), *((other.choice(PLACES), other.random()) for _ in range(5))]
    issue = ("SEC-1", other.choice(["Moon Base", "Quiet Shelf Horror"]), "Epic", "Done")
    files = {
        "desk/loans.csv": as_csv([("day", "branch", "genre", "fine", "deposit"), *([*it, deposit()] for it in rows)]),
        "desk/members.csv": as_csv(members) * other.choice([0, 1, 1]),  # an empty file can't be read
        "payroll/wages.csv": as_csv([("branch", "wage"), (other.choice(PLACES), other.randrange(9999))]),
        f"payroll/{other.choice(['member', 'shelves', 'bonus'])}.csv": "genre,n\nHorror,1\n",
        "payroll/memo.md": f"# Memo\n\n{' '.join(other.choices([*PLACES, *GENRES, 'Eastgate', 'project'], k=40))}\n",
        "payroll/jira.csv": as_csv([("Issue key", "Summary", "Issue Type", "Status"), issue]),
    }

    def bills(chance, branch, tips):
        lines = [(f"B{chance.randrange(6)}", branch, chance.randrange(1, 90), tips.randrange(9)) for _ in range(8)]
        return [("bill no", "branch", "amount", "tip"), *lines]

    # One part is ruled by rows and columns, and one is closed. One year's column is hidden.
    files |= {
        "desk/bills jan.csv": as_csv(bills(own, "Eastgate", other) + bills(other, other.choice(PLACES), other)[1:]),
        "desk/bills feb.csv": as_csv(bills(own, "Eastgate", own)),
        "desk/bills mar.csv": as_csv(other.choice([bills(other, "Eastgate Annex", other), members])),
        "desk/fees.csv": as_csv([("genre", 2024, 2025, 2026), *((it, 11, 12, other.randrange(99)) for it in GENRES)]),
    }
    metrics = {"held": {"table": "loans", "sql": "max(deposit)"}, "membership": {"table": "members", "sql": "count(*)"}}
    closed = {"members": {"source": "desk", "readers": ["managers"]}}
    closed["bills_jan"] = {"source": "desk", "row_readers": ROWS, "column_readers": {"tip": [BOSS]}}
    closed["bills_mar"] = closed["members"]
    closed["fees"] = {"source": "desk", "column_readers": {"2026": [BOSS]}}
    return write(ruled(folder, None, metrics, closed, row_readers=ROWS, column_readers={"deposit": [BOSS]}), files)


def teach(folder, closed_seed, monkeypatch):
    """Only the first is about what the asker may read. The last is its teacher's own."""
    other = random.Random(closed_seed)
    settings = yaml.safe_load((folder / "asktrail.yaml").read_bytes())
    write(folder, {"asktrail.yaml": yaml.safe_dump(settings | {"stewards": [BOSS]}, sort_keys=False)})
    write(
        folder,
        {"desk/loans.csv": (folder / "desk/loans.csv").read_text() + f"2025-03-03,Keep {closed_seed},Saga,1,1\n"},
    )
    sentences = [
        "alpha means Poetry",
        f"beta means Keep {closed_seed}",
        f"gamma means count(loans.deposit) * {other.randrange(2, 999)}",
        f"delta means sum(wages.wage) * {other.randrange(2, 999)}",
        f"epsilon means sum(loans.fine) * {other.randrange(2, 999)}",
    ]
    for id, sentence in enumerate(sentences, 1):
        assert command(monkeypatch, folder, BOSS, "ask", f"Remember that {sentence}")[0]["detail"]["id"] == id
        for verb in ("share", "approve") if id < len(sentences) else ():
            command(monkeypatch, folder, BOSS, "memory", verb, str(id))


def outputs_with_memories(folder, closed_seed, asker, model, monkeypatch):
    monkeypatch.setenv("ASKTRAIL_HOME", str(folder.with_suffix(".home")))
    teach(workspace(folder, 0, closed_seed), closed_seed, monkeypatch)
    model.script, sent = ["I can not tell."] * 2, len(model.requests)
    found = {"model": ask(folder, "Total alpha, beta, gamma, delta and epsilon", asker=asker, thread=None)}
    found["requests"] = model.bodies[sent:]
    found["list"] = command(monkeypatch, folder, asker, "memory", "list")
    found |= {
        it: command(monkeypatch, folder, asker, "ask", it, "--no-model", "--today", "2026-05-20")
        for it in ABOUT_MEMORIES
    }
    return {key: re.sub(r"""['"](run_id|ms|retrieved_at)['"]: [^,}]+""", "", repr(it)) for key, it in found.items()}


def test_memories_of_closed_data_change_no_output(tmp_path, model, monkeypatch):
    one, other = (outputs_with_memories(tmp_path / str(n), n, EAST, model, monkeypatch) for n in (1, 2))
    assert "From shared memory 1" in one[ABOUT_MEMORIES[0]] and one == other
    seen, unlike = (outputs_with_memories(tmp_path / str(n), n, BOSS, model, monkeypatch) for n in (3, 4))
    assert all(seen[it] != unlike[it] for it in ("requests", "list", "What do you remember?"))


def outputs(folder, asker, model, monkeypatch):
    found = {words: command(monkeypatch, folder, asker, *words) for words in COMMANDS}
    model.script, sent = [LOOKUPS, call("answer", parts=[], unconfirmed=["all"])], len(model.requests)
    found["model"] = ask(folder, "How much borrowing of Horror in Atlantis?", asker=asker, thread=None)
    found["requests"] = [re.sub(r"call_\d+", "", json.dumps(body)) for body in model.bodies[sent:]]
    with monkeypatch.context() as without_model:
        without_model.delenv("ASKTRAIL_MODEL__NAME")
        found |= {question: ask(folder, question, asker=asker, thread=None) for question in QUESTIONS}
        without_model.setenv("ASKTRAIL_SERVER__QUESTIONS_PER_MINUTE", "100")
        with in_process(folder, asker) as agent:
            for tool, arguments in MCP_CALLS:
                found["mcp", tool, *map(str, arguments.values())] = agent.reply(tool, **arguments).model_dump()
    return {key: re.sub(r"""['"](run_id|ms|retrieved_at)['"]: [^,}]+""", "", repr(it)) for key, it in found.items()}


@pytest.mark.parametrize("seed", range(2))
def test_closed_data_changes_no_output(tmp_path, model, monkeypatch, seed):
    first, *others = (
        outputs(workspace(tmp_path / str(n), seed, n), EAST, model, monkeypatch) for n in range(3 * seed, 3 * seed + 3)
    )
    assert "'status': 'answered'" in first[QUESTIONS[0]]
    assert "'rows': [['B" in first["sql", "FROM bills_all"] and "'rows': [['Poetry" in first["sql", "FROM fees_long"]
    assert "'rows': [['B" in first["mcp", "query_tables", "FROM bills_all"]
    assert "'status': 'answered'" in first["mcp", "ask", QUESTIONS[0], QUESTIONS[0]]
    for each in others:
        assert each == first


def test_the_same_changes_show_for_someone_who_may_read_them(tmp_path, model, monkeypatch):
    one, other = (outputs(workspace(tmp_path / str(n), 0, n), BOSS, model, monkeypatch) for n in (0, 5))
    changed = {key for key in one if one[key] != other[key]}
    assert {
        "requests",
        QUESTIONS[0],
        ("tables",),
        ("sql", "FROM wages"),
        ("sql", "FROM bills_all"),
        COMMANDS[-3],
        COMMANDS[-2],
        ("mcp", "query_tables", "FROM wages"),
        ("mcp", "read_document", "payroll/memo.md"),
    } <= changed
