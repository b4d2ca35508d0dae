"""Questions that point at a place in a document: a numbered clause, a form's field, a footer."""

import random

import pytest

from connectors.documents.search.provisions import mentioned, opened_by
from connectors.documents.sentences import sentences
from tests.connectors.documents.helpers import hits, library
from tests.workspaces import ask, write

LONG = " ".join(["The tenant keeps the yard clear of stock and waste at all times."] * 12)
FILES = {
    "lease.md": "# Lease\n\nArticle 7 Rent is due monthly, subject to Article 8.\n\nArticle 8 The deposit is $900.\n\n"
    f"{LONG}\n\n{LONG} It is returned in 21 days.\n\nArticle 9 Doors lock at 14:00.\n",
    "supply.md": "# Supply terms\n\n1. Goods come in ten days.\n2. Invoices are payable within 45 days.\n"
    "3. See clause 2.\n",
    "sale.md": "# Sale terms\n\n## Article 9 Title\nTitle passes on payment.\n\n## Article 4\n"
    "4.1 Prices are net.\n\n4.2 Tax is extra.\n",
    "規則.md": "# 倉儲管理規則\n\n## 第 8 條\n盤點每季一次。\n\n## 第 8-1 條\n"
    "冷藏品每月盤點。\n\n## 第二十一條\n報廢須經核准。\n",
    "form.md": "# Order form\n\nSupplier: Birch Mills\n\nSite visit needed: ☐ Yes ☑ No\n\n"
    "Budget: $640⁽¹⁾\n\nSick leave: 10 days\n",
    "請購.md": "# 請購單\n\n申請人：林大同\n\n付款方式：☐ 現金 ☑ 匯款\n",
}


@pytest.fixture(scope="module")
def papers(tmp_path_factory):
    return write(tmp_path_factory.mktemp("papers"), FILES)


@pytest.mark.parametrize(
    ("question", "says", "omits"),
    [
        ("What does Article 8 say?", "$900", "Rent is due"),
        ("What does Article VII say?", "Rent is due", "$900"),
        ("Show me clause 2", "2. Invoices are payable", "ten days"),
        ("What does section 4.2 say?", "Tax is extra", "Prices"),
        ("Article 9 of the lease", "Doors lock", "Title passes"),
        ("第八條寫什麼？", "每季一次", "冷藏品"),
        ("倉管規則第八條之一", "冷藏品", "每季"),
        ("第21條的內容是什麼？", "報廢", "盤點"),
        ("Who is the supplier?", "Birch Mills", "Budget"),
        ("Which box is ticked for site visit?", "☑ No", "Birch"),
        ("申請人是誰？", "林大同", "匯款"),
        ("付款方式勾了哪一個？", "☑ 匯款", "林大同"),
    ],
)
def test_just_that_place_is_quoted(papers, question, says, omits):
    answer = ask(papers, question, thread=None)
    assert answer["status"] == "answered" and says in answer["text"] and omits not in answer["text"], answer["text"]


@pytest.mark.parametrize("question", ["What does Article 14 say?", "Article 8 of the charter", "Who is on sick leave?"])
def test_a_place_that_is_not_there_is_not_guessed(papers, question):
    assert ask(papers, question, thread=None)["status"] == "unanswered"


def test_a_clause_that_is_cut_short_says_so(papers):
    assert " …”" in ask(papers, "Article 8", thread=None)["text"]


def test_a_number_that_several_documents_have_gives_each_and_asks(papers):
    answer = ask(papers, "What does Article 9 say?", thread=None)
    assert answer["status"] == "partial" and all(it in answer["text"] for it in ("Doors", "Title passes", "Name the"))


def test_a_footnote_mark_is_no_figure(papers):
    assert [it["value"] for it in ask(papers, "What is the budget?", thread=None)["facts"]] == [640]


def test_a_search_finds_a_provision_however_it_is_written(tmp_path):
    assert hits(library(tmp_path, FILES), "第21條")[0] == hits(library(tmp_path, FILES), "Article 21")[0] == "規則.md"


def test_every_way_to_write_a_number_gives_one_provision():
    digits = "零一二三四五六七八九"
    for n in random.Random(3).sample(range(20, 100), 30):
        chinese = f"{digits[n // 10]}十{digits[n % 10].strip('零')}"
        spellings = [f"Article {n}", f"§{n}", f"第{chinese}條", f"第 {n} 條"]
        assert {mentioned(f"see {it} now").terms for it in spellings} == {opened_by(f"{n}. Text")[0].terms}
    assert opened_by("2.5 days are given") == [] and mentioned("第一條件") is None


def test_a_label_stays_with_its_sentence():
    assert sentences("2. Pay now. It is 5. Go.") == ["2. Pay now.", "It is 5.", "Go."]
