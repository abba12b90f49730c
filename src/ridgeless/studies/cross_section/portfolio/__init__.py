"""From scores to positions: limits, costs, how fast to trade, and the accounts."""
