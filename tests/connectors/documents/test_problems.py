"""How a document that was not read in full is spoken of."""

import re

import pytest

from connectors.documents.problems import Problem, _sentences, worded
from connectors.text import has_han
from tests.workspaces import ask, write

FILES = {"travel.md": "# Travel\n\nA hotel may cost up to $170 a night.\n\n{% include steps.html %}\n"}


@pytest.mark.parametrize(
    ("question", "says"),
    [
        ("What is the parental leave policy?", "A part of “travel.md” could not be checked: the text that its website"),
        ("育嬰假有幾天？", "「travel.md」有部分內容無法查核：檔案裡沒有網站為 steps.html 填入的文字。"),
    ],
)
def test_a_decline_says_which_part_was_not_checked(tmp_path, question, says):
    answer = ask(write(tmp_path / "firm", FILES), question)
    assert says in answer["text"] and "not searched" not in answer["text"]
    assert {"source": "files", "outcome": "malformed", "may_be_hidden": False, "item": "travel.md"} in answer["gaps"]


def test_an_answer_from_such_a_document_says_what_it_lacks(tmp_path):
    text = ask(write(tmp_path / "firm", FILES), "What is the hotel limit?")["text"]
    assert "$170" in text and "travel.md could not be read in full (the text that its website" in text


def test_long_lists_of_pages_are_cut_in_both_languages():
    problems = [Problem("scanned_page", ("2", "3"), 5), Problem("chart", times=2)]
    assert worded(problems).startswith("pages 2, 3 and 3 more are scanned")
    assert worded(problems, "zh") == "第 2、3 及其他 3 頁是掃描影像，沒有可讀取的文字；其中有 2 張圖表未讀取"


def test_every_problem_has_chinese():
    for key in _sentences().keys() - {"comma", "semicolon", "more"}:
        said = worded([Problem(key, ("1",))], "zh")
        assert has_han(said) and not re.search("[a-z]+ [a-z]+", re.sub("`.*?`", "", said)), key
