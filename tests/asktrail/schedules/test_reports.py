"""What the report files hold."""

import csv
import io
import json
from string import Formatter

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from agent.language.wording.voice import templates
from tests.fakes.model import FakeModel, call
from tests.workspaces import as_csv, write

FILES = [{"file": f"out/report.{it}"} for it in ("md", "csv", "json")]
LABELS = ["Booking.com", "{x}", "a|b", "**b**", "<b>", "_a_", "東門"]


def rendered(office, selector):
    html = MarkdownIt().enable("table").render(office.read())
    return [it.text() for it in LexborHTMLParser(html).css(selector)]


def rows_of(office):
    """Of the CSV file and of the JSON file."""
    _, *lines = csv.reader(io.StringIO(office.read("out/report.csv")))
    return lines, json.loads(office.read("out/report.json"))["tables"][0]["rows"]


@pytest.mark.parametrize("asks", [{"question": "Borrowing by branch"}, {"sql": "select branch, 1 as n from loans"}])
def test_each_label_comes_through_whole_and_once(office, asks):
    write(office.folder, {"desk/loans.csv": as_csv([("day", "branch"), *(("2026-01-02", it) for it in LABELS)])})
    office.set(glossary={})
    office.schedule(FILES, **asks)
    office.fire()
    assert sorted(rendered(office, "td:first-child")) == sorted(LABELS)
    assert office.read().count("Booking.com") == 1
    assert [sorted(row[0] for row in rows) for rows in rows_of(office)] == [sorted(LABELS)] * 2


def test_a_fixed_querys_whole_result_reaches_every_file(office):
    office.schedule(FILES, sql="select range + 1 as n from range(10000), (select 1 from loans limit 1) order by 1")
    assert office.fire().result == "delivered"
    assert rows_of(office) == ([[str(n)] for n in range(1, 10_001)], [[n] for n in range(1, 10_001)])
    assert [line for line in office.read().splitlines() if line.startswith("| ")][1:] == [
        f"| {n} |" for n in range(1, 10_001)
    ]


def test_a_models_parts_come_in_order_and_a_change_in_any_measure_is_told(office):
    measured = call("query_metric", metric=["borrowing", "max(loans.fine) as top"], group_by=["branch"])
    parts = [{"cite": "1.1", "text": "{branch} had {borrowing}."}, {"show": 1}, {"text": "It may be seasonal."}]
    office.schedule(question="Borrowing by branch", when="changed")
    with FakeModel() as model:
        model.script = [measured, call("answer", parts=parts)]
        office.set(model={"name": "any", "base_url": f"{model.url}/v1"})
        office.lend("2026-05-01,Millbrook,Maps,1000")
        office.fire()
        assert rendered(office, "h1 + p + p") == ["Eastgate had 300 [1]."]
        assert (len(rendered(office, "table")), rendered(office, "table + p em")) == (1, ["It may be seasonal.†"])
        office.edit("desk/loans.csv", "Maps,1000", "Maps,2500")
        office.fire()
    assert rendered(office, "h2 + ul li") == ["Millbrook, top: 1,000 → 2,500"]
    assert rendered(office, "tbody tr:nth-child(2) td") == ["Millbrook", "201", "2,500"]


def test_both_languages_have_every_sentence_with_the_same_blanks():
    en, zh = (
        {key: {it[1] for it in Formatter().parse(text)} - {None} for key, text in sentences.items()}
        for sentences in (templates(language, "asktrail.schedules") for language in ("en", "zh"))
    )
    assert en == zh
