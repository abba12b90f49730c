import numpy as np
import pandas as pd
import pytest
from oracle import sample

import ridgeless as rl

R, X = sample(60)
WEIGHTS = np.ones((2, 5, 3))


def changed(table, rows, value):
    table = table.copy()
    table.iloc[rows] = value
    return table


OPTIONS = {
    "window must be a whole number of at least 2; got 1.5": {"window": 1.5},
    "horizon must be a whole number of at least 1; got 0": {"horizon": 0},
    "execution_lag must be a whole number of at least 0; got -1": {"execution_lag": -1},
    "seed must be a whole number of at least 0": {"seed": -1},
    "draws must be a whole number of at least 1; got True": {"draws": True},
    "threads must be a whole number": {"threads": 0},
    "expanding must be True or False; got 'False'": {"expanding": "False"},
    "sizes is empty. Give at least one": {"sizes": []},
    "Each of sizes must be a whole number": {"sizes": [0]},
    "ridge must hold finite numbers from 0": {"ridge": -1},
    'gamma must be "auto", a positive number': {"gamma": "fast"},
    "rounding noise. Lower gamma": {"gamma": 1e12},
    'device must be "auto", "cpu" or "cuda"': {"device": "tpu"},
    "features must be a function or one of": {"features": "cubic"},
    "weights apply to random features": {"features": "linear", "weights": WEIGHTS},
    "infinite size. Leave sizes out": {"features": "kernel", "sizes": 5},
    "sizes reach 4 features, but the predictors number 3": {"features": "linear", "sizes": 4},
    "sizes reach 11 features, but the weights make 10": {"weights": WEIGHTS, "sizes": 11},
    r"They must be \(draws, pairs, 3\)": {"weights": WEIGHTS[0]},
    "weights hold values that are not finite": {"weights": WEIGHTS * np.nan},
    "draws is 3, but the weights hold 2": {"weights": WEIGHTS, "draws": 3},
    'kernel" needs a rolling window. Leave out': {"features": "kernel", "expanding": True},
    "return_weights needs a rolling window": {"return_weights": True, "expanding": True},
    "a window of 23 needs at least 24 usable periods, and there are 23": {"window": 23},
    "12 with 6 more for the horizon .* at least 19 usable periods, and there are 17": {
        "horizon": 7
    },
    "Too few rows": {"horizon": 10**9},
    r"It must return \(rows, features\)": {"features": lambda x: x[:, 0]},
    "returned inf in row 0, column 0": {"features": lambda x: x + np.inf},
    "it looks ahead or is not repeatable": {"features": lambda x: x - x.mean(0)},
}
DATA = {
    "are a ndarray. Pass a pandas Series": (R.to_numpy(), X),
    "indexed by int64, not by date": (R.reset_index(drop=True), X),
    "two columns named 'a'": (R, X.set_axis(["a", "a", "b"], axis=1)),
    "'name' of the predictors holds .* not real numbers": (R, X.assign(name="text")),
    "'r0' of the returns is infinite at 1950-06": (changed(R, 5, np.inf), X),
    "gap at 1953-05 .* never taken as zero": (changed(R, 40, np.nan), X),
    "'x0' of the predictors has no value": (R, X.assign(x0=np.nan)),
    "typically 365 days apart": (R[::12], X),
    "values on only 2 dates": (R[:2], X),
    "two rows for 1950-01": (pd.concat([R, R[:1]]), X),
    "has values but no date": (R.set_axis(R.index.where(R.index != "1951-01")), X),
    "do not move in the first window": (R, X * 0),
}


@pytest.mark.parametrize("message", OPTIONS)
def test_bad_options(message):
    with pytest.raises(rl.InputError, match=message):
        rl.backtest(R, X, **OPTIONS[message])


@pytest.mark.parametrize("message", DATA)
def test_bad_data(message):
    with pytest.raises(rl.InputError, match=message):
        rl.backtest(*DATA[message])


def test_a_late_column_is_pointed_out():
    with pytest.warns(rl.RidgelessWarning, match="'x1' of the predictors starts at 1950-04"):
        rl.backtest(R, changed(X, (slice(3), 1), np.nan), features="linear")
