"""What each table means: what a row is, and how it stands to other tables."""
