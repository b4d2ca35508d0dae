"""Reading a question: word lists, periods and the linker."""
