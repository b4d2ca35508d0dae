"""Reads the files that Jira exports."""
