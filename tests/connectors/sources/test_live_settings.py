import subprocess
import sys

import pytest

from config.loading import SettingsError, load_settings
from tests.connectors.sources.contract import SOURCE, workspace

SITE = "http://127.0.0.1:9"
JIRA = {"type": "jira", "url": SITE, "user": "bot@example.com", "token": "s3cr3t"}
CONFLUENCE = JIRA | {"type": "confluence"}
TRELLO = {"type": "trello", "api_url": SITE, "key": "s3cr3t", "token": "s3cr3t", "boards": ["aBcD1234"]}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (JIRA | {"type": "jirra"}, "sources.live.type: must be one of"),
        ({"url": SITE}, "sources.live.type: this key is required"),
        (JIRA | {"spaces": ["A"]}, "sources.live.spaces: unknown key"),
        (JIRA | {"token": "s3cr3t\nmore"}, "sources.live.token: must be one line"),
        (JIRA | {"projects": ["../myself"]}, "sources.live.projects.0: must be a project's key"),
        (JIRA | {"projects": []}, "sources.live.projects: "),
        (CONFLUENCE | {"spaces": ["../user"]}, "sources.live.spaces.0: must be a space's key"),
        (TRELLO | {"boards": ["x/../../members/me"]}, "sources.live.boards.0: must be a board's address"),
    ],
)
def test_a_mistake_is_named_without_the_token(tmp_path, source, message):
    with pytest.raises(SettingsError) as caught:
        load_settings(workspace(tmp_path, source))
    assert message in str(caught.value)
    assert "s3cr3t" not in str(caught.value)


@pytest.mark.parametrize(
    ("source", "pasted", "root"),
    [
        (JIRA, "/jira/software/projects/LIB/boards/1?view=x", ""),
        (JIRA, "/jira/browse/LIB-1", "/jira"),
        (CONFLUENCE, "/wiki/spaces/OPS/overview", "/wiki"),
        (CONFLUENCE, "/wiki/", "/wiki"),
    ],
)
def test_any_pages_address_stands_for_the_site(tmp_path, source, pasted, root):
    assert load_settings(workspace(tmp_path, source | {"url": SITE + pasted})).sources[SOURCE].url == SITE + root


def test_connecting_loads_no_client(tmp_path):
    script = """if True:
        import pathlib, sys
        from asktrail.workspace import Workspace
        from config.access import identify
        from connectors.connect import connect
        opened = Workspace(pathlib.Path(sys.argv[1]))
        print([connect(name, opened.site(identify(opened.settings, None))).live for name in "abc"])
        print({"requests", "jira", "atlassian"} & set(sys.modules))
    """
    workspace(tmp_path, JIRA, sources={"a": JIRA, "b": CONFLUENCE, "c": TRELLO})
    done = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == ["[True, True, True]", "set()"]
