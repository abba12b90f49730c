"""One timing recipe on six asset classes."""
