import dataclasses
import math
import pickle
import shutil
from datetime import timedelta, timezone
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from ridgeless import InputError, RidgelessError, load
from ridgeless.studies.backtest.result import Study
from ridgeless.studies.backtest.settings import Settings
from ridgeless.studies.provenance import Provenance

# Written once, by release 0.1.0, as made_up_study(assets=["stocks", "bonds"]). Never rewrite it.
FORMAT_1 = Path(__file__).with_name("study_format_1.nc")
# Likewise, as with_format_2_fields(made_up_study()).
FORMAT_2 = FORMAT_1.with_name("study_format_2.nc")
# Likewise, as with_format_3_fields(made_up_study()).
FORMAT_3 = FORMAT_1.with_name("study_format_3.nc")
MONTHS = pd.period_range("1969-11", periods=4, freq="M")


def made_up_study(time=MONTHS, assets=None, sizes=(2, 12), gamma=2.0):
    labels = {"time": time, "size": list(sizes), "ridge": [0.0, 1e3], "draw": [0, 1], "lag": [1, 2]}

    def array(*dims, name=None, first=0):
        coords = {dim: labels[dim] for dim in dims} | ({} if assets is None else {"asset": assets})
        shape = [len(values) for values in coords.values()]
        values = (first + np.arange(math.prod(shape)).reshape(shape)) / 7
        return xr.DataArray(values, coords, list(coords), name=name)

    def statistics(*dims):
        return xr.Dataset({"sharpe": array(*dims, first=1), "alpha": array(*dims) * np.nan})

    return Study(
        metrics=statistics("size", "ridge", "draw"),
        ensemble=statistics("size", "ridge"),
        forecasts=array("time", "size", "ridge", name="forecast"),
        returns=array("time", first=-2),
        return_scale=array("time", first=3),
        market=statistics(),
        return_weights=array("time", "size", "ridge", "lag"),
        settings=Settings(
            window=2,
            sizes=sizes,
            ridge=(0.0, 1e3),
            draws=2,
            seed=2**70,
            gamma=gamma,
            features="fourier",
            scale_returns=True,
            scale_predictors=True,
            scale_features=False,
            intercept=False,
            frequency="monthly",
            periods_per_year=12,
            predictors=("b/m", "größe"),
        ),
        provenance=Provenance("cpu", {"returns": "ab" * 32}, {"ridgeless": "0.1.0"}),
    )


def with_format_2_fields(study):
    history = xr.Dataset({"period_return": study.returns, "volatility": study.return_scale})
    settings = dataclasses.replace(study.settings, horizon=3, execution_lag=1, expanding=True)
    return dataclasses.replace(study, history=history, settings=settings, suspects=("b/m",))


def with_format_3_fields(study):
    settings = dataclasses.replace(study.settings, volatility_floor=0.25, scale_predictors="rms")
    return dataclasses.replace(study, settings=settings)


def with_format_4_fields(study):
    settings = dataclasses.replace(study.settings, precision="float32")
    return dataclasses.replace(study, settings=settings)


def assert_same(loaded, study):
    for field in dataclasses.fields(Study):
        found, expected = getattr(loaded, field.name), getattr(study, field.name)
        if isinstance(expected, xr.Dataset | xr.DataArray):
            xr.testing.assert_identical(found, expected)
            for name, index in expected.indexes.items():
                pd.testing.assert_index_equal(found.indexes[name], index, exact=name != "asset")
        else:
            assert repr(found) == repr(expected)
    assert list(loaded.ensemble) == list(study.ensemble)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "study.nc"


@pytest.fixture
def saved(path):
    return shutil.copy(FORMAT_1, path)


def stamps(**options):
    return pd.DatetimeIndex(pd.date_range("2020-03-07 09:30", periods=4, **options), freq=None)


