import gzip
import hashlib
import struct
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from data.image_files import idx_bytes, stripes, write_folders, write_idx
from PIL import Image

from ridgeless import InputError, RidgelessError
from ridgeless.data.images import fashion
from ridgeless.datasets import fashion_mnist, read_images

TRAIN, TEST = stripes(9), stripes(6, seed=1)
X, Y = TRAIN


def assert_split(split, images, labels):
    np.testing.assert_array_equal(split.images, images)
    np.testing.assert_array_equal(split.labels, labels)


def assert_folder(split, images, labels):
    order = np.argsort(labels, kind="stable")
    assert_split(split, images[order], labels[order].astype(str))


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("{}-{}-idx{}-ubyte.gz", gzip.compress),
        ("{}-{}-idx{}-ubyte.gz", bytes),
        ("{}-{}.idx{}-ubyte", bytes),
        ("FashionMNIST/raw/{}-{}-idx{}-ubyte", bytes),
        ("{0}-{1}-idx{2}-ubyte/{0}-{1}.idx{2}-ubyte", bytes),
        ("EMNIST-digits-{}-{}-idx{}-ubyte.GZ", gzip.compress),
    ],
)
def test_idx_under_its_usual_names(tmp_path, name, pack):
    data = read_images(write_idx(tmp_path, name, pack, train=TRAIN, t10k=TEST))
    assert_split(data.train, *TRAIN)
    assert_split(data.test, *TEST)


def test_idx_of_big_endian_floats_named_by_one_of_its_files(tmp_path):
    write_idx(tmp_path, train=(X / np.float32(255), Y))
    data = read_images(tmp_path / "train-images-idx3-ubyte.gz")
    assert_split(data.train, X / np.float32(255), Y)
    assert data.test is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(idx_bytes(X))[:-20], "train-images.*cut short"),
        (idx_bytes(X)[:-1], "promises 1,296 bytes of values, and it has 1,295"),
        (idx_bytes(X) + b"!", "and it has more"),
        (b"<html>", "does not begin as an IDX"),
        (b"", "cut short"),
        (idx_bytes(X[:5]), "5 train images and 9 labels"),
        (struct.pack(">HBB3I", 0, 8, 3, 10**5, 1000, 1000), "100,000 images.*limits are"),
    ],
    ids=range(7),
)
def test_bad_idx(tmp_path, content, message):
    (write_idx(tmp_path, train=TRAIN) / "train-images-idx3-ubyte.gz").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_images(tmp_path)


def test_idx_files_that_do_not_make_one_set(tmp_path):
    write_idx(tmp_path / "digits", train=TRAIN, t10k=TEST)
    (tmp_path / "digits/t10k-labels-idx1-ubyte.gz").unlink()
    with pytest.raises(InputError, match=r"t10k-images-idx3-ubyte\.gz but no labels"):
        read_images(tmp_path)
    write_idx(tmp_path / "clothes", train=TRAIN)
    with pytest.raises(InputError, match="more than one data set"):
        read_images(tmp_path)


@pytest.mark.parametrize(
    "keys",
    [
        "x_train y_train x_test y_test",
        "X_train Y_train X_val Y_val",
        "train_images train_labels test_images test_labels",
        "trainX trainY testX testY",
        "images labels",
        "X y",
        "data target",
        "arr_0 arr_1",
    ],
)
def test_npz_under_its_usual_keys(tmp_path, keys):
    np.savez_compressed(tmp_path / "a.npz", **dict(zip(keys.split(), TRAIN + TEST, strict=False)))
    for data in (read_images(tmp_path / "a.npz"), read_images(tmp_path)):
        assert_split(data.train, *TRAIN)
        if len(keys.split()) == 4:
            assert_split(data.test, *TEST)
        else:
            assert data.test is None


