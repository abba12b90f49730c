"""Public data sets, and how each is downloaded and read."""
