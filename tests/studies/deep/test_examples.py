import numpy as np
import pandas as pd
import pytest
from data.image_files import stripes

from ridgeless import InputError, ReadOptions
from ridgeless.data.images import Images, Split
from ridgeless.studies.deep import table
from ridgeless.studies.deep.examples import image_examples

ROWS = np.arange(50)
PLAIN = pd.DataFrame({"x": np.sin(ROWS), "kind": ["a", "b"] * 25, "y": np.cos(ROWS)})
MONTHLY = PLAIN.assign(date=pd.date_range("2001-01-31", periods=50, freq="ME"))


@pytest.fixture
def read(tmp_path):
    def read(frame, target="y", predictors=(), exclude=(), **options):
        frame.to_csv(tmp_path / "table.csv", index=False)
        reading = ReadOptions(target=target, predictors=predictors, exclude=exclude)
        return table.table_examples(tmp_path / "table.csv", reading, **options)

    return read


def test_images_are_held_out_by_class_and_seed():
    images, labels = stripes(61)
    labels[-1] = 7
    data = Images(Split(images, labels), None, "stripes")
    first, again, other = (image_examples(data, None, seed) for seed in (0, 0, 1))
    places = first.test_names["image"]
    assert np.bincount(first.test.targets).tolist() == [4, 4, 4]
    np.testing.assert_array_equal(first.test.inputs, images[places])
    np.testing.assert_array_equal(first.train.inputs, np.delete(images, places, axis=0))
    assert places.equals(again.test_names["image"])
    assert not places.equals(other.test_names["image"])
    assert len(image_examples(data, 0.5, 0).test) == 30


def test_a_test_split_of_its_own():
    images, labels = stripes(30)

    def examples(test_labels, fraction=None):
        data = Images(Split(images, labels), Split(images, test_labels), "stripes")
        return image_examples(data, fraction, 0)

    assert "count as wrong: 3" in examples(labels + 1).notes[0]
    with pytest.raises(InputError, match="none of the training classes"):
        examples(labels + 3)
    with pytest.raises(InputError, match="its own test images"):
        examples(labels, 0.3)


def test_an_undated_row_predicts_its_own_target(read):
    examples = read(PLAIN)
    rows = PLAIN.iloc[examples.test_names["row"] - 2]
    assert (len(rows), examples.has_classes, examples.is_lagged) == (10, False, False)
    assert rows.index.min() < 30
    np.testing.assert_allclose(examples.test.targets, rows.y)
    np.testing.assert_allclose(
        examples.test.inputs, np.c_[rows.x, rows.kind == "a", rows.kind == "b"]
    )


def test_a_time_series_is_lagged_and_split_by_time_whatever_its_order(read):
    examples = read(MONTHLY.sample(frac=1, random_state=0), exclude="kind")
    assert examples.test_names["date"].tolist() == MONTHLY.date[40:].tolist()
    np.testing.assert_allclose(examples.train.inputs, PLAIN[["x", "y"]][:39])
    # The wave is a level, so its changes are fitted.
    np.testing.assert_allclose(examples.train.targets, PLAIN.y.diff()[1:40])
    np.testing.assert_allclose(examples.test.inputs, PLAIN[["x", "y"]][39:49])
    unlagged = read(MONTHLY, predictors="x", lag=False)
    np.testing.assert_allclose(
        np.c_[unlagged.test.inputs, unlagged.test.targets], PLAIN[["x", "y"]][40:]
    )
    np.testing.assert_allclose(
        read(PLAIN, lag=True, exclude="kind").test.inputs, examples.test.inputs
    )


def test_a_missing_target_drops_its_row_after_the_lag(read):
    examples = read(MONTHLY.assign(y=PLAIN.y.mask(ROWS == 2)))
    np.testing.assert_allclose(examples.train.targets[:3], np.diff(PLAIN.y[[0, 1, 3, 4]]))
    np.testing.assert_allclose(examples.train.inputs[:3, 0], PLAIN.x[[0, 2, 3]])


