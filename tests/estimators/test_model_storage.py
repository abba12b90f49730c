import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from data.image_files import stripes
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ridgeless as rl
from ridgeless.estimators import storage
from ridgeless.estimators.table_encoder import TableEncoder

SMALL = {"n_layers": 2, "n_blocks": 2, "block_size": 8, "threads": 1}
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(80, 3)), columns=["a", "b", "c"])
Y = (X.a.abs() + X.b).to_numpy()
IMAGES, LABELS = stripes(60)


def bank(**options):
    return rl.RandomConvolutionFeatures(2, n_cells=2, threads=1, **options)


CASES = {
    "regressor": (rl.DeepEnsembleRegressor(**SMALL, ridge=np.array([0.1, 1])), X, Y, "predict"),
    "structured": (rl.DeepEnsembleRegressor(**SMALL, structured=True), X, Y, "predict"),
    "two targets": (
        rl.DeepEnsembleRegressor(**SMALL, random_state=np.random.RandomState(1)),
        X.to_numpy("f4"),
        np.c_[Y, Y**2],
        "predict",
    ),
    "text labels": (
        rl.DeepEnsembleClassifier(**SMALL),
        X,
        np.where(Y > 1, "über", "under").astype(object),
        "predict",
    ),
    "images": (
        rl.DeepEnsembleClassifier(**SMALL, banks=[bank(), bank(mirror=True)]),
        IMAGES,
        LABELS,
        "predict_proba",
    ),
    "transformer": (bank(), np.stack([IMAGES, IMAGES // 2, ~IMAGES], -1), None, "transform"),
    "pipeline": (
        make_pipeline(TableEncoder(), rl.DeepEnsembleRegressor(**SMALL)),
        X.assign(c=["u", "v", None, "w"] * 20, b=X.b.mask(X.c > 1)),
        Y,
        "predict",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_loaded_model_gives_identical_answers(tmp_path, case):
    model, inputs, targets, method = CASES[case]
    path = storage.save(model.fit(inputs, targets), tmp_path / "new/model.npz")
    loaded = rl.load(path)
    assert type(loaded) is type(model)
    np.testing.assert_array_equal(
        getattr(loaded, method)(inputs), getattr(model, method)(inputs), strict=True
    )
    assert storage.save(loaded, tmp_path / "again.npz").read_bytes() == path.read_bytes()


def test_format_1_opens_and_gives_what_it_gave():
    """The files must never be rewritten. The last has the inputs, and the answers when saved."""
    folder = Path(__file__).parent
    images, table = (rl.load(folder / f"model_format_1_{kind}.npz") for kind in ("images", "table"))
    with np.load(folder / "model_format_1_answers.npz") as known:
        rows = pd.DataFrame({name: known[name] for name in "abc"})
        np.testing.assert_allclose(table.predict(rows), known["forecasts"], atol=1e-3)
        stages = list(table[-1].staged_predict(table[0].transform(rows)))
        np.testing.assert_allclose(stages, known["stages"], atol=1e-3)
        probabilities = images.predict_proba(known["images"])
        np.testing.assert_allclose(probabilities, known["probabilities"], atol=1e-3)
        assert images.predict(known["images"]).tolist() == known["classes"].tolist()


def test_format_2_opens_and_gives_what_it_gave():
    """A level's model with every kind of block for tables. The files must never be rewritten."""
    folder = Path(__file__).parent
    model = rl.load(folder / "model_format_2_level.npz")
    with np.load(folder / "model_format_2_answers.npz") as known:
        rows = pd.DataFrame({name: known[name] for name in "abc"})
        np.testing.assert_allclose(model.predict(rows), known["forecasts"], atol=1e-6)
        stages = list(model.changes[-1].staged_predict(model.changes[0].transform(rows)))
        np.testing.assert_allclose(stages, known["stages"], atol=1e-6)


@pytest.fixture
def saved(tmp_path):
    rl.DeepEnsembleRegressor(**SMALL).fit(X, Y).save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    record = json.loads(members["record.json"])
    change(record)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"record.json": json.dumps(record)}).items():
            archive.writestr(name, content)


def test_parameters_and_column_names_come_back(saved):
    model = rl.load(saved)
    assert model.get_params() == rl.DeepEnsembleRegressor(**SMALL).get_params()
    assert model.validation_["chosen"].sum() == 1
    with pytest.raises(ValueError, match="feature names"):
        model.predict(X[["b", "a", "c"]])


def test_a_changed_byte_is_noticed_or_harmless(saved):
    content, expected, noticed = saved.read_bytes(), rl.load(saved).predict(X), 0
    places = range(2, len(content), len(content) // 60)
    for place in places:
        saved.write_bytes(content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :])
        try:
            np.testing.assert_array_equal(rl.load(saved).predict(X), expected)
        except rl.InputError:
            noticed += 1
    assert noticed > len(places) / 2


def test_files_that_cannot_be_loaded(saved):
    rewrite(saved, lambda record: record["model"].update(estimator="Ridge"))
    with pytest.raises(rl.InputError, match=r"damaged.*Ridge"):
        rl.load(saved)
    rewrite(saved, lambda record: record.update(format_version=3))
    with pytest.raises(rl.InputError, match=r"format version 3.*Upgrade"):
        rl.load(saved)
    saved.write_bytes(saved.read_bytes()[:-50])
    with pytest.raises(rl.InputError, match="damaged or cut short"):
        rl.load(saved)
    np.savez(saved, x=[1])
    with pytest.raises(rl.InputError, match="another program wrote it"):
        rl.load(saved)


def test_a_failed_save_leaves_the_earlier_file(saved, monkeypatch):
    content, model = saved.read_bytes(), rl.load(saved)
    with pytest.raises(NotFittedError):
        rl.DeepEnsembleRegressor().save(saved)
    with pytest.raises(rl.InputError, match="Could not save a StandardScaler"):
        storage.save(make_pipeline(StandardScaler(), model), saved)

    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "save", full_disk)
    with pytest.raises(rl.RidgelessError, match="No space left"):
        model.save(saved)
    assert (saved.read_bytes(), list(saved.parent.iterdir())) == (content, [saved])
