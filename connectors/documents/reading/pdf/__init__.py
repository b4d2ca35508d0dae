"""What a reader sees on the pages of a PDF."""
