"""The places that data comes from: a folder of files, and the live services."""
