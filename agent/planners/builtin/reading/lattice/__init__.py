"""All that the words of a clause could mean, and the ways to cover it with those meanings."""
