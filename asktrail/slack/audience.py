"""Who may be answered, and where."""

from typing import Any

from config.slack import SlackSettings

Record = dict[str, Any]  # a user, a channel or `auth.test`, as Slack gives it


def email_of(user: Record) -> str:
    """To be trusted only once there is no objection to the user."""
    return str(user.get("profile", {}).get("email") or "").strip().lower()


def objection_to_user(user: Record, team: Record, settings: SlackSettings) -> str | None:
    """Names the sentence that says why not."""
    enterprise = team.get("enterprise_id")
    is_sibling = enterprise and (user.get("enterprise_user") or {}).get("enterprise_id") == enterprise
    # Another organisation vouches for its own people's addresses, so no setting lets them in.
    if user.get("is_stranger") or user.get("deleted") or not (is_sibling or user.get("team_id") == team["team_id"]):
        return "outsider"
    if (user.get("is_restricted") or user.get("is_ultra_restricted")) and not settings.allow_guests:
        return "guest"
    if not email_of(user):
        return "no_email"
    # It can be false for people who sign in by SSO, whose address the identity provider vouches for.
    return (
        "unconfirmed_email"
        if user.get("is_email_confirmed") is False and not settings.allow_unconfirmed_emails
        else None
    )


def is_closed(channel: Record, settings: SlackSettings) -> bool:
    is_shared = channel.get("is_ext_shared") or channel.get("is_pending_ext_shared")
    return bool(is_shared) and not settings.allow_shared_channels
