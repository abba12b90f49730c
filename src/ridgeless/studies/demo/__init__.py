"""A first run, on data that need no download."""
