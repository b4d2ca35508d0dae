from tests.agent.conftest import model  # noqa: F401
