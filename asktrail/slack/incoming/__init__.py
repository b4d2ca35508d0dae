"""Takes in what Slack sends: messages and pressed buttons."""
