from contextlib import closing

import pytest

from asktrail.workspace import Workspace
from config.settings import ModelSettings
from tests.asktrail.answering.harness import answering_for
from tests.asktrail.serving.servers import SteadyModel
from tests.asktrail.slack.harness import isolate
from tests.workspaces import TODAY, library


@pytest.fixture(scope="module")
def answering(tmp_path_factory):
    groups = {"managers": ["boss@example.com", {"proxy": "leads"}]}
    server = {"identity_header": "X-Email", "groups_header": "X-Groups", "trusted_proxies": ["127.0.0.1"]}
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch)
        folder = library(
            tmp_path_factory.mktemp("library"), groups=groups, server=server, default_asker="d@example.com"
        )
        with closing(Workspace(folder)) as workspace, answering_for(workspace, TODAY) as answering:
            yield answering


@pytest.fixture
def held_model(answering, monkeypatch):
    """Every run stops after its first step, until the model is released."""
    with SteadyModel() as model:
        model.released.clear()
        settings = answering.workspace.settings.model_copy(update={"model": ModelSettings(**model.settings)})
        monkeypatch.setattr(answering.workspace, "settings", settings)
        yield model
        model.released.set()
