"""The checks that every study makes of its target and its predictors.

A stop may rest on the whole sample. A check that changes a value uses only the rows before it.

Signs
-----
Overlap
    The changes in the returns have an autocorrelation of -0.5 at the lag that they span.
Levels
    Prices, yields and gross returns barely move from row to row.
Percent
    The values are too large for decimals, or gain over 150% a year steadily.
Typos
    A jump is undone in the next period. Among more than ten assets it must be eightfold.
Splits
    A move matches a round ratio, is at least ten standard deviations, and dwarfs the asset's other
    moves. Among more than ten assets, far more jumps match such ratios than chance would give, or a
    calm asset falls by an exact ratio of 3 or more.
Rolls
    The price jumps where a column of labels or contract numbers changes.
Padding
    A stock whose price is unchanged for 2 months or quarters, 3 weeks or 10 days is not held until
    it moves again.
Smoothing
    The first autocorrelation of the returns is at least 0.05 in size and three standard errors, or
    0.15 and two.
Leaks
    A predictor's level or change has a rank correlation above 0.6, and above five standard errors,
    with the target or either of the next two returns. Or it is made of later returns, as a centred
    average is.
Foresight
    A stock's characteristic has a rank IC above 0.35 plus two standard errors in its first periods.
    Above 0.2 it gets a warning, and counts as a leak if it drops that return a period later.
Outliers
    A predictor's value lies 100 times the range of all earlier values beyond them, or three times
    for a code such as 9999. The first 13 values have nothing to be compared with.
"""
