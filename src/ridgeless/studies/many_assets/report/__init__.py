"""The report on many assets."""
