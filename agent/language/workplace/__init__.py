"""The everyday words in which people ask about rules at work, and the words that documents use for them."""
