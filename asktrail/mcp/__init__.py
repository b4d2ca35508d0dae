"""Serves other agents over the Model Context Protocol. Only `mcp` and `serve` import it, as the SDK is slow to load."""
