"""Complexity in the cross section: a ridge stochastic discount factor, or pooled forecasts."""
