import json

import numpy as np
import pandas as pd
import pytest
from data.image_files import stripes, write_folders, write_idx
from report.samples import Document

import ridgeless as rl
from ridgeless.cli import main
from ridgeless.folders import exclusive

QUICK = ("--preset", "quick")


@pytest.fixture
def deep(tmp_path, capsys):
    def deep(*words):
        options = ["--threads", "1", "--out", str(tmp_path / "out"), "--json"]
        assert main(["deep", *map(str, words), *options]) == 0
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)

    return deep


@pytest.fixture
def pages(monkeypatch):
    """Skips the drawing, and keeps each page."""
    kept = []

    def keep(page, folder, *_):
        kept.append(page)
        return folder / "report.html"

    monkeypatch.setattr("ridgeless.report.page.write_folder", keep)
    return kept


@pytest.fixture
def houses(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=150), "town": rng.choice(["Köln", "Oslo"], 150)})
    frame["price"] = frame.x.abs() + 3 * (frame.town == "Oslo")
    frame.loc[::30, "x"] = np.nan
    frame.to_csv(tmp_path / "my houses.csv", index=False)
    return tmp_path / "my houses.csv"


def test_a_folder_of_images_fills_the_output_folder(deep, tmp_path):
    images, labels = stripes(60)
    names = np.array(["$_$ & <b>", "=1+1", "縞"])
    result = deep("--data", write_folders(tmp_path / "data", images, names[labels]), *QUICK)
    assert (result["accuracy"], result["tested_on"], result["test_r2"]) == (1, 12, None)
    assert 0 < result["fit_seconds"] < result["seconds"]

    out = tmp_path / "out"
    np.testing.assert_array_equal(rl.load(result["model"]).predict(images), names[labels])
    rows = pd.read_csv(out / "tables/predictions.csv")
    assert set(rows.predicted) == {names[0], "'=1+1", "縞"}
    assert [file.split("/")[0] for file in rows.file] == rows.predicted.tolist()
    figures = {path.stem for path in out.glob("figures/*.pdf")}
    assert figures == {"width_and_depth", "double_descent", "confusion"}
    document = Document(out / "report.html")
    assert "b" not in document.tags
    for words in (names[0], "Pixel-only ensemble", "Flat convolutional ridge", "told apart"):
        assert words in document.text


def test_the_default_is_fashion_mnist_and_a_second_run_resumes(deep, pages, monkeypatch):
    splits = (rl.datasets.Split(*stripes(n, seed=n)) for n in (45, 21))
    data = rl.datasets.Images(*splits, "Fashion-MNIST")
    monkeypatch.setattr("ridgeless.data.images.fashion_mnist", lambda: data)
    first, again = deep(*QUICK, "--layers", "1"), deep(*QUICK, "--layers", "1")
    assert (first["tested_on"], first["resumed"], again["resumed"]) == (21, False, True)
    assert first["stages"] == again["stages"]


def test_image_options_change_the_answer(deep, pages, tmp_path):
    data = ("--data", write_idx(tmp_path / "idx", train=stripes(60), t10k=stripes(60, seed=1)))
    plain = deep(*data, *QUICK)
    other = deep(*data, *QUICK, "--mirror", "--full", "--layers", "1")
    assert other["accuracy"] < 0.85 < plain["accuracy"]
    for result, samples in ((plain, [True]), (other, [False, True])):
        assert [r["sample"] for r in result["comparisons"] if r["model"] == "pixels"] == samples
    assert max(s["depth"] for s in other["stages"]) == 1 < plain["stages"][-1]["depth"]
    folder = write_folders(tmp_path / "files", *stripes(30))
    small = deep("--data", folder, "--image-size", "6", "--test-fraction", "0.5", "--layers", "1")
    assert small["tested_on"] == 15
    assert small["stages"][-1]["blocks"] > plain["stages"][-1]["blocks"]
    assert rl.load(small["model"]).predict(np.zeros((2, 6, 6))).shape == (2,)


def test_a_tables_saved_model_repeats_its_predictions(deep, houses, tmp_path):
    result = deep("--data", houses, "--target", "Price")
    assert (result["accuracy"], result["task"], result["lagged"]) == (None, "regression", False)
    assert result["test_r2"] > 0.9
    rows = pd.read_csv(tmp_path / "out/tables/predictions.csv")
    new = pd.read_csv(houses).iloc[rows.row - 2]
    np.testing.assert_allclose(rl.load(result["model"]).predict(new), rows.predicted, rtol=1e-5)
    assert "Linear ridge" in Document(tmp_path / "out/report.html").text


def test_the_reports_command_repeats_the_run(deep, houses, pages, tmp_path):
    words = ("--data", houses, "--target", "town", "--no-lag", "--predictors", "price")
    words += ("--layers", "1", "--test-fraction", "0.3")
    result = deep(*words, "--seed", "3")
    assert result["accuracy"] > 0.9
    command = pages[0].sections[-1].blocks[-1].values["Command"]
    assert command == "ridgeless deep --settings settings.toml, in this folder"
    assert deep("--settings", tmp_path / "out/settings.toml")["resumed"]
    assert deep(*words)["stages"] != result["stages"]


def test_noise_is_not_called_skill(houses, pages, tmp_path, capsys):
    words = ["--target", "price", "--lag", "--threads", "1", "--out", str(tmp_path)]
    assert main(["deep", "--data", str(houses), *words]) == 0
    output, notes = capsys.readouterr()
    assert "not clearly better than the training mean" in " ".join(output.split())
    assert "Rows are lagged: each predicts the next row's 'price'" in notes


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--target y", "Give the table as --data"),
        ("--data {}.npz --target y", "not a folder or an npz"),
        ("--no-lag", "--lag is for a table"),
        ("--data {} --target price --preset quick", "--preset is for images"),
        ("--image-size 9", "folder of image files"),
        ("--seed -1", "seed must be a whole number of at least 0"),
        ("--data {}", "If it is a table"),
        ("--data {}x", "There is no file or folder"),
    ],
)
def test_bad_input(words, message, houses, tmp_path, capsys):
    out = tmp_path / "out"
    assert main(["deep", *(w.format(houses) for w in words.split()), "--out", str(out)]) == 2
    output, notes = capsys.readouterr()
    assert (output, message in notes) == ("", True)


def test_a_folder_in_use_is_refused(houses, tmp_path, capsys):
    with exclusive(tmp_path / "out") as out:
        assert main(["deep", "--data", str(houses), "--target", "price", "--out", str(out)]) == 2
    output, notes = capsys.readouterr()
    assert (output, "Another run is using" in notes) == ("", True)


def test_a_data_frame_gives_what_the_command_does(deep, houses, pages, tmp_path):
    frame = pd.read_csv(houses).round(3)
    frame.to_csv(houses, index=False)
    shell = deep("--data", houses, "--target", "price", "--layers", "1")
    result = rl.deep(frame, target="price", layers=1, threads=1)
    python = result.to_dict()
    assert set(shell) - set(python) == {"model", "report"}
    for key in ("verdict", "comparisons", "stages"):
        assert python[key] == shell[key]
    assert result.summary()["score"].iloc[0] == shell["test_r2"]
    assert result.plot().axes[0].get_xlabel() == "Predicted"

    folder = result.write(tmp_path / "python").parent
    saved = rl.load(folder / "model.npz")
    np.testing.assert_array_equal(saved.predict(frame), result.model.predict(frame))
    assert "passed in Python: data" in pages[-1].sections[-1].blocks[-1].values["Command"]
    with pytest.raises(rl.InputError, match="A table needs a target"):
        rl.deep(frame)
