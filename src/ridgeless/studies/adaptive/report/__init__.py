"""The report of the adaptive model."""
