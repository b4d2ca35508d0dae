"""Drive folders in the document index."""

import docx
import pytest

from connectors.deadline import Deadline
from connectors.outcomes import SourceError
from tests.connectors.documents.helpers import saved
from tests.connectors.sources.google_office import outcomes
from tests.fakes import google as fake
from tests.fakes.google import ACCOUNT, SLIDES, doc_tab, paragraph
from tests.fakes.server import LOGIN_PAGE, Reply, status

ANN, BOB = "ann@example.com", "bob@example.com"


@pytest.fixture
def folder(google):
    google.use("google_drive", folders=[id := google.add_folder(readers={ACCOUNT, ANN, BOB})])
    return id


def titles(found):
    return sorted(hit.title for hit in found.hits)


def lines(google, name):
    document = google.library().read(name, Deadline(20))
    return [(passage.section, line) for passage in document.passages for line in passage.text.split("\n")]


def test_every_tab_of_a_doc_with_its_headings_and_chips(google, folder):
    struck = {"textRun": {"content": "90 ", "textStyle": {"strikethrough": True}}}
    person = {"person": {"personProperties": {"name": "Site lead", "email": "lead@example.com"}}}
    day = {"dateElement": {"dateElementProperties": {"displayText": "May 4, 2026"}}}
    state = {"dropdown": {"dropdownProperties": {"displayValue": "Agreed"}}}
    rules = [paragraph("Kilns", style="HEADING_1"), paragraph("Cool for ", struck, "30 hours if <b> & a < 5.")]
    inner = doc_tab("窯爐", paragraph("Ask ", person, " by ", day, ": ", state))
    notes = {"n1": {"content": [paragraph("Not on Sundays.")]}}
    google.add_doc(
        "Rules v1.2",
        doc_tab("Firing", *rules, children=[inner]),
        doc_tab("Glaze", "Stir it.", footnotes=notes),
        parent=folder,
    )
    assert lines(google, "Rules v1.2") == [
        ("Firing > Kilns", "Cool for 30 hours if <b> & a < 5."),
        ("窯爐", "Ask Site lead by May 4, 2026: Agreed"),
        ("Glaze", "Stir it."),
        ("Glaze", "Not on Sundays."),
    ]
    assert google.calls("/v1/")[0].query["suggestionsViewMode"] == "PREVIEW_WITHOUT_SUGGESTIONS"


def test_a_docs_table_keeps_each_cell_under_its_header(google, folder):
    rows = [["Site", "Kiln", "Hours"], ["North", "Old", "12"], ["", "New", "8"]]
    cells = [[{"content": [paragraph(text)], "tableCellStyle": {"rowSpan": 1}} for text in row] for row in rows]
    cells[1][0]["tableCellStyle"]["rowSpan"] = 2
    google.add_doc(
        "Kilns", doc_tab("Tab 1", {"table": {"tableRows": [{"tableCells": row} for row in cells]}}), parent=folder
    )
    assert lines(google, "Kilns")[-1] == ("", "Site: North | Kiln: New | Hours: 8")


def test_files_of_each_kind_at_any_depth_of_a_shared_drive_and_past_the_first_page(google):
    drive = google.add_folder()
    google.files[drive].drive, google.page_size = drive, 2
    inner = google.add_folder('it\'s ../ \\ "odd"', parent=drive, drive=drive)
    word = docx.Document()
    word.add_paragraph("The kiln is blue.")
    for place in (drive, inner):
        google.add(f"Word {place == drive}.docx", saved(word), parent=place, drive=drive)
    google.add("a/../營運.md", "窯爐 kiln 已修復。".encode(), parent=inner, drive=drive)
    google.add("Deck", "\ufeffThe kiln is tall.", SLIDES, parent=inner, drive=drive)
    google.add("Binned.txt", b"The kiln is gone.", parent=drive, drive=drive, trashed=True)
    google.add("passwords.txt", b"The kiln opens with 1234.", parent=drive, drive=drive)
    google.add("kiln.mp3", b"ID3", parent=drive, drive=drive)
    google.add("Elsewhere.txt", b"The kiln is far.")
    google.use("google_drive", folders=[f"https://drive.google.com/drive/u/0/folders/{drive}?usp=sharing", inner])
    found = google.search("kiln")
    assert titles(found) == ["Deck", "Word False", "Word True", "a .. 營運"] and not found.gaps
    assert titles(google.search("窯爐")) == ["a .. 營運"]


def test_only_what_changed_is_fetched_and_what_is_gone_is_not_found(google, folder):
    ids = [google.add_doc(name, "The kiln is cold.", parent=folder) for name in ("Same", "Edited", "Removed")]
    upload = google.files[google.add("Reshared.txt", b"The kiln is cold.", parent=folder)]
    assert len(google.search("cold").hits) == 4
    google.files[ids[1]].content["tabs"] = [doc_tab("Tab 1", "The kiln is hot.")]
    google.files[ids[1]].version = upload.version = 2
    google.files[ids[2]].trashed = True
    google.requests.clear()
    assert titles(google.search("cold")) == ["Reshared", "Same"] and titles(google.search("hot")) == ["Edited"]
    assert [it.path for it in google.calls("/v1/")] == [f"/v1/documents/{ids[1]}"] and not google.calls(upload.id)


