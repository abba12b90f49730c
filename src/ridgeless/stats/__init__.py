"""Forecasts and returns to statistics."""
