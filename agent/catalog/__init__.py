"""What one asker may read, and the names in it."""
