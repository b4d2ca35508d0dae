"""Trello as a source of work items, from live boards or from an export."""
