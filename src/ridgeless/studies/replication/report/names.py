"""What the replication's keys are called in its report."""

MODELS = {"market": "Scaled market", "linear": "Linear", "complex": "Complex"}
STRATEGIES = {
    "buy_and_hold": "Buy and hold",
    "market": "Scaled market",
    "complex": "Complex",
    "floored": "Complex, never short",
    "linear": "Linear, z = 1,000",
    "mix": "Mix of complex and linear",
}
SAMPLES = {
    "whole": "Whole sample",
    "first_half": "First half",
    "second_half": "Second half",
    "inflation_lagged": "Inflation lagged",
    "later": "After the paper",
}
FORECASTS = {"complex": "Complex", "trailing_mean": "Trailing mean"}
RULES = {"below_history": "all earlier months", "below_recent": "the 18 months before"}
PREDICTORS = {
    "dfy": "default yield spread",
    "infl": "inflation",
    "svar": "stock variance",
    "de": "dividend payout ratio",
    "lty": "long-term yield",
    "tms": "term spread",
    "tbl": "Treasury bill rate",
    "dfr": "default return spread",
    "dp": "dividend-price ratio",
    "dy": "dividend yield",
    "ltr": "long-term bond return",
    "ep": "earnings-price ratio",
    "bm": "book-to-market ratio",
    "ntis": "net equity issuance",
    "mkt": "last month's market return",
}
