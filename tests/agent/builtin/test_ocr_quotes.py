"""Whatever rests on a passage that was read by OCR says so."""

import json
from dataclasses import replace

import pytest

from connectors.documents.search.index import Index
from tests.fakes.model import call
from tests.workspaces import ask, write

RULES = "# Travel policy\n\n## Taxis\nA taxi may cost up to $40.\n\n## Hotels\nA hotel may cost up to $170 a night.\n"
NOTE = "“Travel policy” was read from a picture by OCR"


@pytest.fixture
def scan(tmp_path, monkeypatch):
    """Only its section on hotels is from a picture."""
    stored = Index._passages
    monkeypatch.setattr(
        Index,
        "_passages",
        lambda *args: tuple(replace(it, ocr=it.section in ("Hotels", "住宿")) for it in stored(*args)),
    )
    return write(tmp_path, {"travel.md": RULES, "差旅.md": "# 差旅辦法\n\n## 住宿\n住宿費每晚以二千元為限。\n"})


@pytest.mark.parametrize("question", ["What is the hotel limit?", "What is the travel policy?"])
def test_a_quote_says_so(scan, question):
    text = ask(scan, question)["text"]
    assert all(it in text for it in ("$170", "read by OCR)", NOTE)), text


def test_in_chinese(scan):
    assert "請核對原件" in ask(scan, "住宿費上限多少？")["text"]


def test_a_typed_passage_of_the_same_document_does_not(scan):
    text = ask(scan, "What is the taxi limit?")["text"]
    assert "$40" in text and "OCR" not in text


def test_the_closest_passage_says_so(scan):
    answer = ask(scan, "Do I need approval for a hotel?")
    assert answer["status"] == "unanswered" and "read by OCR" in answer["text"]


@pytest.mark.parametrize("part", [{"cite": "1.1"}, {"cite": "1", "text": "Staying over is fairly cheap."}])
def test_a_model_is_told_and_need_not_pass_it_on(scan, model, part):
    model.script = [call("search_documents", query="hotel"), call("answer", parts=[part])]
    assert NOTE in ask(scan, "Tell me of hotels")["text"]
    (seen,) = model.observations()
    assert '"ocr": true' in json.dumps(seen) and "picture" in seen["warnings"][0]
