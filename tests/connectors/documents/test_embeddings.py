import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from config.settings import EmbeddingSettings
from connectors.deadline import Deadline
from tests.connectors.documents.helpers import OFFICE, hits, library

MEANINGS = [("hotel", "lodging"), ("kiln", "furnace"), ("lunch", "meal"), ("zebra",)]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        self.server.texts += texts
        self.server.running.wait()
        vectors = [[1.0] + [2.0 * any(x in text.lower() for x in words) for words in MEANINGS] for text in texts]
        data = [{"object": "embedding", "index": n, "embedding": vector} for n, vector in enumerate(vectors)]
        status, body = self.server.reply or (200, json.dumps({"data": data[::-1]}))
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.texts, server.reply, server.running = [], None, threading.Event()
        server.running.set()
        server.handle_error = lambda *args: None
        server.settings = EmbeddingSettings(name="small", base_url=f"http://127.0.0.1:{server.server_port}/v1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.running.set()
        server.shutdown()


def test_meaning_and_keywords_both_find(tmp_path, endpoint):
    office = library(tmp_path, embeddings=endpoint.settings)
    (hit,) = office.search("lodging", 5, Deadline(60)).hits
    assert (hit.document, [passage.section for passage in hit.passages]) == ("travel.md", ["Hotels"])
    assert hits(office, "NPS") == ["terms.md"]
    assert hits(office, "zebra") == []


def test_only_new_passages_are_sent(tmp_path, endpoint):
    hits(library(tmp_path, embeddings=endpoint.settings), "furnace")
    endpoint.texts.clear()
    changed = library(tmp_path, OFFICE | {"notes.md": "All well."}, embeddings=endpoint.settings)
    assert hits(changed, "furnace") == []
    assert endpoint.texts == ["furnace", "notes\n\nAll well."]


@pytest.mark.parametrize(
    "reply", [(401, '{"error": {"message": "bad key sk-secret"}}'), (429, "{}"), (200, "<html>"), (200, '{"data": []}')]
)
def test_a_failing_endpoint_leaves_keywords_and_says_so(tmp_path, endpoint, monkeypatch, reply):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    endpoint.reply = reply
    found = library(tmp_path, embeddings=endpoint.settings).search("kiln", 5, Deadline(60))
    assert [hit.document for hit in found.hits] == ["notes.md"]
    assert "endpoint" in found.shortfall.error.detail and "sk-secret" not in repr(found)


def test_a_hung_endpoint_leaves_time_to_answer(tmp_path, endpoint):
    office = library(tmp_path, embeddings=endpoint.settings)
    hits(office, "kiln")
    endpoint.running.clear()
    found = office.search("kiln", 5, Deadline(1))
    assert [hit.document for hit in found.hits] == ["notes.md"] and "time limit" in found.shortfall.error.detail
