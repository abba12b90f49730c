"""The report on a cross-sectional study."""
