"""The kinds of model, in the groups that a report shows."""

import pandas as pd

NO_PREDICTOR = "No predictor"
LINES = "Straight lines"
CURVES = "Curves"
PAIRS = "Pairs"
SUMS = "Sums of a few terms"
COMPLEX = "Complex models"
DRIFTING = "Drifting slopes"

_GROUPS = {
    NO_PREDICTOR: ["mean", "drifting_mean"],
    LINES: ["one_line", "linear", "by_class"],
    DRIFTING: ["drifting_slopes"],
    CURVES: ["one_curve", "additive"],
    PAIRS: ["pair"],
    SUMS: ["sum"],
    COMPLEX: ["complex"],
}


def grouped(weights: pd.DataFrame) -> pd.DataFrame:
    """The weights by group, from the simplest to the most complex."""
    return pd.DataFrame({name: weights[kinds].sum(axis=1) for name, kinds in _GROUPS.items()})
