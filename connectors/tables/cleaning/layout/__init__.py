"""Finds the tables on a sheet, with their headers and records."""
