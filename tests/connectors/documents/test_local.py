"""Search with models that run on this machine."""

import json
import threading

import numpy as np
import pytest
import yaml

from config.loading import SettingsError, load_settings
from config.search import LocalSearchSettings
from connectors.deadline import Deadline
from connectors.documents.search import meaning
from connectors.documents.search.local import loading
from connectors.documents.search.local.fetch import downloaded
from connectors.documents.search.local.models import Reranker
from connectors.documents.search.local.transformer import Transformer
from tests.connectors.documents.helpers import hits, library
from tests.connectors.documents.tiny_models import WORDS, build, reference_states
from tests.workspaces import ask, run, write

HOTEL = {"travel.md": "# Travel\n\n## Hotels\nA hotel may cost up to $170 a night.\n\n## Taxis\nTaxis are paid for.\n"}


@pytest.fixture
def tiny(tmp_path):
    build(tmp_path / "model")
    return {"reranker": str(tmp_path / "model"), "embedder": str(tmp_path / "model")}


def workspace(folder, setting, files=HOTEL):
    return write(folder / "firm", files | {"asktrail.yaml": yaml.safe_dump({"local_search": setting})})


@pytest.mark.parametrize(("kind", "first", "second"), [("bert", 0, 1), ("xlm-roberta", 2, 0)])
def test_the_graph_computes_what_the_encoder_should(tmp_path, kind, first, second):
    weights = build(tmp_path / "model", kind=kind)
    ids = [WORDS.index(it) for it in "[CLS] hotel cost [SEP] a night [SEP]".split()]
    wanted = reference_states(weights, ids, [0] * 4 + [second] * 3, first)
    model = Transformer(tmp_path / "model", 512)
    assert np.abs(model.states(("Hotel cost", "a night")) - wanted).max() < 0.15
    assert len(model.states(("hotel", "night " * 500))) == 66 - first


def test_one_short_setting_switches_it_on(tmp_path):
    assert load_settings(workspace(tmp_path, True)).local_search == LocalSearchSettings()
    assert load_settings(workspace(tmp_path, False)).local_search is None
    with pytest.raises(SettingsError, match="full path"):
        load_settings(workspace(tmp_path, {"reranker": "./model"}))


@pytest.mark.parametrize("question", ["What is the hotel limit?", "Is there a sauna?"])
def test_an_answer_says_what_is_not_embedded_until_index_has_run(tmp_path, tiny, monkeypatch, question):
    monkeypatch.setattr(meaning, "EMBEDDING_SECONDS", 0)
    folder = workspace(tmp_path, tiny)
    assert "2 of 2 passages are not embedded yet" in ask(folder, question)["text"]
    if "hotel" in question:
        assert json.loads(run("index", "-w", folder, "--json").stdout) == {"documents": 1, "warnings": []}
        text = ask(folder, question, thread=None)["text"]
        assert "$170" in text and "embedded" not in text


@pytest.mark.parametrize(
    ("file", "content", "says"),
    [
        ("tokenizer.json", None, "has no tokenizer.json"),
        ("model.safetensors", "not weights", "damaged"),
        ("config.json", '{"model_type": "gpt2"}', "neither a BERT"),
    ],
)
def test_a_bad_model_leaves_the_keywords_and_is_named(tmp_path, tiny, file, content, says):
    path = tmp_path / "model" / file
    path.write_text(content) if content else path.unlink()
    answer = ask(workspace(tmp_path, tiny), "What is the hotel limit?")
    assert answer["status"] == "answered" and "$170" in answer["text"] and says in answer["text"]


def test_without_the_extra_the_answer_names_its_install_command(tmp_path, tiny, monkeypatch):
    monkeypatch.setattr(loading, "LIBRARIES", ("not_installed",))
    assert "pipx install --force '.[local]'" in ask(workspace(tmp_path, tiny), "What is the hotel limit?")["text"]


