"""Bayesian ridge fits of many kinds, averaged in real time by their likelihood."""
