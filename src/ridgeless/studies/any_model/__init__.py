"""Timing by a scikit-learn model, a named rival, or forecasts that were made elsewhere."""
