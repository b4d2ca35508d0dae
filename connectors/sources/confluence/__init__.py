"""Confluence as a source of documents."""
