"""`asktrail serve`: the durable queue, its workers and the HTTP server."""