@pytest.mark.parametrize(
    ("fault", "outcome"),
    [
        (fake.EXPORT_TOO_LARGE, "malformed"),
        (fake.drive_error(403, "cannotExportFile", "This file cannot be exported by the user."), "permission_denied"),
        (LOGIN_PAGE, "malformed"),
        (status(403, "Blocked by the proxy"), "unavailable"),
    ],
)
@pytest.mark.parametrize("kind", [("Deck", "Kiln.", SLIDES), ("Note.txt", b"Kiln."), ("Doc", {"tabs": []}, fake.DOC)])
def test_a_document_that_fails_is_a_gap_until_it_works(google, folder, kind, fault, outcome):
    google.add_doc("Rules", "The kiln is cold.", parent=folder)
    google.fail(fault, path=(id := google.add(*kind, parent=folder)), times=1)
    found = google.search("kiln")
    assert titles(found) == ["Rules"] and outcomes(found.gaps) == [outcome] and found.gaps[0].item.endswith(id)
    google.search("kiln")
    assert len(google.calls(id)) == 2


def test_a_hidden_folder_is_a_gap_and_the_others_answer(google, folder):
    google.add_doc("Rules", "The kiln is cold.", parent=folder)
    google.declared["folders"].append(google.add_folder(readers=set()))
    found = google.search("kiln")
    assert titles(found) == ["Rules"]
    assert [(gap.outcome, gap.may_be_hidden) for gap in found.gaps] == [("not_found", True)]


@pytest.mark.parametrize(
    ("page", "outcome"),
    [
        (Reply({"files": [], "incompleteSearch": True}), "unavailable"),
        (Reply({}), "malformed"),
        (Reply({"files": [{"id": "../../about", "name": "a.txt", "mimeType": "text/plain"}]}), "malformed"),
    ],
)
def test_part_of_a_listing_never_passes_for_the_whole(google, folder, page, outcome):
    google.page_size = 1
    for name in ("One", "Two"):
        google.add_doc(name, "The kiln is cold.", parent=folder)
    google.search("kiln")
    google.fail(page, path="/drive/", after=2, times=1)
    found = google.search("kiln")
    assert not found.hits and outcomes(found.gaps) == [outcome]
    assert len(google.search("kiln").hits) == 2 and len(google.calls("/v1/")) == 2


def test_check_finds_that_only_the_docs_api_is_off(google, folder):
    google.add_doc("Rules", "The kiln is cold.", parent=folder)
    assert ACCOUNT in google.connection().documents.check(Deadline(20))
    google.fail(fake.API_DISABLED, path="/v1/")
    with pytest.raises(SourceError, match="Google Docs API is off"):
        google.connection().documents.check(Deadline(20))


def test_each_asker_searches_only_what_google_shows_them(google, folder):
    google.users, google.delegated = {ANN, BOB}, {"drive.readonly"}
    google.add_doc("Rules", "The kiln is cold.", parent=folder, readers={ACCOUNT, ANN, BOB})
    private = google.add_doc("Takeover", "The kiln is for sale.", parent=folder, readers={ACCOUNT, ANN})
    assert len(google.search("kiln").hits) == 2  # indexed as the account, before the option was set
    google.declared["asker_permissions"] = True
    assert titles(google.search("kiln", ANN)) == ["Rules", "Takeover"]
    assert titles(google.search("kiln", BOB)) == ["Rules"]
    with pytest.raises(SourceError) as raised:
        google.library(BOB).read("Takeove", Deadline(20))
    assert private not in raised.value.detail
    google.requests.clear()
    assert len(google.search("kiln", ANN).hits) == 2 and not google.calls("/v1/")
    google.files[private].readers.remove(ANN)
    assert titles(google.search("kiln", ANN)) == ["Rules"]
    nobody = google.search("kiln")
    assert not nobody.hits and outcomes(nobody.gaps) == ["permission_denied"]


def test_text_that_one_asker_may_download_is_not_shown_to_another_who_may_not(google, folder):
    google.users, google.delegated, google.declared["asker_permissions"] = {ANN, BOB}, {"drive.readonly"}, True
    id = google.add("Plan.txt", b"The kiln is for sale.", parent=folder, readers={ANN, BOB})
    assert google.search("kiln", ANN).hits
    google.fail(fake.drive_error(403, "cannotDownloadFile", "This file cannot be downloaded by the user."), path=id)
    found = google.search("kiln", BOB)
    assert not found.hits and outcomes(found.gaps) == ["permission_denied"]
