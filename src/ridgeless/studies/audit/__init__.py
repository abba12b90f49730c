"""A backtest against each published objection to it.

`bootstrap_predictors` keeps the size of each shock, so it cannot detect a signal in the magnitude
of a fast-moving predictor. `shifted_predictors` can. A result that was loaded from a file has no
predictors, so it skips the tests that refit.

The tests below only describe, and have no p-value. The last four apply only to the rolling model
on one asset, with a horizon of 1.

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
