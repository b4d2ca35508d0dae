import io

from connectors.deadline import Deadline
from connectors.documents.reading.reader import read_document
from connectors.documents.search.library import Library
from connectors.documents.source import Entry
from connectors.text import Glossary

OFFICE = {
    "travel.md": "# Travel policy\n\n## Hotels\nA hotel may cost 4,500 a night.\n\n## Flights\nBook economy seats.",
    "terms.md": "# Terms\n\n| Short | Means |\n|---|---|\n| NPS | Net Promoter Score |\n| IT | The computer team |",
    "notes.md": "# Site notes\n\n## Lisbon\nThe kiln cracked. It is being relined.\n\n## Porto\nNothing to report.",
    "營運.md": "# 營運報告\n\n本季營收成長，主因是臺灣的新門市開幕。\n\n## 人事\n加班須事先申請。",
    "canteen.md": "# Canteen\n\nLunch is served from noon. The improvement project for the kitchen starts in May.",
}


def read(name, data, **hints):
    data = data.encode() if isinstance(data, str) else data
    return read_document(Entry(name, name, "1", bytes, **hints), data, Deadline(600))


def lines(reading):
    assert not reading.problems
    return [(passage.section, line) for passage in reading.passages for line in passage.text.split("\n")]


def saved(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


class Source:
    """Documents in memory. `before_fetch` may raise or wait."""

    def __init__(self, texts, before_fetch=lambda name: None):
        self.texts = dict(texts)
        self.before_fetch = before_fetch
        self.fetched = []

    def entries(self, deadline):
        return [Entry(name, name.split("/")[-1], text, self._fetcher(name)) for name, text in self.texts.items()]

    def _fetcher(self, name):
        def fetch():
            self.before_fetch(name)
            self.fetched.append(name)
            return self.texts[name].encode()

        return fetch


def library(folder, texts=OFFICE, glossary=None, **options):
    source = Source(texts) if isinstance(texts, dict) else texts
    return Library(folder, {"wiki": source}, Glossary(glossary or {}), **options)


def hits(library, query, k=5):
    return [hit.document for hit in library.search(query, k, Deadline(60)).hits]
