"""What a question's words can stand for in the asker's tables."""
