"""The Slack bot, and scheduled reports to Slack."""
