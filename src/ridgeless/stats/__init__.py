"""Statistics of forecasts, positions and returns. They know nothing of any study."""
