"""A backtest against each published objection to it.

The manual's page on the audit lists the tests that have a p-value. These only describe. The last
four apply only to the rolling model on one asset, with a horizon of 1.

Descriptive tests
-----------------
publication_lag
    The largest fall in the Sharpe ratio when one predictor arrives a period late.
noisy_predictors
    The Sharpe ratio with noise of 0.25 standard deviations in every predictor.
weights
    The correlation of the weights on past returns with calm in the predictors.
reversal
    The mean t-statistic of the alpha on returns that are made to reverse.
aggregation
    The Sharpe ratio that is gained by averaging the draws.
effective_size
    The trace of the hat matrix, which counts the parameters that the fit really uses.
"""
