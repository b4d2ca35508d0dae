"""People's text stays text in each tracker's markup."""

import html
import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from connectors.sources.jira.markup import as_document, as_wiki
from connectors.sources.trello.writing import as_markdown

PIECES = [*"\\`*_~[]()<>#|&!{}+-=^?:. 1a借", "[~admin]", "{code}", "h1. ", "&#91;", "![a](b)", "@board", "(y)", "1. "]
LINES = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).map(str.strip).filter(bool)


@given(LINES)
def test_wiki_markup_reads_back_as_the_text_and_keeps_no_sign(line):
    assert html.unescape(wiki := as_wiki(line)) == line
    assert not re.search(r"[\\{}\[\]|!*_^~+#<]|\?\?|^h1\.|\(y\)|^-", re.sub(r"&#\d+;", "x", wiki))


@given(LINES)
def test_markdown_renders_as_the_text(line):
    _, inline, _ = MarkdownIt().enable("strikethrough").parse(as_markdown(line))
    assert {it.type for it in inline.children} == {"text"}
    assert "".join(it.content for it in inline.children).replace("\u2060", "") == line
    assert not re.search(r"(?<!\w)@board", as_markdown(line))


def test_a_document_holds_only_text_and_links_to_what_it_shows():
    first, second = as_document("[~admin] *now*\n\nhttps://a.example.com/answers/1")["content"]
    assert first["content"] == [{"type": "text", "text": "[~admin] *now*"}]
    assert second["content"][0]["marks"][0]["attrs"]["href"] == second["content"][0]["text"]


def test_ordinary_text_is_left_readable():
    text = "Old Quay had 1,200 loans (12%) on 2026-04-01: ask a@example.com"
    assert as_wiki(text) == as_markdown(text) == text
