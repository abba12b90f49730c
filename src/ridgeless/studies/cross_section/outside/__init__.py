"""Scores and models that are not ours, traded and judged as ours are."""
