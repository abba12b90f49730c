"""An option is declared once: its check, flag, setting, keyword and reference all follow."""

from __future__ import annotations

import argparse
import inspect
import tomllib
from dataclasses import dataclass

import numpy as np
import pytest

from ridgeless import InputError
from ridgeless.machine.options import Machine
from ridgeless.options import (
    ByName,
    Choice,
    File,
    Options,
    Several,
    Switch,
    SwitchOr,
    Text,
    Whole,
    declared,
    inherited,
    option,
    takes,
)
from ridgeless.options.flags import add_flags, flag_words, take_back_files, typed_values
from ridgeless.options.models import GAMMA, SIZES
from ridgeless.options.reference import markdown_tables
from ridgeless.options.settings import read_settings, settings_text


@dataclass(frozen=True, kw_only=True)
class Shape(Options):
    title = "the shape"
    section = "shape"

    window: int | None = option(None, Whole(2), "rows to use", default_text="12")
    sizes: tuple[int, ...] = option((2, 4), SIZES, "sizes to try")
    gamma: object = option("auto", GAMMA, "the bandwidth", details="It may be a mixture.")
    scale: bool | str = option(True, SwitchOr(Choice("rms")), "scale by 100%")
    intercept: bool = option(False, Switch(), "fit a constant")
    names: tuple[str, ...] = option((), Several(Text(), may_be_empty=True), "columns to use")
    lags: dict[str, int] = option({}, ByName(Whole(0), "cpi=1"), "delays")
    assets: str | None = option(None, File(), "a file of assets")


@dataclass(frozen=True, kw_only=True)
class Wider(Shape):
    title = "more"
    section = "more"

    window: int | None = inherited(Shape, "window", 60)
    depth: int = option(1, Whole(1), "layers")


@dataclass(frozen=True)
class Request(Wider):
    data: list[float]


@takes(Request, positional=["window"])
def study(request: Request) -> Request:
    """Give the request back."""
    return request


UNUSUAL = Shape(
    window=24,
    sizes=[9, 3],
    gamma=[2, 0.5],
    scale="rms",
    intercept=True,
    names=["a b", "-x"],
    lags={"a=b": 2},
)


def parsed(words):
    parser = argparse.ArgumentParser()
    add_flags(parser, declared(Shape).values())
    return parser.parse_args(words)


def test_values_are_checked_and_put_in_their_usual_form():
    shape = Shape(window=1e3, sizes=np.array([9, 3, 3]), gamma=[2], intercept=np.True_, names="a")
    assert (shape.window, shape.sizes, shape.gamma, shape.names) == (1000, (3, 9), 2.0, ("a",))
    assert shape.intercept is True


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"window": 1.5}, "window must be a whole number of at least 2; got 1.5"),
        ({"window": True}, "window must be a whole number"),
        ({"sizes": []}, "sizes is empty"),
        ({"gamma": 0}, 'gamma must be "auto", a positive number or a list of them; got 0'),
        ({"intercept": "False"}, "intercept must be True or False"),
        ({"scale": "std"}, 'scale must be "rms"'),
        ({"lags": {"cpi": -1}}, r"lags\['cpi'\] must be a whole number"),
    ],
)
def test_a_wrong_value_is_named(wrong, message):
    with pytest.raises(InputError, match=message) as refusal:
        Shape(**wrong)
    assert refusal.value.kind == "option"


@pytest.mark.parametrize("shape", [UNUSUAL, Shape(scale=False), Shape()])
def test_flags_give_back_the_values_that_made_them(shape):
    words = flag_words(declared(Shape), shape.values())
    assert Shape(**typed_values(parsed(words), declared(Shape).values())) == shape
    assert bool(words) == (shape != Shape())


def test_files_after_a_list_of_values_are_taken_back(tmp_path):
    file = tmp_path / "data.csv"
    file.touch()
    options = declared(Shape).values()
    for words, expected in (
        (["--gamma", "2", str(file)], {"gamma": 2.0}),
        (["--scale", str(file)], {"scale": True}),
    ):
        arguments = parsed(words)
        assert take_back_files(arguments, options) == [str(file)]
        assert typed_values(arguments, options) == expected


def test_settings_read_back_and_move_with_their_data(tmp_path):
    values = UNUSUAL.values() | {"assets": str(tmp_path / "old" / "assets.csv")}
    files = [str(tmp_path / "old" / "data.csv")]
    text = settings_text("toy", files, declared(Shape), values, tmp_path / "old" / "out")
    assert tomllib.loads(text)["files"] == ["../data.csv"]
    folder = tmp_path / "new" / "out"
    folder.mkdir(parents=True)
    (folder / "settings.toml").write_text(text)
    stored = read_settings(folder, "toy", list(declared(Shape).values()))
    assert stored.files == [str(tmp_path / "new" / "data.csv")]
    assert stored.values.pop("assets") == str(tmp_path / "new" / "assets.csv")
    assert Shape(**stored.values) == UNUSUAL
    with pytest.raises(InputError, match="ridgeless toy"):
        read_settings(folder, "other", [])


def test_a_function_has_each_option_as_a_keyword():
    parameters = inspect.signature(study).parameters
    assert list(parameters)[:3] == ["data", "window", "depth"]
    assert parameters.keys() == {"data", *declared(Request)}
    assert parameters["window"].default == 60
    assert "The bandwidth. It may be a mixture." in study.__doc__
    assert study([1.0], 5, sizes=7) == Request([1.0], window=5, sizes=(7,))
    with pytest.raises(InputError, match=r"no option 'windw'\. Did you mean 'window'"):
        study([1.0], windw=5)


def test_an_inherited_option_stays_in_its_group():
    options = declared(Request)
    assert (options["window"].section, options["depth"].section) == ("shape", "more")
    assert Request([], depth=2).part(Shape) == Shape(window=60)


def test_an_option_beside_the_machines_is_still_stored():
    @dataclass(frozen=True, kw_only=True)
    class OnAMachine(Machine):
        depth: int = option(1, Whole(1), "layers")

    sections = {name: each.section for name, each in declared(OnAMachine).items()}
    assert {name: section for name, section in sections.items() if section} == {"depth": "model"}


def test_the_reference_has_a_row_for_each_option():
    text = markdown_tables(declared(Shape).values())["the shape"]
    assert "| `window` | `--window N` | Rows to use. Default: 12. |" in text
    assert "| `intercept` | `--intercept` | Fit a constant. Default: no. |" in text
