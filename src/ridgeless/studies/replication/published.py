"""The design and figures of Kelly, Malamud and Zhou, Journal of Finance 79(1), 2024."""

import numpy as np
import pandas as pd

CITATION = (
    "Kelly, Malamud and Zhou (2024), The Virtue of Complexity in Return Prediction, "
    "Journal of Finance 79(1)"
)
WINDOWS = (12, 60, 120)
DRAWS = 1000
GAMMA = 2.0
SIZE = 12_000
RIDGE = 1000.0
MONTHS_A_YEAR = 12
FIRST_MONTH = pd.Period("1930-01", "M")
LAST_MONTH_OF_FIRST_HALF = pd.Period("1974-12", "M")
LAST_MONTH = pd.Period("2020-12", "M")
IMPORTANCE_WINDOW = 12

TABLE_ONE = pd.DataFrame(
    [
        (12, "linear", 0.0, -97.64, -0.11, -1.0, -0.16, -1.6, None, None, 98.5, -0.9),
        (12, "linear", RIDGE, -0.038, 0.46, 4.4, 0.33, 3.1, None, None, 2.4, -0.1),
        (12, "complex", RIDGE, 0.006, 0.47, 4.5, 0.31, 2.9, 0.26, 2.5, 1.2, 2.5),
        (60, "linear", 0.0, -0.966, 0.00, 0.0, -0.07, -0.6, None, None, 35.8, -11.1),
        (60, "linear", RIDGE, -0.005, 0.44, 4.1, 0.10, 0.9, None, None, 1.4, -0.3),
        (60, "complex", RIDGE, 0.005, 0.42, 3.9, 0.25, 2.3, 0.27, 2.5, 0.5, 1.7),
        (120, "linear", 0.0, -0.266, 0.20, 1.8, 0.14, 1.2, None, None, 15.4, -6.5),
        (120, "linear", RIDGE, 0.001, 0.49, 4.4, 0.13, 1.2, None, None, 0.8, -0.9),
        (120, "complex", RIDGE, 0.003, 0.41, 3.7, 0.24, 2.2, 0.24, 2.2, 0.3, 0.9),
    ],
    columns=[
        *("window", "model", "ridge", "r2_paper", "sharpe", "sharpe_t"),
        *("information_ratio", "alpha_t", "information_ratio_vs_linear", "alpha_t_vs_linear"),
        *("max_loss", "skew"),
    ],
).set_index(["window", "model", "ridge"])

# Read from the plots of Figures 7 to 9, whose monthly mean and volatility are annualised here.
_PLOTTED_RIDGES = (1e-3, 1e-1, 1.0, 10.0, 100.0, 1000.0)
_PLOTTED = {
    (12, SIZE, "sharpe"): (0.401, 0.401, 0.401, 0.403, 0.417, 0.465),
    (12, SIZE, "information_ratio"): (0.273, 0.273, 0.273, 0.275, 0.283, 0.304),
    (12, SIZE, "alpha_t"): (2.56, 2.56, 2.56, 2.58, 2.65, 2.85),
    (12, SIZE, "expected_return"): 12 * np.array([341, 341, 340, 332, 300, 214]) / 1e4,
    (12, SIZE, "volatility"): 12**0.5 * np.array([295, 295, 294, 285, 249, 159]) / 1e3,
    (12, 120, "sharpe"): (0.206, 0.205, 0.209, 0.258, 0.307, 0.240),
    (12, 480, "sharpe"): (0.317, 0.317, 0.318, 0.340, 0.400, 0.332),
    (60, SIZE, "information_ratio"): (0.248, 0.248, 0.247, 0.246, 0.251, 0.241),
    (120, SIZE, "information_ratio"): (0.249, 0.249, 0.248, 0.247, 0.248, 0.227),
}
CURVE_POINTS = pd.DataFrame(
    [
        (*point, ridge, value)
        for point, values in _PLOTTED.items()
        for ridge, value in zip(_PLOTTED_RIDGES, np.asarray(values), strict=True)
    ],
    columns=["window", "size", "statistic", "ridge", "published_value"],
)

# The four largest bars of Figure 11.
IMPORTANCE = pd.DataFrame(
    {"r2_lost": [0.0190, 0.0126, 0.0075, 0.0039], "sharpe_lost": [0.128, 0.060, 0.041, -0.022]},
    index=pd.Index(["mkt", "ltr", "dfr", "infl"], name="predictor"),
)

STRATEGIES = pd.DataFrame(
    [
        (12, "floored", 0.54, None),
        (60, "floored", 0.50, None),
        (120, "floored", 0.49, None),
        (12, "mix", 0.53, 0.37),
    ],
    columns=["window", "strategy", "sharpe", "information_ratio"],
).set_index(["window", "strategy"])

POSITION_CORRELATIONS = {(12, 60): 0.90, (12, 120): 0.87, (60, 120): 0.97}
RECESSIONS_ANTICIPATED = (14, 15)


def beside(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """Our rows with a `published_` column for each of theirs, matched on their index."""
    return ours.join(theirs.add_prefix("published_"), on=list(theirs.index.names))
