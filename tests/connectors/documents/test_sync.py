import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from config.sources import FilesSettings
from connectors.deadline import Deadline
from connectors.documents import limits
from connectors.documents.search import indexer
from connectors.documents.search.index import open_index, prepare
from connectors.documents.search.library import Library
from connectors.outcomes import Outcome, SourceError
from connectors.sources.files.documents import DocumentFiles
from connectors.sources.files.listing import list_files
from connectors.text import Glossary
from tests.connectors.documents.helpers import OFFICE, Source, hits, library, read


def gaps(library, seconds=60):
    return [(gap.outcome, gap.item) for gap in library.search("kiln", 5, Deadline(seconds)).gaps]


def failing(outcome, on="notes.md"):
    def before_fetch(name):
        if name == on:
            raise SourceError(outcome, "no luck")

    return before_fetch


def test_only_changes_are_read(tmp_path):
    source, progress = Source(OFFICE), []

    def ask(query):
        source.fetched.clear()
        progress.clear()
        return hits(library(tmp_path, source, progress=lambda *counts: progress.append(counts)), query)

    assert (ask("kiln"), progress[0], progress[-1]) == (["notes.md"], (0, 5), (5, 5))
    assert (ask("kiln"), source.fetched, progress) == (["notes.md"], [], [])
    source.texts["notes.md"] = "The pump leaks."
    del source.texts["travel.md"]
    assert (ask("pump"), source.fetched) == (["notes.md"], ["notes.md"])
    assert ask("kiln") == ask("hotel") == []


def test_an_unreadable_file_is_a_gap_each_time_and_read_once(tmp_path):
    source = Source(OFFICE | {"broken.docx": "no"})
    assert gaps(library(tmp_path, source)) == gaps(library(tmp_path, source)) == [(Outcome.MALFORMED, "broken.docx")]
    assert source.fetched.count("broken.docx") == 1


@pytest.mark.parametrize(("outcome", "item"), [(Outcome.TIMEOUT, "notes.md"), (Outcome.RATE_LIMITED, "")])
def test_a_failed_fetch_hides_old_text_and_is_retried(tmp_path, outcome, item):
    hits(library(tmp_path), "kiln")
    source = Source(OFFICE | {"notes.md": "The kiln is mended."}, failing(outcome))
    troubled = library(tmp_path, source)
    assert (hits(troubled, "kiln"), hits(troubled, "hotel"), gaps(troubled)) == ([], ["travel.md"], [(outcome, item)])
    with pytest.raises(SourceError) as raised:
        troubled.read("notes.md", Deadline(60))
    assert raised.value.outcome is outcome
    source.before_fetch = lambda name: None
    assert (hits(troubled, "mended"), gaps(troubled)) == (["notes.md"], [])


def test_a_source_that_cannot_be_listed_is_not_searched_or_called_empty(tmp_path):
    class Down:
        def entries(self, deadline):
            raise SourceError(Outcome.AUTH_FAILED, "expired")

    hits(library(tmp_path), "kiln")
    both = Library(tmp_path, {"wiki": Down(), "other": Source({"a.md": "A kiln."})}, Glossary({}))
    assert (hits(both, "kiln"), gaps(both)) == (["a.md"], [(Outcome.AUTH_FAILED, "")])
    with pytest.raises(SourceError) as raised:
        both.read("notes.md", Deadline(60))
    assert raised.value.outcome is Outcome.AUTH_FAILED


def test_work_before_the_deadline_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(indexer, "STALLED_SECONDS", 0.1)
    release = threading.Event()
    hung = Source(OFFICE, lambda name: name == "canteen.md" and release.wait())
    hits(library(tmp_path / "warm"), "kiln")  # imports the readers
    found = library(tmp_path, hung).search("kiln", 5, Deadline(1))
    assert [hit.document for hit in found.hits] == ["notes.md"]
    assert [(gap.outcome, gap.detail[:6]) for gap in found.gaps] == [(Outcome.TIMEOUT, "1 of 5")]
    assert gaps(library(tmp_path, source := Source(OFFICE))) == []
    assert source.fetched == ["canteen.md"]
    release.set()


