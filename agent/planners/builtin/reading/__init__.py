"""Reads a clause as a question about tables: what its words can mean, how they fit together, and the query."""
