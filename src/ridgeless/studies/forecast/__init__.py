"""The next period's forecast and position."""
