"""What is shipped, what it needs, and what it says when an extra is missing."""

import ast
import os
import re
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import numpy as np
import pytest
from data import asset_files
from data.stock_tables import long_table
from report.samples import goyal_table, noise, written

import ridgeless as rl
from ridgeless.cli import main

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src" / "ridgeless"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
# Not imported: the demo reads arch's files, and pyproject.toml says why it names the others.
INDIRECT = {"arch", "urllib3"}
EXTRA_MODULES = {"torch", "triton", "distributed"}
GPU_COMMAND = 'pip install ".[gpu]"' if sys.platform == "linux" else "Linux only"
CLUSTER_COMMAND = 'pip install ".[cluster]"'


def names(requirements):
    return {re.match(r"[\w.-]+", each)[0].lower().replace("_", "-") for each in requirements}


def imported(nodes):
    modules = set()
    for node in nodes:
        if isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            modules.add(node.module)
    return {module.partition(".")[0] for module in modules}


@pytest.fixture(scope="module")
def sources():
    return {path: ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}


def test_the_dependencies_are_what_the_code_imports(sources):
    modules = imported(node for tree in sources.values() for node in ast.walk(tree))
    modules -= {"ridgeless", *sys.stdlib_module_names, *EXTRA_MODULES}
    homes = packages_distributions()
    assert names(homes[module][0] for module in modules) | INDIRECT == names(
        PROJECT["dependencies"]
    )


def test_only_the_gpu_package_needs_an_extra_to_be_imported(sources):
    needy = {path.parent for path, tree in sources.items() if imported(tree.body) & EXTRA_MODULES}
    assert needy == {PACKAGE / "engine" / "gpu"}


def test_every_dependency_has_a_tested_version():
    declared = names(sum(PROJECT["optional-dependencies"].values(), PROJECT["dependencies"]))
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    assert declared - names(line for line in lines if "==" in line) == {"triton"}


def test_the_wheel_holds_the_whole_package_and_the_sdist_its_citation(tmp_path, monkeypatch):
    build = pytest.importorskip("hatchling.build")
    monkeypatch.chdir(ROOT)
    with tarfile.open(tmp_path / build.build_sdist(str(tmp_path))) as sdist:
        tops = {Path(name).parts[1] for name in sdist.getnames()}
    assert tops == {
        *(
            "benchmarks",
            "docs",
            "scripts",
            "src",
            "tests",
            ".gitignore",
            "CHANGELOG.md",
            "CITATION.cff",
            "mkdocs.yml",
        ),
        *("LICENSE", "Makefile", "PKG-INFO", "README.md", "constraints.txt", "pyproject.toml"),
    }
    with zipfile.ZipFile(tmp_path / build.build_wheel(str(tmp_path))) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    files = [*PACKAGE.rglob("*.py"), PACKAGE / "py.typed", PACKAGE / "__init__.pyi"]
    files += PACKAGE.glob("report/templates/*")
    assert shipped == {file.relative_to(PACKAGE.parent).as_posix() for file in files}


@pytest.fixture
def without_extras(monkeypatch):
    # PyTorch stays visible, since SciPy and scikit-learn look into any module of that name.
    for module in ("triton", "distributed"):
        monkeypatch.setitem(sys.modules, module, None)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    returns, predictors = noise(120)
    predictors.assign(ret=returns).rename_axis("date").to_csv(folder / "signals.csv")
    written(long_table(40, 40), folder, "panel.csv")
    written(goyal_table(), folder)
    asset_files.write(folder / "assets", asset_files.tables())
    return folder


COLUMNS = {"date": "date", "id": "ticker", "target": "ret"}
STUDIES = {
    "backtest": lambda **options: rl.backtest(*noise(120), **options),
    "many assets": lambda **options: rl.evaluate(*noise(120, assets=["x", "y"]), **options),
    "evaluate": lambda **options: rl.evaluate(*noise(120), **options),
    "forecast": lambda **options: rl.forecast(*noise(120), **options),
    "audit": lambda **options: rl.audit(*noise(120), **options),
    "replicate": lambda **options: rl.replicate("goyal.csv", window=12, **options),
    "everywhere": lambda **options: rl.everywhere("assets", "us_equities", **options),
    "cross_section": lambda **options: rl.cross_section(
        "panel.csv", window=12, **COLUMNS, **options
    ),
}
COMMANDS = (
    "demo",
    "backtest signals.csv --target ret",
    "forecast signals.csv --target ret",
    "audit signals.csv --target ret",
    "replicate --data goyal.csv --window 12",
    "everywhere --data assets --classes us_equities",
    "cross-section panel.csv --date date --id ticker --target ret --window 12",
)


@pytest.mark.parametrize("study", STUDIES)
@pytest.mark.parametrize(
    ("options", "command"),
    [({"device": "cuda"}, GPU_COMMAND), ({"client": "tcp://127.0.0.1:8786"}, CLUSTER_COMMAND)],
    ids=["gpu", "cluster"],
)
@pytest.mark.usefixtures("without_extras")
def test_a_study_names_the_missing_extra(study, options, command, inputs, monkeypatch):
    monkeypatch.chdir(inputs)
    with pytest.raises(rl.RidgelessError, match=re.escape(command)):
        STUDIES[study](**options)


@pytest.mark.parametrize(
    "name", ["DeepEnsembleClassifier", "DeepEnsembleRegressor", "RandomConvolutionFeatures"]
)
@pytest.mark.usefixtures("without_extras")
def test_an_estimator_names_the_missing_extra(name):
    images = np.random.default_rng(0).random((40, 8, 8))
    values = images if "Convolution" in name else images[:, 0]
    model = getattr(rl, name)(device="cuda")
    with pytest.raises(rl.RidgelessError, match=re.escape(GPU_COMMAND)):
        # The transformer's filters are drawn on the CPU, and only applied on the device.
        getattr(model, "fit_transform", model.fit)(values, np.arange(40) % 2)


@pytest.mark.parametrize(
    "line",
    [
        *(f"{words} --device cuda" for words in COMMANDS),
        "deep --data signals.csv --target ret --lag --device cuda",
        *(f"{words} --scheduler tcp://127.0.0.1:8786" for words in COMMANDS),
    ],
)
@pytest.mark.usefixtures("without_extras")
def test_a_command_names_the_missing_extra(line, inputs, monkeypatch, capsys):
    monkeypatch.chdir(inputs)
    assert main(line.split()) == 2
    assert (GPU_COMMAND if "cuda" in line else CLUSTER_COMMAND) in capsys.readouterr().err


@pytest.mark.parametrize("system", ["darwin", "win32"])
def test_other_systems_are_not_told_to_install_what_they_cannot(system, monkeypatch):
    from ridgeless.engine.cost import choose_device

    with monkeypatch.context() as patch, pytest.raises(rl.RidgelessError, match="Linux only"):
        patch.setattr(sys, "platform", system)
        choose_device("cuda", 0.0)


def test_a_name_that_the_output_cannot_encode_is_escaped(tmp_path):
    returns, predictors = noise(120, assets=["日経", "DAX"])
    predictors.join(returns).rename_axis("date").to_csv(tmp_path / "signals.csv")
    words = "forecast signals.csv --target 日経 DAX --sizes 20 --draws 1 --threads 1"
    done = subprocess.run(
        [sys.executable, "-m", "ridgeless", *words.split(" ")],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    assert rb"\u65e5\u7d4c" in done.stdout