def test_dates_that_are_no_time_series_must_say_and_never_straddle_the_split(read):
    repeated = MONTHLY.assign(date=MONTHLY.date[ROWS // 7].to_numpy())
    with pytest.raises(InputError, match=r"share a date in 'date' \(2001-01-31\).*--no-lag"):
        read(repeated)
    assert read(repeated, lag=False).test_names["row"].tolist() == list(range(37, 52))
    with pytest.raises(InputError, match="not evenly spaced"):
        read(PLAIN.assign(date=pd.date_range("2001-01-01", periods=50, freq="17D")))


@pytest.mark.parametrize(
    ("values", "task", "classes"),
    [
        (["Yes", "no", "YES", "NA", "No"] * 10, None, {"Yes", "no"}),
        (["sí", "si\u0301", "no", "no", "no"] * 10, None, {"sí", "no"}),
        (ROWS % 3, None, {0, 1, 2}),
        (ROWS % 3, "regression", None),
        (ROWS % 25, None, None),
        (ROWS % 2 / 2, None, None),
        (ROWS % 2 / 2, "classification", {"0.0", "0.5"}),
    ],
)
def test_the_task(read, values, task, classes):
    examples = read(PLAIN.assign(y=values), task=task)
    assert (set(examples.train.targets) if examples.has_classes else None) == classes


def test_a_class_of_one_row_is_pointed_out(read):
    assert "only one row; check them: a.." in read(PLAIN.assign(y=["a.", *PLAIN.kind[1:]])).notes[0]


def test_row_numbers_names_and_missing_codes_are_not_data(read):
    frame = PLAIN.assign(id=ROWS + 7, name=[f"n{r}" for r in ROWS], x=PLAIN.x.mask(ROWS < 9, -999))
    examples = read(frame)
    assert examples.encoder.used_columns() == ["x", "kind"]
    assert examples.train.inputs.min() >= -1
    assert read(frame, predictors="ID,kind").encoder.used_columns() == ["id", "kind"]


def test_row_numbers_are_known_after_rows_are_deleted_copied_and_shuffled(read):
    frame = PLAIN.assign(id=ROWS, age=ROWS % 30, area=ROWS**2).drop([7, 8, 30])
    frame = pd.concat([frame, frame[:1]]).sample(frac=1, random_state=0)
    assert read(frame).encoder.used_columns() == ["x", "age", "area", "kind"]


def test_the_saved_encoder_reads_missing_codes_as_the_command_did(read):
    frame = PLAIN.assign(x=PLAIN.x.mask(ROWS % 2 == 0, -999), wide=np.linspace(-1001, -903, 50))
    examples = read(frame)
    rows = frame.iloc[examples.test_names["row"] - 2]
    assert (rows.x == -999).any()
    np.testing.assert_allclose(examples.encoder.transform(rows), examples.test.inputs)
    assert examples.encoder.transform(frame)[1, 2] == -999


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (PLAIN, {"target": "yy"}, "No column is named 'yy'"),
        (PLAIN, {"target": "kind", "task": "regression"}, "holds text"),
        (PLAIN, {"exclude": ["x", "kind"]}, "No column is left"),
        (PLAIN, {"test_fraction": 20}, "between 0 and 1"),
        (PLAIN[:8], {}, "6 examples to train on"),
        (PLAIN.assign(y=1), {}, "nothing to learn"),
        (PLAIN.assign(y=np.nan), {}, "no values to predict"),
        (MONTHLY, {"target": "date"}, "dates the rows"),
        (pd.DataFrame({"x": 1, "y": [f"n{n}" for n in range(300)]}), {}, "300 classes"),
    ],
)
def test_bad_tables(read, frame, options, message):
    with pytest.raises(InputError, match=message):
        read(frame, **options)


def test_size_limits(read, monkeypatch):
    monkeypatch.setattr(table, "MOST_COLUMNS", 3)
    with pytest.raises(InputError, match="50 rows of 4 columns"):
        read(MONTHLY)
    with pytest.raises(InputError, match="text encoded, the table has 50 rows of 6 columns"):
        read(PLAIN.assign(kind=list("abcde") * 10))
