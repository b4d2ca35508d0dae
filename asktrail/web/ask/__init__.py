"""Asking in the browser: conversations, answers, feedback and the link that passes an answer on."""
