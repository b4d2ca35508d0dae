"""From a draft to an answer whose figures point at their cells."""
