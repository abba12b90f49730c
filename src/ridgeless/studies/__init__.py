"""The questions users ask, answered as labelled results."""
