from tests.agent.conftest import folder, model  # noqa: F401
