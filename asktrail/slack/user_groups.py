"""Who is in the Slack user groups that the settings name."""

import math
import time
from typing import TYPE_CHECKING

from asktrail.slack.audience import Record, email_of, objection_to_user
from config.groups import in_slack
from config.settings import Settings
from config.slack import SlackSettings

if TYPE_CHECKING:
    from asktrail.slack.api import Api

REFRESH_SECONDS = 10  # Slack allows 20 calls a minute, and workers share them
DIRECTORY_SECONDS = 600
TRUSTED_SECONDS = 600  # while Slack can't be read; after that its groups count as empty


class UserGroups:
    """One thread refreshes it, and any may read it."""

    def __init__(self) -> None:
        self.fault = ""
        self._ids: dict[str, list[str]] = {}  # by a group's name in the settings
        self._emails: dict[str, str] = {}  # by id; empty for someone whom the bot would turn away
        self._asked_for: tuple[set[str], SlackSettings | None] = set(), None
        self._tried_at = self._read_at = self._listed_at = -math.inf

    def filled_in(self, settings: Settings) -> Settings:
        """With the emails of those who are in a Slack group added to each group that lists it."""
        ids = self._ids if time.monotonic() - self._read_at < TRUSTED_SECONDS else {}
        groups = {}
        for name, members in settings.groups.items():
            emails = {self._emails.get(id, "") for group in in_slack(members) for id in ids.get(group, [])}
            groups[name] = [*members, *sorted(emails - {""})]
        return settings if groups == settings.groups else settings.model_copy(update={"groups": groups})

    def refresh(self, settings: Settings) -> None:
        """Asks Slack, if it is time to or the settings want something else."""
        names = {group for members in settings.groups.values() for group in in_slack(members)}
        if not (names and settings.slack):
            self.fault = ""
            return
        if (names, settings.slack) == self._asked_for and time.monotonic() - self._tried_at < REFRESH_SECONDS:
            return
        from asktrail.slack.api import Api, SlackError  # slow to import

        if settings.slack != self._asked_for[1]:
            self._listed_at = -math.inf  # who is turned away may have changed
        self._asked_for, self._tried_at = (names, settings.slack), time.monotonic()
        try:
            api = Api(settings.slack)
            self._read_groups(api, names)  # first, so that a removal doesn't wait for the directory
            self._read_directory(api, settings.slack)
        except SlackError as error:
            advice = " Give the app the scope usergroups:read, and install it again." * (str(error) == "missing_scope")
            self.fault = f"Slack did not list its user groups or their members ({error}).{advice}"
        else:
            unknown = ", ".join(sorted(names - self._ids.keys()))
            self.fault = unknown and f"Slack has no user group {unknown}, or it is disabled."

    def _read_groups(self, api: "Api", names: set[str]) -> None:
        groups: list[Record] = api.call("usergroups_list", include_users=True)["usergroups"]
        self._ids = {
            name: group.get("users") or []
            for name in names
            for group in groups
            if name == group["id"] or name.removeprefix("@").lower() == group["handle"].lower()
        }
        self._read_at = time.monotonic()

    def _read_directory(self, api: "Api", settings: SlackSettings) -> None:
        wanted = {id for ids in self._ids.values() for id in ids}
        if wanted <= self._emails.keys() and time.monotonic() - self._listed_at < DIRECTORY_SECONDS:
            return
        team, emails = api.call("auth_test"), dict.fromkeys(wanted, "")
        for user in api.listing("users_list", "members"):
            emails[user["id"]] = "" if objection_to_user(user, team, settings) else email_of(user)
        self._emails, self._listed_at = emails, time.monotonic()
