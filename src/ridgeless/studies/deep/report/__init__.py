"""The report of `ridgeless deep`."""
