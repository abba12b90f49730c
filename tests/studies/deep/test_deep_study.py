from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from data.image_files import stripes
from sklearn.linear_model import LinearRegression, RidgeCV

from ridgeless import ReadOptions, RidgelessWarning
from ridgeless.data.images import Images, Split
from ridgeless.studies.deep.examples import Part, image_examples
from ridgeless.studies.deep.fitting import choose_estimator
from ridgeless.studies.deep.flat import FlatRidge
from ridgeless.studies.deep.options import DeepRequest
from ridgeless.studies.deep.run import deep_study
from ridgeless.studies.deep.scores import example_scores, mean_and_error
from ridgeless.studies.deep.table import table_examples

SMALL = {"n_layers": 2, "n_blocks": 3, "block_size": 32, "structured": True}


def series(rows=200):
    """The target follows the size of the month before's x."""
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, rows))
    dates = pd.date_range("1990-01-31", periods=rows, freq="ME")
    columns = {"x": np.where(noise > 2, np.nan, x), "kind": rng.choice(["a", "b"], rows)}
    return pd.DataFrame({"date": dates, **columns, "y": np.abs(np.roll(x, 1)) + noise / 10})


def fitted(examples, request, **parameters):
    return deep_study(
        examples, choose_estimator(examples, request).set_params(**parameters), request
    )


def study_of(frame, threads=1, **options):
    request = DeepRequest(frame, target="y", threads=threads, **options)
    return fitted(table_examples(frame, ReadOptions(target="y")), request, **SMALL)


@pytest.fixture(scope="module")
def study():
    return study_of(series())


def test_a_planted_curve_is_found_by_the_ensemble_and_not_by_linear_ridge(study):
    scores = study.comparisons.set_index("model")["score"]
    assert scores["ensemble"] > 0.7 > 0.2 > scores["linear"]
    assert scores["constant"] == pytest.approx(0)
    rows, mean = study.predictions, study.examples.train.targets.mean()
    r2 = 1 - ((rows.actual - rows.predicted) ** 2).sum() / ((rows.actual - mean) ** 2).sum()
    assert [scores["ensemble"], study.chosen["test"]] == pytest.approx([r2, r2])


def test_the_future_moves_no_earlier_forecast_and_no_choice(study):
    frame = series()
    frame.loc[170:, ["x", "y"]] = frame.loc[170:, ["x", "y"]] * -50 + 9
    frame.loc[170:, "kind"] = "new"
    changed = study_of(frame)
    known = study.predictions["date"] <= frame.date[170]
    before, after = (s.predictions["predicted"] for s in (study, changed))
    assert known.sum() == 11
    assert before[known].equals(after[known])
    assert (before[~known] != after[~known]).all()
    assert study.stages.drop(columns="test").equals(changed.stages.drop(columns="test"))


def test_test_labels_feed_no_choice_for_images():
    data = Images(Split(*stripes(60)), Split(*stripes(30, seed=1)), "stripes")
    examples = image_examples(data, None, 0)
    wrong = replace(examples, test=Part(data.test.images, (data.test.labels + 1) % 3))
    first, second = (fitted(e, DeepRequest(preset="quick", threads=1)) for e in (examples, wrong))
    assert (first.headline["score"], second.headline["score"]) == (1, 0)
    assert first.predictions["predicted"].equals(second.predictions["predicted"])
    assert first.stages.drop(columns="test").equals(second.stages.drop(columns="test"))
    assert second.confusion.to_numpy().tolist() == [[0, 0, 10], [10, 0, 0], [0, 10, 0]]


def test_a_checkpoint_serves_only_the_same_job(tmp_path):
    frame = series(60)
    first = study_of(frame, checkpoint=tmp_path)
    (path,) = tmp_path.iterdir()
    again = study_of(frame, checkpoint=tmp_path, threads=2)
    assert (first.resumed, again.resumed) == (False, True)
    assert again.predictions.equals(first.predictions)
    assert not study_of(frame, checkpoint=tmp_path, seed=1).resumed
    assert not study_of(frame.assign(x=-frame.x), checkpoint=tmp_path).resumed
    path.write_bytes(path.read_bytes()[:99])
    with pytest.warns(RidgelessWarning, match="fitted again"):
        assert study_of(frame, checkpoint=tmp_path).predictions.equals(first.predictions)


@pytest.mark.parametrize("columns", [5, 60])
def test_flat_ridge_against_scikit_learn(columns):
    rng = np.random.default_rng(0)
    x, new = rng.normal(size=(2, 30, columns))
    y = x[:, :5].sum(axis=1) + rng.normal(size=30)
    flat = FlatRidge(Part(x, y), has_classes=False, allow_zero=True)
    oracle = RidgeCV(10 ** np.arange(-4, 2.1, 0.5) * x.var(axis=0).sum()).fit(x, y)
    np.testing.assert_allclose(flat.predict(new), oracle.predict(new))
    np.testing.assert_allclose(flat.predict(new, 0), LinearRegression().fit(x, y).predict(new))


def test_the_ridgeless_error_peaks_at_interpolation():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(150, 8)), columns=list("abcdefgy"))
    curve = study_of(frame.assign(y=frame.a + frame.y / 2)).double_descent.set_index("features")
    assert curve["ridgeless"].idxmin() == 120
    assert curve["ridge"][120] > 0.5 > -1 > curve["ridgeless"][120]


def test_the_standard_error_of_r2_matches_its_spread_over_samples(study):
    signal, noise = np.random.default_rng(0).normal(size=(2, 500, 400))
    runs = [
        example_scores(study.examples, Part(s, s + n), s)
        for s, n in zip(signal, noise, strict=True)
    ]
    scores, errors = np.transpose(list(map(mean_and_error, runs)))
    assert errors.mean() == pytest.approx(scores.std(), rel=0.1)
