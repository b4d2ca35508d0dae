"""Tables inside documents can be queried, and keep out of the way of spreadsheets and quotes."""

import json
from dataclasses import replace

import pptx
import pytest
import yaml

from connectors.documents.search.index import Index
from tests.connectors.documents.helpers import read, saved
from tests.connectors.documents.word_files import cell, setting, table, word_file
from tests.fakes.model import call
from tests.workspaces import ask, gaps, run, values, write

PLAN = """# Offsite plan
## Budget
| Item | Category | Cost |
|--|--|--|
| Venue | Space | $4,000[^1] |
| Lunch | Food | $1,200 |
| Dinner | Food | $2,300 |
| Total | | $7,500 |

[^1]: Before tax.
"""
LEAVE = "# Leave\n| Years of service | Days of leave |\n|-|-|\n| 0 to 2 years | 10 |\n| 2 to 5 years | 15 |\n"
BOSS = "boss@example.com"


def with_settings(folder, files, **settings):
    return write(folder, files | {"asktrail.yaml": yaml.safe_dump(settings)})


@pytest.mark.parametrize(
    ("questions", "figure"),
    [
        (["What is the total cost?"], 7500),
        (["What is the total cost?", "and for Food?"], 3500),
        (["How many items are in the Food category?"], 2),
    ],
)
def test_a_question_over_its_rows(tmp_path, questions, figure):
    answer = ask(write(tmp_path, {"offsite.md": PLAN}), *questions)
    assert (answer["status"], values(answer)) == ("answered", [figure])
    assert "Offsite plan" in answer["text"] and "Before tax" in answer["text"]


def test_a_spreadsheet_keeps_its_name_and_its_questions(tmp_path):
    write(tmp_path, {"offsite.md": PLAN, "offsite_budget_table.csv": "item,cost\nTent,5\nRope,6\n"})
    assert values(ask(tmp_path, "What is the total cost?")) == [11]
    listed = json.loads(run("tables", "-w", tmp_path, "--json").stdout)
    assert [(it["name"], it["rows"]) for it in listed] == [("offsite_budget_table", 2), ("offsite_budget_table_2", 3)]


def test_a_spreadsheet_that_did_not_load_is_still_named(tmp_path):
    answer = ask(write(tmp_path, {"offsite.md": PLAN, "costs.xlsx": b"PK\x03\x04"}), "What is the total cost?")
    assert answer["status"] == "partial" and "costs.xlsx" in answer["text"]


@pytest.mark.parametrize("question", ["How many days of leave after 3 years?", "How many days of leave are there?"])
def test_a_scale_is_quoted_and_never_added_up(tmp_path, question):
    text = ask(write(tmp_path, {"leave.md": LEAVE}), question)["text"]
    assert "Days of leave: 15" in text and "25" not in text


def test_a_merged_amount_counts_once(tmp_path):
    down, under = setting("vMerge", "restart"), "<w:vMerge/>"
    rows = [["Team", "Task", "Fee"], [cell("Web", down), "Plan", cell("50", down)]]
    rows += [[cell("", under), "Build", cell("", under)], ["Data", "Load", "7"]]
    write(tmp_path, {"fees.docx": word_file(table(*rows))})
    done = run("sql", "select count(team), sum(fee) from fees_table", "-w", tmp_path, "--json")
    assert json.loads(done.stdout)["rows"] == [[3, 57]]


def test_a_table_over_two_slides_is_one_and_cites_them(tmp_path):
    deck = pptx.Presentation()
    for title, site in [("Plan", ""), ("Rents", "Graz"), ("Rents (cont.)", "Bern")]:
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.title.text = title
        cells = slide.shapes.add_table(3, 2, 0, 0, 99, 99).table.iter_cells() if site else ()
        for it, text in zip(cells, ["Site", "Rent", site, "4", f"Old {site}", "6"], strict=False):
            it.text = text
    answer = ask(write(tmp_path, {"plan.pptx": saved(deck)}), "total rent")
    assert values(answer) == [20] and "plan.pptx (p. 2–3)" in json.dumps(answer, ensure_ascii=False)


def test_one_read_by_ocr_says_so(tmp_path, monkeypatch):
    stored = Index.tables
    monkeypatch.setattr(
        Index, "tables", lambda index: {n: (replace(it[0], ocr=True),) for n, it in stored(index).items()}
    )
    assert "OCR" in ask(write(tmp_path, {"offsite.md": PLAN}), "What is the total cost?")["text"]


def test_it_has_the_access_of_its_document(tmp_path):
    sources = {"board": {"type": "files", "path": "board", "readers": [BOSS]}, "all": {"type": "files", "path": "all"}}
    with_settings(tmp_path, {"board/offsite.md": PLAN, "all/leave.md": LEAVE}, sources=sources)
    assert values(ask(tmp_path, "What is the total cost?", asker=BOSS)) == [7500]
    assert not values(ask(tmp_path, "What is the total cost?", asker="ida@example.com", thread="other"))
    done = run("sql", "from offsite_budget_table", "-w", tmp_path, "--as", "ida@example.com")
    assert "board" in done.stderr and not done.stdout


@pytest.mark.parametrize("ruled", ["offsite_budget_table", "costs"])
def test_a_rule_that_fits_no_spreadsheet_closes_them(tmp_path, ruled):
    files = {"all/offsite.md": PLAN, "all/desks.csv": "desk,floor\nA,1\nB,2\n"}
    sources = {"all": {"type": "files", "path": "all"}}
    with_settings(tmp_path, files, sources=sources, tables={ruled: {"readers": [BOSS]}})
    answer = ask(tmp_path, "What is the average cost?", asker="ida@example.com")
    assert "2,500" not in answer["text"] and ("all", "permission_denied") in gaps(answer)
    assert values(ask(tmp_path, "What is the average cost?", asker=BOSS, thread="other")) == [2500]


def test_a_metric_may_rest_on_one(tmp_path):
    metrics = {"outlay": {"table": "offsite_budget_table", "sql": "sum(cost)"}}
    with_settings(tmp_path, {"offsite.md": PLAN}, metrics=metrics)
    assert values(ask(tmp_path, "What is the outlay?")) == [7500]
    assert "runs on offsite_budget_table" in run("doctor", "-w", tmp_path).stdout


def test_a_model_meets_it_in_a_search_and_queries_it(tmp_path, model):
    model.script = [
        call("search_documents", query="offsite cost"),
        call("query_metric", metric="avg(offsite_budget_table.cost)"),
        "The average is $2,500 [2].",
    ]
    answer = ask(write(tmp_path, {"offsite.md": PLAN}), "What does an offsite item cost on average?")
    assert (answer["status"], values(answer)) == ("answered", [2500])
    told = ["offsite_budget_table" in json.dumps(body) for body in model.bodies]
    assert told[:2] == [False, True]


@pytest.mark.parametrize(
    "rows",
    [
        ["Field|Value", "Notice|30 days", "Fee|$500", "Start|1 May"],
        ["Term|Meaning", "NPS|Net Promoter Score", "SLA|Service level"],
        ["Name:|Ida|Team:|Web", "Desk:|7|Floor:|2", "Start:|May|End:|June"],
        ["Site|Fee|Owner", "Graz|7|Ida"],
        ["Risk|Cause|Cure", *[f"Flood|{'The river may rise. ' * 4}|{'Raise the floor. ' * 4}"] * 3],
    ],
)
def test_forms_and_prose_are_no_records(rows):
    html = "".join(f"<tr><td>{row.replace('|', '<td>')}" for row in rows)
    reading = read("a.html", f"<table>{html}</table>")
    assert reading.passages and not reading.tables