COLOUR = np.stack([X, X // 2, 255 - X], axis=-1)


@pytest.mark.parametrize(
    ("images", "labels", "expected"),
    [
        (X.reshape(9, -1), Y[:, None], TRAIN),
        (X[..., None], np.eye(3)[Y], TRAIN),
        (X[:, None].astype(int), Y.astype(float), TRAIN),
        (COLOUR, Y.astype("S"), (COLOUR, Y.astype(str))),
        (np.moveaxis(COLOUR, 3, 1), Y, (COLOUR, Y)),
    ],
)
def test_npz_layouts(tmp_path, images, labels, expected):
    np.savez(tmp_path / "a.npz", x=images, y=labels)
    assert_split(read_images(tmp_path / "a.npz").train, *expected)


def test_a_validation_split_joins_the_training_images(tmp_path):
    arrays = {"x_val": X[6:], "y_val": Y[6:], "x_test": TEST[0], "y_test": TEST[1]}
    np.savez(tmp_path / "a.npz", x_train=X[:6], y_train=Y[:6], names=[1], **arrays)
    data = read_images(tmp_path / "a.npz")
    assert_split(data.train, *TRAIN)
    assert_split(data.test, *TEST)
    assert "not used: names" in data.notes[0]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": X, "y": Y.astype(object)}, "'y' holds Python objects"),
        ({"a": X, "b": Y}, r"arrays \(a, b\) holds train images"),
        ({"x": X, "y": Y, "x_test": X}, "holds test labels"),
        ({"x": X, "images": X, "y": Y}, "several ways"),
        ({"arr_0": X, "arr_1": Y, "arr_2": X, "arr_3": Y}, "several ways"),
        ({"x": X, "y": Y + 0.5}, "are not classes"),
        ({"x": X, "y": np.ones((9, 3))}, "are not classes"),
        ({"x": X[:, 0], "y": Y}, r"shape \(9, 12\)"),
        ({"x": X[:0], "y": Y[:0]}, r"shape \(0, 12, 12\)"),
        ({"x": np.where(Y[:, None, None] == 2, np.nan, X), "y": Y}, "image 2 .* missing"),
        ({"x": X, "y": Y, "x_test": X[:, :8], "y_test": Y}, "one shape"),
        ({"x": X, "y": Y, "x_test": X, "y_test": Y.astype(str)}, "some are text"),
    ],
)
def test_bad_npz(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=message):
        read_images(tmp_path / "a.npz")


def test_an_npz_is_refused_by_its_header_or_its_damage(tmp_path):
    np.savez(path := tmp_path / "a.npz", y=Y)
    with zipfile.ZipFile(path, "a") as archive, archive.open("x.npy", "w") as file:
        header = {"descr": "|u1", "fortran_order": False, "shape": (10**6, 999, 999)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(InputError, match="1,000,000 images"):
        read_images(path)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="does not open as an npz"):
        read_images(path)


@pytest.mark.parametrize("names", [("train", "test"), ("set/Training", "set/seg_test")])
def test_folders_with_splits_and_stray_files(tmp_path, names):
    train = write_folders(tmp_path / names[0], *TRAIN)
    write_folders(tmp_path / names[1], *TEST)
    for stray in ("0/Thumbs.db", "0/._0000.png", "1/.DS_Store", "notes.txt", "cover.png"):
        (train / stray).write_text("no image")
    write_folders(train / ".ipynb_checkpoints", *TEST)
    (train / "2/again").symlink_to(train)
    data = read_images(tmp_path)
    assert_folder(data.train, *TRAIN)
    assert_folder(data.test, *TEST)
    assert data.test.files[0] == f"{names[1]}/0/0000.png"
    assert "skipped: 1 .png, 1 .txt, 1 .db" in data.notes[0]


def test_train_may_be_a_class_and_case_does_not_split_one(tmp_path):
    data = read_images(write_folders(tmp_path / "a", X, np.array(["bus", "car", "train"])[Y]))
    assert (set(data.train.labels), data.test) == ({"bus", "car", "train"}, None)
    write_folders(tmp_path / "b/train", X, np.array(["Bus", "car", "van"])[Y])
    write_folders(tmp_path / "b/test", X, np.array(["bus", "CAR", "van"])[Y])
    assert set(read_images(tmp_path / "b").test.labels) == {"Bus", "car", "van"}


