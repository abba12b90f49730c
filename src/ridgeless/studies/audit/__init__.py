"""A backtest against each published objection to it."""
