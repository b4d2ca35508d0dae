"""Reads spreadsheet formulas, and works out the everyday ones that a file holds no result for."""
