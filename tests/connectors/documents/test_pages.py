"""`read_document` gives a long document, and a long list of documents, page by page."""

from tests.connectors.sources.contract import called
from tests.workspaces import write


def test_the_pages_of_a_document_hold_each_passage_once(tmp_path):
    rules = [f"Rule {n} says to {'keep quiet and ' * 30}go home." for n in range(50)]
    write(tmp_path, {"rules.md": "# Rules\n\n" + "".join(f"## Part {n}\n\n{it}\n\n" for n, it in enumerate(rules))})
    read, pages = [], [1]
    while pages[-1]:
        found = called(tmp_path, "read_document", document="rules.md", page=pages[-1]).data
        read += [it.text for it in found.documents[0].passages]
        pages.append(found.next_page)
    assert (read, pages) == (rules, [1, 2, 3, 4, 0])
    beyond = called(tmp_path, "read_document", document="rules.md", page=9)
    assert (beyond.outcome, beyond.message) == ("invalid_request", "It ends with page 4.")
    assert called(tmp_path, "read_document", document="rules.md", page=0).outcome == "invalid_request"


def test_the_list_goes_on_over_pages_and_names_what_could_not_be_read(tmp_path):
    write(tmp_path, {f"{n:03}.md": f"# Memo {n}\n\nHello.\n" for n in range(130)} | {"scan.pdf": b"%PDF-1.4 broken"})
    first, second = (called(tmp_path, "read_document", page=page) for page in (1, 2))
    assert (len(first.data.rows), first.data.total) == (100, 130)
    assert first.data.rows + second.data.rows == [[f"Memo {n}", f"{n:03}.md", None] for n in range(130)]
    assert [gap.item for gap in first.unread] == ["scan.pdf"]
