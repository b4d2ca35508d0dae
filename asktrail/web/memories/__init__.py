"""The pages of memories, and those of the stewards."""
