"""The charts, tables and findings of a backtest."""
