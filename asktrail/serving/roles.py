"""What each serving command takes on. All of them serve the web app and answer its questions."""

from enum import StrEnum


class Role(StrEnum):
    SERVE = "serve"  # also Slack, the schedules in the settings, and subscriptions
    UI = "ui"  # also subscriptions, each of which fires once however many workers there are
    REVIEW = "audit ui"  # sends nothing by the clock, since it may be looking at a copy of the store
