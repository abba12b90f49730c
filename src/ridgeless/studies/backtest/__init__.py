"""The paper's rolling backtest, over model size, shrinkage and random draws."""