@pytest.mark.parametrize("shared", [True, False])
def test_many_askers_at_once(tmp_path, shared):
    one = library(tmp_path, source := Source(OFFICE))
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda _: hits(one if shared else library(tmp_path, source), "kiln"), range(16)))
    assert found == [["notes.md"]] * 16
    assert len(source.fetched) == 5


def test_a_damaged_index_is_rebuilt(tmp_path):
    hits(library(tmp_path), "kiln")
    next(tmp_path.glob("*.db")).write_bytes(b"rubbish" * 1_000)
    assert hits(library(tmp_path), "kiln") == ["notes.md"]


def test_a_changed_figure_in_the_index_is_never_quoted(tmp_path):
    def both():
        return Library(tmp_path, {"wiki": Source(OFFICE), "other": Source({"a.md": "A boat."})}, Glossary({}))

    hits(both(), "hotel")
    [path] = [it for it in tmp_path.glob("*.db") if b"4,500 a night.Hotels" in it.read_bytes()]
    path.write_bytes(path.read_bytes().replace(b"4,500 a night.Hotels", b"9,500 a night.Hotels"))
    found = both().search("hotel", 5, Deadline(60))
    assert (found.hits[0].passages[0].text, found.gaps) == ("A hotel may cost 4,500 a night.", ())


def test_an_index_of_an_earlier_release_is_made_again(tmp_path):
    hits(library(tmp_path), "kiln")
    with closing(sqlite3.connect(next(tmp_path.glob("*.db")))) as earlier:
        earlier.executescript("ALTER TABLE passages DROP COLUMN checksum; PRAGMA application_id = 0")
    assert hits(library(tmp_path), "kiln") == ["notes.md"]


def test_a_folder_with_its_encoding_and_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 100)
    (folder := tmp_path / "wiki").mkdir()
    (folder / "A.TXT").write_bytes("Цена kiln.".encode("cp1251"))
    (folder / "big.md").write_text("kiln " * 100)
    (folder / "other.csv").write_text("kiln")

    def files(encoding):
        settings = FilesSettings(type="files", path="wiki", encoding=encoding)
        return library(tmp_path / "index", DocumentFiles(list_files(folder, tmp_path), settings))

    assert gaps(files("ascii")) == [(Outcome.MALFORMED, "wiki/A.TXT"), (Outcome.MALFORMED, "wiki/big.md")]
    assert hits(files("cp1251"), "цена") == ["wiki/A.TXT"]


def test_a_long_lived_process_sees_each_change_to_a_folder(tmp_path):
    (folder := tmp_path / "wiki").mkdir()

    def found():
        files = DocumentFiles(list_files(folder, tmp_path), FilesSettings(type="files", path="wiki"))
        return hits(library(tmp_path / "index", files), "kiln")

    (folder / "a.md").write_text("A kiln.")
    (folder / "b.md").write_text("A pump.")
    assert found() == found() == ["wiki/a.md"]
    (folder / "a.md").rename(folder / "c.md")
    assert found() == ["wiki/c.md"]
    (folder / "c.md").write_text("An oven.")
    (folder / "b.md").write_text("One kiln.")
    assert found() == ["wiki/b.md"]
    # Built again by another process, with as many documents but in another order.
    (folder / "c.md").unlink()
    (folder / "d.md").write_text("A gate.")
    shutil.rmtree(tmp_path / "index")
    assert found() == ["wiki/b.md"]
    shutil.rmtree(tmp_path / "index")
    entries = DocumentFiles(list_files(folder, tmp_path), FilesSettings(type="files", path="wiki")).entries(
        Deadline(60)
    )
    with open_index(indexer.Indexer(tmp_path / "index", "wiki", Source({}), print).path, write=True) as index:
        index.add([prepare(it, read(it.name, it.fetch())) for it in reversed(entries)])
    assert found() == ["wiki/b.md"]
