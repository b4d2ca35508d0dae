"""The pages that show what a person may ask about."""