VARIANTS = {
    "months": {},
    "quarters ending in November": {"time": pd.period_range("2000Q1", periods=4, freq="Q-NOV")},
    "weeks ending on Friday": {"time": pd.period_range("2000-01-07", periods=4, freq="W-FRI")},
    "trading days": {"time": pd.bdate_range("1926-07-01", periods=4).to_period("D")},
    "seconds": {"time": stamps(unit="s")},
    "nanoseconds": {"time": stamps(unit="ns") + pd.Timedelta(1, "ns")},
    "across daylight saving": {"time": stamps(tz="America/New_York")},
    "UTC": {"time": stamps(tz="UTC")},
    "fixed offset": {"time": stamps(tz=timezone(timedelta(hours=5.5)))},
    "named assets": {"assets": pd.Index(["S&P 500", "日経"])},
    "numbered assets": {"assets": pd.Index([10, 3])},
    "mixed assets": {"assets": pd.Index([1, "1"])},
    "paired assets": {"assets": pd.Index([("Close", "A"), ("Close", "B")], tupleize_cols=False)},
    "kernel": {"sizes": (math.inf,)},
    "mixture": {"gamma": (0.1, 1 / 3)},
    "no gamma": {"gamma": None},
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_round_trip_is_exact(path, variant):
    study = made_up_study(**VARIANTS[variant])
    assert study.save(path) == path
    assert_same(load(path), study)


def test_absent_weights_stay_absent(path):
    dataclasses.replace(made_up_study(), return_weights=None).save(path)
    assert load(path).return_weights is None


def test_format_1_still_opens():
    assert_same(load(FORMAT_1), made_up_study(assets=["stocks", "bonds"]))


def test_format_2_still_opens():
    assert_same(load(FORMAT_2), with_format_2_fields(made_up_study()))


def test_format_3_still_opens():
    assert_same(load(FORMAT_3), with_format_3_fields(made_up_study()))


def test_format_4_still_opens():
    file = FORMAT_1.with_name("study_format_4.nc")
    assert_same(load(file), with_format_4_fields(made_up_study()))


def test_plain_xarray_reads_the_arrays_and_dates():
    with xr.open_dataset(FORMAT_1, group="returns", engine="h5netcdf") as returns:
        assert returns.indexes["time"].equals(MONTHS.to_timestamp())
        assert returns["values"][0, 0] == -2 / 7


def test_plain_xarray_reads_a_new_file_as_it_reads_one_that_h5netcdf_wrote(path):
    # The assets are an axis without labels, and the others have theirs.
    made_up_study(assets=["stocks", "bonds"]).save(path)
    with (
        xr.open_datatree(path, engine="h5netcdf") as new,
        xr.open_datatree(FORMAT_1, engine="h5netcdf") as old,
    ):
        assert list(new.children) == list(old.children)
        for name in old.children:
            xr.testing.assert_identical(new[name].dataset, old[name].dataset)
            assert list(new[name].data_vars) == list(old[name].data_vars)


def test_a_failed_save_keeps_the_earlier_file(saved, monkeypatch):
    def fill_the_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fill_the_disk)
    with pytest.raises(RidgelessError, match=r"Could not write .* No space left"):
        made_up_study().save(saved)
    assert saved.read_bytes() == FORMAT_1.read_bytes()
    assert list(saved.parent.iterdir()) == [saved]


def test_labels_that_cannot_be_restored_are_refused(path):
    with pytest.raises(InputError, match=r"asset label .*, a Period\. Name the columns"):
        made_up_study(assets=MONTHS).save(path)


@pytest.mark.skipif(pd.__version__ < "3", reason="pandas 2 cannot use the zones of dateutil 4")
def test_a_dateutil_zone_comes_back_under_its_name(path):
    made_up_study(time=stamps(tz="dateutil/Asia/Tokyo")).save(path)
    pd.testing.assert_index_equal(
        load(path).returns.indexes["time"], stamps(tz="Asia/Tokyo", name="time")
    )


def test_newer_format(saved):
    with h5py.File(saved, "r+") as file:
        file.attrs["format_version"] = 5
    with pytest.raises(
        InputError, match=r"format version 5, .* up to version 4\. Upgrade ridgeless"
    ):
        load(saved)


def test_file_cut_short(saved):
    saved.write_bytes(saved.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"study\.nc\. It is damaged or cut short .* Restore it"):
        load(saved)


def test_one_changed_value(saved):
    with h5py.File(saved, "r+") as file:
        file["forecasts/values"][1, 1, 1, 1] += 1e-9
    with pytest.raises(InputError, match="does not match its checksum"):
        load(saved)


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "it is empty"), (pickle.dumps({}), "it is not netCDF-4")]
)
def test_other_kinds_of_file(path, content, cause):
    path.write_bytes(content)
    with pytest.raises(InputError, match=f"not a saved study: {cause}"):
        load(path)


def test_another_programs_netcdf(path):
    xr.Dataset({"rain": ("day", [1.0])}).to_netcdf(path, engine="h5netcdf")
    with pytest.raises(InputError, match="not a saved study: another program wrote it"):
        load(path)


def test_missing_file(path):
    with pytest.raises(InputError, match=r"Could not open .*study\.nc: No such file"):
        load(path)


def test_damage_that_makes_hdf5_loop_fails_within_seconds(saved):
    content = bytearray(saved.read_bytes())
    first_string = content.index(b"GCOL") + 16
    content[first_string : first_string + 16] = bytes(16)  # Free space of no length.
    saved.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        load(saved)
