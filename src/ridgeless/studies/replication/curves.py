"""The numbers behind Figures 7 to 9 and 11."""

import numpy as np
import pandas as pd

from ridgeless.stats.monte_carlo import monte_carlo_error
from ridgeless.studies.backtest.result import Study
from ridgeless.studies.replication import published


def curves(study: Study) -> pd.DataFrame:
    """Each statistic's mean over draws and its `_error`, a row per size and ridge."""
    means = study.metrics.mean("draw").to_dataframe(["size", "ridge"])
    errors = study.metrics.map(monte_carlo_error).to_dataframe(["size", "ridge"])
    table = means.join(errors.add_suffix("_error")).reset_index()
    table.insert(0, "window", study.settings.window)
    table.insert(2, "complexity", table["size"] / study.settings.window)
    return table


def curve_points(all_curves: pd.DataFrame) -> pd.DataFrame:
    """Our curves at the points read from the paper's plots, interpolated in log size."""
    points = published.CURVE_POINTS[published.CURVE_POINTS["window"].isin(all_curves["window"])]
    lines = all_curves.groupby(["window", "ridge"])

    def read(suffix: str) -> list[float]:
        values = []
        for window, size, statistic, ridge, _ in points.itertuples(index=False):
            line = lines.get_group((window, ridge))
            values.append(np.interp(np.log(size), np.log(line["size"]), line[statistic + suffix]))
        return values

    return points.assign(value=read(""), value_error=read("_error")).reset_index(drop=True)


def importance(undropped: Study, dropped: dict[str, Study]) -> pd.DataFrame:
    """The R² and Sharpe ratio lost without each predictor, the largest loss of R² first."""
    rows = []
    for predictor, study in dropped.items():
        lost = undropped.headline - study.headline
        lost_by_draw = (undropped.metrics - study.metrics).isel(size=-1, ridge=-1)
        row: dict[str, str | float] = {"predictor": predictor}
        for name, statistic in (("r2_lost", "r2_paper"), ("sharpe_lost", "sharpe")):
            row[name] = float(lost[statistic])
            row[f"{name}_error"] = float(monte_carlo_error(lost_by_draw[statistic]))
        rows.append(row)
    table = pd.DataFrame(rows).sort_values("r2_lost", ascending=False, ignore_index=True)
    return published.beside(table, published.IMPORTANCE)
