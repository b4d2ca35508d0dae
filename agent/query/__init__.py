"""One typed plan for a table question: how it is read, compiled and said in words."""
