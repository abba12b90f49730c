"""One period's choice of weights: near a target, within limits, and mindful of costs."""
