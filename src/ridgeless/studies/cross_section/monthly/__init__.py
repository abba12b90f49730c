"""The next period's trades, from the settings of a cross section and the latest data."""
