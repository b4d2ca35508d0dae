"""The pages for approving proposed tickets and comments."""
