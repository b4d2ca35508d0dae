"""What an endpoint's address says about the API that it speaks."""

from urllib.parse import urlsplit

from agent.planners.model.dialects import Chat, Dialect, Responses
from config.settings import ModelSettings

OPENAI = (".api.openai.com",)
AZURE = (".azure.com", ".azure.us", ".azure.cn", ".azure-api.net")
FIRST_WITH_RESPONSES = "2025-03-01"  # of Azure's versions; the undated ones sort after it


def dialect_for(settings: ModelSettings) -> Dialect:
    has_responses = _is_at(OPENAI + AZURE, settings) and (settings.api_version or "v1") >= FIRST_WITH_RESPONSES
    if settings.api == "responses" or (has_responses and not settings.api):
        return Responses()
    return Chat(is_openai=_is_at(OPENAI, settings) or is_azure(settings))


def is_azure(settings: ModelSettings) -> bool:
    return bool(settings.api_version) or _is_at(AZURE, settings)


def _is_at(domains: tuple[str, ...], settings: ModelSettings) -> bool:
    return f".{urlsplit(settings.base_url or 'https://api.openai.com').hostname}".endswith(domains)
