"""Sends what a schedule found: to Slack, by email, to the inbox or to a file."""
