"""Files to aligned dated tables."""
