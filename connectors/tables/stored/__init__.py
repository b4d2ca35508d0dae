"""Loaded tables on disk, and what is worked out from them there."""
