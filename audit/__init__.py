"""The trail and threads."""
