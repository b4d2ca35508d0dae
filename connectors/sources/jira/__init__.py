"""Jira as a source of work items, from a live site or from an export."""
