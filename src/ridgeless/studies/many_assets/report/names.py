"""What a reader calls each class and strategy."""

from ridgeless.studies.many_assets.classes import ALL, OVERALL

CLASS_NAMES = {
    "us_equities": "US equities",
    "international_equities": "International equities",
    "bonds": "Bonds",
    "commodities": "Commodities",
    "currencies": "Currencies",
    "interest_rates": "Interest rates",
    "futures": "Futures",
    ALL: "All assets",
    OVERALL: "All classes",
}
STRATEGY_NAMES = {
    "model": "Largest model",
    "always_long": "Always long",
    "trailing_mean": "Trailing mean",
    "shifted": "Shifted predictors",
}
SHARED_NAMES = {
    "model": "Model",
    "baseline": "Baseline",
    "always_long": "Always long",
    "rolling": "The paper's model",
    "trailing_mean": "Trailing mean",
    "shifted": "The paper's, shifted",
}


def class_name(name: str) -> str:
    """A class's name as the report prints it."""
    return CLASS_NAMES.get(name, name)
