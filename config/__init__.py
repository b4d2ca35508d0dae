"""Settings, groups, and who may read what."""
