"""Gets messages to Slack, each of them once."""
