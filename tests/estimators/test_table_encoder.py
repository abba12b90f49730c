import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

import ridgeless as rl
from ridgeless import InputError
from ridgeless.estimators.table_encoder import TableEncoder

TRAIN = pd.DataFrame(
    {
        "size": [1, 2, 3, 4, 100, np.nan, np.inf],
        "town": ["Rome", "rome ", "ROME", None, "NA", "", "Oslo"],
        "name": list("abcdefg"),
        "empty": np.nan,
        "age": range(7),
    }
)


def test_new_rows_take_the_training_medians_and_categories():
    new = pd.DataFrame({"age": [None, 9, 1], "town": ["Rome", "Oslo", None], "size": [None, 7, 8]})
    # size, its gaps, age, no town, Rome
    expected = [[3, 1, 3, 0, 1], [7, 0, 9, 0, 0], [8, 0, 1, 1, 0]]
    np.testing.assert_array_equal(TableEncoder().fit(TRAIN).transform(new), expected)


def test_only_the_commonest_values_get_indicators():
    table = pd.DataFrame({"code": [f"c{n}" for n in range(60) for _ in range(3 + n)]})
    assert set(TableEncoder().fit(table).categories_[0][1]) == {f"c{n}" for n in range(10, 60)}


def test_new_rows_that_do_not_fit():
    encoder = TableEncoder().fit(TRAIN)
    with pytest.raises(InputError, match="needs a column 'town'"):
        encoder.transform(TRAIN.drop(columns="town"))
    with pytest.raises(InputError, match="'age' held numbers"):
        encoder.transform(TRAIN.assign(age="old"))


@pytest.mark.parametrize(
    ("library", "maker"), [("polars", "DataFrame"), ("pyarrow", "table")], ids=["polars", "arrow"]
)
def test_polars_and_arrow_tables_give_the_results_of_pandas(library, maker):
    x = np.sin(np.arange(40.0))
    columns = {"x": [None, *x[1:].tolist()], "kind": ["a", "b", None, "b"] * 10}
    make, numbers = getattr(pytest.importorskip(library), maker), {"x": x, "z": x**2}
    for model, values in (
        (make_pipeline(TableEncoder(), rl.DeepEnsembleRegressor(n_layers=1)), columns),
        (rl.DeepEnsembleRegressor(n_layers=1), numbers),
        (rl.RandomFeatureRidge(), numbers),
    ):
        found, expected = (model.fit(t, x).predict(t) for t in (make(values), pd.DataFrame(values)))
        np.testing.assert_allclose(found, expected, atol=1e-9)
