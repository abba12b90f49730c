"""Many assets' backtests, by asset, by class and as portfolios."""
