"""The `fairc` command. It calls the public API, and holds no analysis."""