def test_every_mode_gives_the_same_grey_pixels(tmp_path):
    grey, turned = Image.fromarray(X[0]), Image.Exif()
    turned[0x0112] = 6  # Turn it clockwise to show it.
    write_folders(tmp_path, X[:1], ["a"])
    (folder := tmp_path / "b").mkdir()
    for mode, suffix in (("RGB", "BMP"), ("RGBA", "png"), ("P", "gif"), ("CMYK", "tif")):
        grey.convert(mode).save(folder / f"{mode}.{suffix}")
    Image.fromarray(X[0].astype("u2") * 257).save(folder / "deep.png")
    grey.rotate(90).save(folder / "turned.png", exif=turned)
    assert_split(read_images(tmp_path).train, [X[0]] * 7, list("abbbbbb"))


def test_colour_transparency_and_mixed_sizes(tmp_path):
    for name, image in {
        "a/1.jpg": Image.new("RGB", (400, 200), (250, 0, 0)),
        "a/2.png": Image.new("L", (200, 100), 7),
        "b/3.png": Image.new("RGBA", (10, 30), (0, 0, 0, 0)),
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        image.save(tmp_path / name)
    data = read_images(tmp_path)
    assert data.train.images.shape == (3, 24, 48, 3)
    np.testing.assert_allclose(
        data.train.images[:, 5, 5], [[250, 0, 0], [7] * 3, [128] * 3], atol=2
    )
    assert "48 wide and 24 high" in data.notes[0]
    assert read_images(tmp_path, image_size=10).train.images.shape == (3, 5, 10, 3)
    with pytest.raises(InputError, match="limits are"):
        read_images(tmp_path, image_size=20_000)


def test_test_images_set_neither_size_nor_colour(tmp_path):
    write_folders(tmp_path / "train", *TRAIN)
    write_folders(tmp_path / "test", np.tile(COLOUR, (2, 2, 2, 1)), np.tile(Y, 2))
    data = read_images(tmp_path)
    assert_folder(data.train, *TRAIN)
    assert data.test.images.shape == (18, 12, 12)


def test_bad_folders(tmp_path):
    for path, message in ((tmp_path, "no two folders of images"), (tmp_path / "no", "no file or")):
        with pytest.raises(InputError, match=message):
            read_images(path)
    write_folders(tmp_path / "flat", X[:2], ["train", "test"])
    with pytest.raises(InputError, match="images but no folders"):
        read_images(tmp_path / "flat")
    broken = write_folders(tmp_path / "cut", *TRAIN) / "1/0004.png"
    broken.write_bytes(broken.read_bytes()[:90])
    with pytest.raises(InputError, match=r"0004\.png does not open as an image"):
        read_images(tmp_path / "cut")
    with pytest.raises(InputError, match=r"If it is a table.*--target"):
        read_images(broken)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A small stand-in for Fashion-MNIST on a local server, with Debian's package absent."""
    folder = write_idx(tmp_path / "served", train=TRAIN, t10k=TEST)
    sums = [hashlib.sha256(array.astype("u1")).hexdigest() for array in TRAIN + TEST]
    monkeypatch.setattr(fashion, "SHA256", dict(zip(fashion.SHA256, sums, strict=True)))
    monkeypatch.setattr(fashion, "PACKAGE_FOLDER", tmp_path / "absent")
    monkeypatch.setenv("RIDGELESS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)
    ) as server:
        monkeypatch.setenv(fashion.URL_VARIABLE, f"http://127.0.0.1:{server.server_port}/{{}}")
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield folder
        server.shutdown()
        thread.join()


def test_fashion_mnist_is_downloaded_once(served):
    fashion_mnist()
    served.rename(served.with_name("gone"))
    assert_split(fashion_mnist().test, TEST[0], ["T-shirt/top", "Trouser", "Pullover"] * 2)


def test_a_download_with_other_values_is_refused_and_not_kept(served, tmp_path):
    write_idx(served, train=(X[::-1], Y))
    with pytest.raises(RidgelessError, match=r"checksum.*dataset-fashion-mnist"):
        fashion_mnist()
    assert not list(tmp_path.glob("cache/*"))


def test_debians_package():
    if not all((fashion.PACKAGE_FOLDER / file).is_file() for file in fashion.SHA256):
        pytest.skip("dataset-fashion-mnist is not installed")
    data = fashion_mnist()
    assert (data.train.images.shape, data.test.images.shape) == ((60000, 28, 28), (10000, 28, 28))
    assert set(np.unique(data.test.labels, return_counts=True)[1]) == {1000}
    assert data.train.labels[0] == "Ankle boot"
