"""The settings of the Slack bot."""

from pydantic import PositiveInt

from config.sections import Section, Url
from config.sources import Token


class SlackSettings(Section):
    bot_token: Token
    app_token: Token | None = None  # Socket Mode
    signing_secret: Token | None = None  # signed HTTP
    api_url: Url = "https://slack.com/api/"
    allow_guests: bool = False
    allow_shared_channels: bool = False
    allow_unconfirmed_emails: bool = False  # for a workspace where everyone signs in by SSO
    questions_per_minute: PositiveInt | None = None  # the older place of server.questions_per_minute
