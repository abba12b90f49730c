"""The paper's 15 predictors, from Amit Goyal's spreadsheet."""

import os

import numpy as np
import pandas as pd

from ridgeless.data.dataset import Dataset
from ridgeless.errors import InputError

SOURCE = "Welch and Goyal (2008), updated by Amit Goyal"


def welch_goyal(path: str | os.PathLike[str] | None = None, lag_inflation: bool = True) -> Dataset:
    """The S&P 500's excess return and the paper's 15 predictors."""
    if path is None:
        raise InputError("Pass the path of a Welch-Goyal file.")
    if str(path).endswith(".csv"):
        raw = pd.read_csv(path, thousands=",")
    else:
        raw = pd.read_excel(path, "Monthly", engine="calamine")
    months = pd.to_datetime(raw.pop("yyyymm").astype(str), format="%Y%m").dt.to_period("M")
    raw = raw.set_axis(pd.PeriodIndex(months, name="month")).rename(columns=str.lower)
    raw = raw.rename(columns={"index": "price", "crsp_spvw": "ret"})
    predictors = pd.DataFrame(
        {
            "dfy": raw["baa"] - raw["aaa"],
            "infl": raw["infl"].shift(1) if lag_inflation else raw["infl"],
            "svar": raw["svar"],
            "de": np.log(raw["d12"] / raw["e12"]),
            "lty": raw["lty"],
            "tms": raw["lty"] - raw["tbl"],
            "tbl": raw["tbl"],
            "dfr": raw["corpr"] - raw["ltr"],
            "dp": np.log(raw["d12"] / raw["price"]),
            "dy": np.log(raw["d12"] / raw["price"].shift(1)),
            "ltr": raw["ltr"],
            "ep": np.log(raw["e12"] / raw["price"]),
            "bm": raw["b/m"],
            "ntis": raw["ntis"],
            "mkt": raw["ret"] - raw["rfree"],
        }
    ).dropna()
    return Dataset(predictors["mkt"].rename("market"), predictors, SOURCE)
