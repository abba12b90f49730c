"""The jobs that features.py times. To add one, write a function of (size, folder, data)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import baselines
import numpy as np
import pandas as pd
from common import persistent_sample, timed
from threadpoolctl import threadpool_limits

import ridgeless as rl

NUMPY = "the same fits in batched NumPy"
ROLLING, AS_FLAGS = {"model": "rolling"}, ("--model", "rolling")
FEATURES = {}


@dataclass(frozen=True)
class Feature:
    """`size` is the small size, counted in `unit`. Without a unit there is no large one."""

    make: Callable
    size: int
    unit: str
    baseline: str
    needs_data: bool


@dataclass(frozen=True)
class Job:
    """A Python call, the command that does the same, and a function for the baseline's seconds."""

    python: Callable | None = None
    command: Sequence = ()
    baseline: Callable | None = None


def feature(size=1, unit="", baseline=NUMPY, needs_data=False):
    def register(make):
        FEATURES[make.__name__] = Feature(make, size, unit, baseline, needs_data)

    return register


def against_numpy(call, *command):
    recorded = baselines.SameFits(call)
    return Job(recorded, command, recorded.seconds)


def signals(folder, rows, predictors=11, days=False):
    """Decimal returns and predictors, the return among them, and the arguments to read them."""
    returns, table = persistent_sample(rows - 1, predictors - 1, seed=rows)
    dates = pd.date_range(end="2023-12-31", periods=rows, freq="B" if days else "ME", name="date")
    table = table.add_prefix("x").assign(target=returns * (0.01 if days else 0.04)).set_axis(dates)
    table.to_csv(folder / "data.csv")
    return (table["target"], table), (folder / "data.csv", "--target", "target")


def months(folder, forecasts, window=12):
    """Enough rows for so many forecasts after the warm-up."""
    return signals(folder, forecasts + window + 37)


def summarised(study, *arguments, **options):
    """Some statistics are computed only when asked for."""
    return lambda: study(*arguments, **options).summary()


@feature(baseline="")
def usage(size, folder, data):
    return Job(command=["--help"])


@feature(baseline="")
def demo(size, folder, data):
    return Job(command=["demo"])


@feature(170, "months")
def backtest(size, folder, data):
    return against_numpy(partial(rl.backtest, *months(folder, size)[0], draws=30))


@feature(70, "months")
def long_window(size, folder, data):
    return against_numpy(partial(rl.backtest, *months(folder, size, 84)[0], window=84, draws=2))


@feature(70, "months", "a running Gram matrix and eigh")
def expanding(size, folder, data):
    call = partial(rl.backtest, *months(folder, size)[0], expanding=True, draws=2)
    return Job(call, baseline=lambda: baselines.expanding(size, 11, call().settings.sizes, 2))


@feature(1300, "days", "KernelRidge in each window")
def kernel(size, folder, data):
    tables, _ = signals(folder, size + 850, days=True)
    y, x = (table.to_numpy()[-size - 63 :] for table in tables)
    call = partial(rl.backtest, *tables, features="kernel")
    return Job(call, baseline=partial(baselines.kernel_ridge, x, y, 63))


@feature(110, "months")
def evaluate(size, folder, data):
    tables, file = months(folder, size)
    return against_numpy(summarised(rl.evaluate, *tables, **ROLLING), "backtest", *file, *AS_FLAGS)


@feature(130, "months", baseline="")
def report(size, folder, data):
    result = rl.evaluate(*months(folder, size)[0], sizes=(2, 20, 200), draws=2)
    return Job(partial(result.report, folder / "report.html"))


@feature(330, "days")
def daily(size, folder, data):
    tables, file = signals(folder, size + 850, predictors=6, days=True)
    call = summarised(rl.evaluate, *tables, draws=1, **ROLLING)
    return against_numpy(call, "backtest", *file, "--draws", 1, *AS_FLAGS)


@feature(100, "draws")
def forecast(size, folder, data):
    tables, file = months(folder, 530)
    call = partial(rl.forecast, *tables, draws=size, **ROLLING)
    return against_numpy(call, "forecast", *file, "--draws", size, *AS_FLAGS)


@feature(125, "months")
def audit(size, folder, data):
    tables, file = months(folder, size)
    call = partial(rl.audit, *tables, draws=10, refits=19, **ROLLING)
    return against_numpy(call, "audit", *file, "--draws", 10, "--refits", 19, *AS_FLAGS)


