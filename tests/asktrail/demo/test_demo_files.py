"""The demo's questions need several steps only while its files keep these properties."""

import csv
from collections import Counter
from pathlib import Path

import asktrail
from config.access import identify
from config.loading import load_settings

DEMO = Path(asktrail.__file__).parent / "demo"


def test_the_requests_give_the_advertised_figures():
    rows = list(csv.DictReader((DEMO / "support" / "requests.csv").read_text("utf-8").splitlines()))
    assert Counter(row["Market"] for row in rows) == {"Hong Kong": 1640, "Taiwan": 1280, "Macau": 320}
    assert Counter(row["Category"] for row in rows).most_common(1)[0][0] == "Delivery Issue"
    assert {row["Created"][:4] for row in rows} == {"2026"}


def test_only_the_documents_lead_from_a_question_to_its_project():
    tracker = (DEMO / "tracker" / "jira.csv").read_text("utf-8").lower()
    assert [term for term in ("cdp", "hong kong", "香港", "delivery issue") if term in tracker] == []
    assert "cdp" not in (DEMO / "asktrail.yaml").read_text("utf-8").lower()


def test_each_role_reads_its_own_sources():
    settings = load_settings(DEMO)

    def closed(email):
        return [name for name, source in settings.sources.items() if not identify(settings, email).may_read(source)]

    assert closed(None) == ["finance"]
    assert closed("cfo@example.com") == []
    assert closed("guest@example.com") == ["tracker", "finance"]
