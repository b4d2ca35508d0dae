"""Gives each column its type, unit and scale."""
