"""Proves the trail whole, and signs or prunes it."""
