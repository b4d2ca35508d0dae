"""Finds the rows that restate other rows, so that nothing is counted twice."""
