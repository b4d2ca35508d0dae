"""The calls with which the bot starts. `doctor` makes them too."""

from importlib.resources import files
from typing import Any

import yaml
from pydantic import SecretStr

from asktrail.slack.api import Api, Refused, SlackError
from config.loading import SettingsError


def team_of(api: Api) -> dict[str, Any]:
    team = _verified(api, "bot_token", "auth_test")
    if not team.get("bot_id"):
        raise SettingsError("slack.bot_token is not a bot's token. Use the Bot User OAuth Token, which starts xoxb-.")
    return team


def socket_address(api: Api, app_token: SecretStr) -> str:
    return str(_verified(api, "app_token", "apps_connections_open", app_token=app_token.get_secret_value())["url"])


def missing_scopes(api: Api) -> list[str]:
    """Those of the manifest that the bot's token lacks, if Slack says which it has."""
    manifest = yaml.safe_load(files(__package__).joinpath("manifest.yaml").read_text("utf-8"))
    granted = api.scopes()
    return [scope for scope in manifest["oauth_config"]["scopes"]["bot"] if granted and scope not in granted]


def _verified(api: Api, setting: str, method: str, **arguments: str) -> dict[str, Any]:
    try:
        return api.call(method, **arguments)
    except Refused as refusal:
        advice = "docs/operating/slack.md says where to find it"
        raise SettingsError(f"Slack refused slack.{setting} ({refusal}). {advice}.") from None
    except SlackError as error:
        raise SettingsError(f"Slack is not answering at {api.client.base_url} ({error}).") from None
