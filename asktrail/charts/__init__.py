"""Charts of shown results: one description, which the page, Slack and reports all draw from."""
