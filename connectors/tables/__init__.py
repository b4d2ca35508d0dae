"""Spreadsheets as typed tables, and the sandbox that queries them."""