def test_a_question_does_not_wait_for_a_slow_download(tmp_path, tiny, monkeypatch):
    arrived = threading.Event()
    monkeypatch.setattr(meaning, "LOADING_SECONDS", 0.05)
    monkeypatch.setattr(loading, "_load", lambda *_: arrived.wait())
    text = ask(workspace(tmp_path, tiny), "What is the hotel limit?")["text"]
    arrived.set()
    assert "$170" in text and "still being fetched" in text


def test_a_reranker_with_no_chinese_leaves_a_chinese_search_as_it_was(tmp_path, tiny):
    texts = {f"{n}.md": f"# 規章\n\n{'加班' * n}須事先申請。" for n in range(1, 6)}
    local = library(tmp_path / "local", texts, local=LocalSearchSettings(**tiny))
    assert hits(local, "加班申請") == hits(library(tmp_path / "plain", texts), "加班申請")
    assert local.judge("加班申請", ["加班"], Deadline(60)) == [] != local.judge("hotel", ["a night"], Deadline(60))


def judging_by(monkeypatch, odds_of):
    monkeypatch.setattr(Reranker, "score", lambda _, question, text: odds_of(text))


def test_the_reranker_reads_the_headings_and_the_rows_that_match(tmp_path, tiny, monkeypatch):
    read = []
    judging_by(monkeypatch, lambda text: read.append(text) or 0.0)
    rows = "".join(f"| Item number {n} of the list | {n} |\n" for n in range(12))
    texts = {"a.md": f"# Travel\n\n## Limits\n| What | Cost |\n|---|---|\n{rows}| Hotel | 170 |\n"}
    hits(library(tmp_path / "index", texts, local=LocalSearchSettings(**tiny | {"embedder": None})), "hotel cost")
    [text] = read
    assert text.startswith("Travel\nLimits\n") and "What: Hotel | Cost: 170" in text and "number 11" not in text


@pytest.mark.parametrize(("odds", "first"), [(4.0, "a.md"), (-4.0, "b.md")])
def test_the_best_keyword_match_stays_first_unless_the_reranker_doubts_it(tmp_path, tiny, monkeypatch, odds, first):
    judging_by(monkeypatch, lambda text: 12.0 if "Travel" in text else odds)
    texts = {"a.md": "# Hotel cost\n\nThe hotel cost is paid.", "b.md": "# Travel\n\nA hotel may cost $170 a night."}
    office = library(tmp_path / "index", texts, local=LocalSearchSettings(**tiny | {"embedder": None}))
    assert hits(office, "hotel cost")[0] == first


@pytest.mark.skipif(
    not all(map(downloaded, LocalSearchSettings().model_dump().values())),
    reason="run python -m connectors.documents.search.local.fetch first",
)
def test_the_default_models(tmp_path):
    files = {
        "site.md": "# Site\n\n## Kiln\nThe kiln is relined every 18 months.\n\n## Gate\nThe gate is oiled in May.\n",
        "差旅.md": "# 差旅\n\n國內出差住宿費每晚以二千八百元為限。\n",
    }
    office = library(tmp_path / "index", files, local=LocalSearchSettings())
    assert not office.prepare(Deadline(600)).shortfall.error  # a search would not wait for them on a busy machine
    assert hits(office, "How much may a hotel cost per night on a domestic trip?") == ["差旅.md"]
    assert hits(office, "zebra") == []

    folder = workspace(tmp_path, True, files)
    answer = ask(folder, "How often does the kiln get a fresh lining?", thread=None)
    assert "18 months" in answer["text"]
    answer = ask(folder, "How often is the kiln rebuilt?", thread=None)
    assert "18 months" in answer["text"] and ("other words" in answer["text"] or "may not answer" in answer["text"])
    # The reranker is sure of this one too, but the vocabulary knows that abroad is not at home.
    assert ask(folder, "國外出差住宿費上限多少？", thread=None)["status"] == "unanswered"