def assets(folder, count, with_predictors):
    """Returns named r0, r1, ... and the arguments to read them."""
    (_, table), _ = months(folder, 410)
    noise = np.random.default_rng(count).normal(0.004, 0.04, (len(table), count))
    returns = pd.DataFrame(noise, table.index).add_prefix("r")
    (returns.join(table) if with_predictors else returns).to_csv(folder / "data.csv")
    return returns, table, (folder / "data.csv", "--target", "r*")


@feature(13, "assets")
def shared_predictors(size, folder, data):
    returns, predictors, file = assets(folder, size, with_predictors=True)
    call = summarised(rl.evaluate, returns, predictors, draws=10, **ROLLING)
    return against_numpy(call, "backtest", *file, "--draws", 10, *AS_FLAGS)


@feature(3, "assets")
def own_predictors(size, folder, data):
    returns, _, file = assets(folder, size, with_predictors=False)
    call = summarised(rl.evaluate, returns, rl.own_past(returns), draws=2, **ROLLING)
    return against_numpy(call, "backtest", *file, "--draws", 2, *AS_FLAGS)


@feature(1, "draws", needs_data=True)
def everywhere(size, folder, data):
    classes = ["bonds", "currencies"]
    call = summarised(rl.everywhere, data, classes, draws=size)
    return against_numpy(call, "everywhere", "--data", data, "--draws", size, "--classes", *classes)


@feature(1, "draws", needs_data=True)
def replicate(size, folder, data):
    file = next(data.rglob("PredictorData2020.xlsx"))
    call = partial(rl.replicate, file, window=12, draws=size)
    return against_numpy(call, "replicate", "--data", file, "--window", 12, "--draws", size)


