"""Panels of stocks, from a long or a wide table to ranked characteristics and next returns."""
