from pathlib import Path

import pytest

from asktrail.schedules.audience import kept_from
from config.settings import Settings

OWNER, PEER, CLERK = "owner@example.com", "peer@example.com", "clerk@example.com"
SETTINGS = {
    "groups": {"leads": [OWNER, PEER]},
    "slack": {"bot_token": "xoxb-test"},
    "sources": {
        "notices": {"type": "files", "path": "notices", "public": True},
        "open": {"type": "files", "path": "open"},
        "closed": {"type": "files", "path": "closed", "readers": ["leads"]},
        "ruled": {"type": "files", "path": "ruled"},
        "live": {"type": "jira", "url": "http://127.0.0.1:9", "token": "t", "asker_permissions": True},
    },
    "tables": {"cases": {"source": "ruled", "row_readers": {"leads": "all", CLERK: "site = 'a'"}}},
}


@pytest.mark.parametrize(
    ("to", "kept"),
    [
        ([{"file": "out/report.md"}], set()),
        ([{"slack": OWNER.upper()}], set()),
        ([{"slack": PEER}], {"live"}),
        ([{"slack": CLERK}], {"live", "closed", "ruled"}),
        ([{"slack": PEER}, {"slack": CLERK}], {"live", "closed", "ruled"}),
        ([{"slack": "#general"}], {"live", "closed", "ruled", "open"}),
        ([{"file": "closed/report.md"}], {"live", "ruled"}),
        ([{"file": "closed/../open/report.md"}], {"live", "ruled", "closed"}),
    ],
)
def test_a_schedule_reads_only_what_every_recipient_may_see(to, kept):
    settings = Settings(**SETTINGS, schedules={"it": {"cron": "0 9 * * *", "question": "q", "as": OWNER, "to": to}})
    assert set(kept_from(settings.schedules["it"], settings, Path("/workspace"))) == kept


@pytest.mark.parametrize("source", ["closed", "ruled", "live"])
def test_a_source_that_limits_its_readers_cannot_be_public(source):
    sources = SETTINGS["sources"] | {source: SETTINGS["sources"][source] | {"public": True}}
    with pytest.raises(ValueError, match="can't be `public`"):
        Settings(**SETTINGS | {"sources": sources})