@feature(7000, "points", "brentq at each point")
def limits(size, folder, data):
    spectrum, c = np.arange(1.0, 701) ** -1.5, np.linspace(0.1, 10, size // 7)
    call = partial(rl.theory.limits, c, ridge=baselines.RIDGE, spectrum=spectrum)
    return Job(call, baseline=partial(baselines.limits, size, spectrum))


@feature(20, "draws", "a solve for each sample and penalty")
def simulate(size, folder, data):
    # The points of the command's two sets of figures.
    c, ridge = np.array([0.25, 0.5, 1.5, 2, 3, 5, 7, 10]), [0, 0.01, 0.1, 1, 10, 50]

    def call():
        rl.theory.simulate(c, 1, ridge, draws=size)
        rl.theory.simulate(10, c / 10, ridge, draws=size)

    baseline = partial(baselines.simulation, [*c, *c], ridge, 100, size)
    return Job(call, ["theory", "--simulate", "--draws", size], baseline)


@feature(70, "months", "an SVD of each size's features")
def plan(size, folder, data):
    tables, file = months(folder, max(size, 40))
    call = partial(rl.theory.plan, *tables, 0.02)

    def baseline():
        made = call()
        return baselines.spectra(made.rows, 11, made.table.index[:-1].astype(int), draws=4)

    return Job(call, ["theory", *file, "--best-r2", 0.02], baseline)


@feature(4300, "days", "pandas' read_csv")
def read_csv(size, folder, data):
    _, (file, *_) = signals(folder, size, predictors=40, days=True)
    options = {"index_col": 0, "parse_dates": True}
    peer = partial(baselines.whole, pd.read_csv, file, **options)
    return Job(partial(rl.read, file, "target"), baseline=peer)


@feature(900, "days", "read_excel with openpyxl")
def read_xlsx(size, folder, data):
    (_, table), _ = signals(folder, size, predictors=20, days=True)
    table.to_excel(file := folder / "data.xlsx")
    peer = partial(baselines.whole, pd.read_excel, file, index_col=0)
    return Job(partial(rl.read, file, "target"), baseline=peer)


@feature(13, "assets", "xarray's netCDF, with no checksum")
def save_and_load(size, folder, data):
    import xarray as xr

    returns, predictors, _ = assets(folder, size, with_predictors=True)
    study, file = rl.backtest(returns, predictors, sizes=range(2, 42, 2), draws=10), folder / "s.nc"
    groups = {
        k: v.to_dataset() if isinstance(v, xr.DataArray) else v for k, v in vars(study).items()
    }
    tree = xr.DataTree.from_dict({k: v for k, v in groups.items() if isinstance(v, xr.Dataset)})

    def peer():
        tree.to_netcdf(file, engine="h5netcdf")
        with xr.open_datatree(file, engine="h5netcdf") as opened:
            opened.load()

    return Job(lambda: rl.load(study.save(file)), baseline=partial(baselines.whole, peer))


def examples(rows):
    rng = np.random.default_rng(rows)
    x = rng.normal(size=(rows, 15))
    return x, np.sin(x[:, 0]) + x[:, 1] * x[:, 2] / 2 + rng.normal(size=rows) / 2


def regression(rows, features):
    from sklearn.kernel_approximation import RBFSampler
    from sklearn.linear_model import RidgeCV
    from sklearn.pipeline import make_pipeline

    (x, y), model = examples(rows), rl.RandomFeatureRidge(features, gamma=0.3)
    sampler = RBFSampler(gamma=0.3**2 / 2, n_components=features, random_state=0)
    peer = make_pipeline(sampler, RidgeCV(np.array(model.ridge) * rows))
    baseline = partial(baselines.whole, lambda: peer.fit(x, y).predict(x))
    return Job(lambda: model.fit(x, y).predict(x), baseline=baseline)


@feature(110, "rows", "RBFSampler and RidgeCV")
def wide_regressor(size, folder, data):
    return regression(size, 9000)


@feature(2300, "rows", "RBFSampler and RidgeCV")
def long_regressor(size, folder, data):
    return regression(size, 600)


@feature(2300, "rows", "RBFSampler")
def transformer(size, folder, data):
    from sklearn.kernel_approximation import RBFSampler

    x, _ = examples(size)
    peer = partial(baselines.whole, RBFSampler(n_components=1500).fit_transform, x)
    return Job(partial(rl.RandomFourierFeatures(1500).fit_transform, x), baseline=peer)


def stock_study(folder, stocks, method, features):
    from cross_section import numpy_seconds, write_parquet

    stocks, periods, file = max(stocks, 30), 170, folder / "panel.parquet"
    write_parquet(file, stocks, periods)
    options = {"date": "date", "id": "id", "target": "ret"}
    options |= {"method": method, "features": "fourier", "sizes": features, "draws": 1}
    call = partial(rl.cross_section, file, **options)

    def baseline():
        reading = baselines.looped(lambda: pd.read_parquet(file).groupby("date").rank())
        with threadpool_limits(1):
            passes = numpy_seconds(stocks, periods, call().settings, np.float64)
        return reading + passes / baselines.CORES

    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    return Job(call, ["cross-section", file, *flags], baseline)


@feature(70, "stocks", "pandas' ranks, and the same features in float64 NumPy")
def fourier_sdf(size, folder, data):
    return stock_study(folder, size, "sdf", 9000)


@feature(170, "stocks", "pandas' ranks, and the same products in float64 NumPy; no solves")
def fourier_pooled(size, folder, data):
    return stock_study(folder, size, "pooled", 900)


@feature(600, "images", "deep.py's convolutional network, to our accuracy")
def deep_images(size, folder, data):
    import deep

    trial = deep.Trial(size, cap=30)
    trial.read()
    arrays = {"x_train": trial.x, "y_train": trial.y, "x_test": trial.new, "y_test": trial.truth}
    np.savez(file := folder / "images.npz", **arrays)
    model = rl.DeepEnsembleClassifier.for_images("quick")

    def baseline():
        """If the network never gets there, its longest schedule is a lower bound."""
        deep.cnn(deep.Trial(1280, cap=1), "cpu", schedules=(1,))  # Warms PyTorch up.
        deep.GOAL = model.score(trial.new, trial.truth)
        deep.cnn(trial, "cpu", schedules=(2, 4, 8, 16))
        return trial.scores[-1]["seconds"] - timed(trial.read)[0]

    command = ["deep", "--preset", "quick", "--data", file]
    return Job(lambda: model.fit(trial.x, trial.y).predict(trial.new), command, baseline)


@feature(900, "rows", "HistGradientBoosting; deep.py compares scores")
def deep_table(size, folder, data):
    from sklearn.ensemble import HistGradientBoostingRegressor

    (x, y), file, split = examples(size), folder / "table.csv", size * 4 // 5
    pd.DataFrame(x).add_prefix("x").assign(y=y).to_csv(file, index=False)

    def run(model):
        return model.fit(x[:split], y[:split]).predict(x[split:])

    peer = partial(baselines.whole, run, HistGradientBoostingRegressor(random_state=0))
    command = ["deep", "--data", file, "--target", "y"]
    return Job(partial(run, rl.DeepEnsembleRegressor()), command, peer)
