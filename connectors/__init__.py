"""Tables, documents and projects, and the outcomes that they share."""
