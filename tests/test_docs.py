"""The manual is short and true: its examples run, its links resolve, its reference is complete.

A page's examples run in order, in one namespace and a folder that holds `example_files`.

- A `python` block runs as written. After the line `<!-- not run: REASON -->`, its calls into the
  library are only bound against the real signatures.
- In an `sh` block, each `ridgeless` command goes through the real parser. It then runs, unless the
  block has that mark or the command needs a GPU, a cluster, `--full` or Fashion-MNIST. Outside the
  tutorials it gets the `SMALL` options, reports have no charts, and `replicate` is only
  parsed. Make targets, scripts and extras must exist.
- A `toml` block is a settings file, and a backtest runs from it.
- In a tutorial, a `text` block quotes the last example's output, with `...` for omissions.
"""

import ast
import dataclasses
import inspect
import os
import re
import runpy
import shlex
import shutil
import socket
import subprocess
import sys
import tomllib
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from data import asset_files, goyal_files
from PIL import Image

import ridgeless as rl
from ridgeless import cli
from ridgeless.cli.commands import load_commands
from ridgeless.options import Options
from ridgeless.report.charts import Chart
from ridgeless.report.page import Section

ROOT = Path(__file__).parents[1]
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
GENERATED = [ROOT / "docs/api.md", ROOT / "docs/options.md"]
WRITTEN = [page for page in MANUAL if page not in GENERATED]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]
MOST_WORDS = 15_000
FENCE = re.compile(r"^(<!-- not run: .+ -->\n\n?)?```(\w*)\n((?s:.*?))^```$", re.MULTILINE)
GRID = {"--sizes": ["2", "8"], "--draws": ["2"], "--threads": ["1"]}
# Options that a command with this word gets, unless it has them already.
SMALL = {
    "audit": GRID,
    "backtest": {"--draws": ["1"], "--threads": ["1"]},
    "cross-section": {"--threads": ["1"]},
    "demo": {"--draws": ["1"], "--threads": ["1"]},
    "everywhere": GRID | {"--data": ["files"], "--classes": ["bonds"]},
    "--simulate": {"--draws": ["2"]},
}


def each(paths):
    return pytest.mark.parametrize("page", paths, ids=lambda path: str(path.relative_to(ROOT)))


def text_of(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return FENCE.sub("", text_of(page))


def public(name):
    return attrgetter(name[3:])(rl)


@pytest.fixture(scope="module")
def example_files(tmp_path_factory):
    """Small stand-ins for the reader's files, and in `files` for the publishers'."""
    folder = tmp_path_factory.mktemp("examples")
    rng = np.random.default_rng(0)
    months = pd.period_range("2000-01", periods=120, freq="M", name="date")

    def noise(*columns, index=months, scale=0.04):
        return pd.DataFrame(rng.normal(0, scale, (len(index), len(columns))), index, columns)

    noise("ret", "value", "cpi").to_csv(folder / "signals.csv")
    noise("Mkt-RF", index=months.astype(str), scale=4).to_excel(folder / "returns.xlsx")
    fund = noise("Fund return", "Spread", index=months.astype(str), scale=4)
    fund.assign(**{"T-bill yield": 3.0}).to_excel(folder / "fund.xlsx")
    noise("fund_a", "fund_b").to_csv(folder / "funds.csv")
    noise("growth", "inflation").to_csv(folder / "macro.csv")
    noise("EUR", "JPY", "GBP", "carry_EUR", "carry_JPY", "carry_GBP").to_csv(folder / "fx.csv")
    noise(*"abcdefgh", scale=4).to_csv(folder / "factors.csv")

    stocks = range(10_001, 10_041)
    rows = pd.MultiIndex.from_product([months[:48].astype(str), stocks], names=["date", "ticker"])
    panel = noise("ret", "size", "value", index=rows).reset_index()
    panel.to_csv(folder / "panel.csv", index=False)
    panel.to_parquet(folder / "panel.parquet")
    (folder / "held.csv").write_text("ticker,weight\n10001,5%\n10002,-5%\n")
    panel.assign(sector=np.where(panel["ticker"] % 2, "oil", "tech")).to_parquet(
        folder / "stocks.parquet"
    )
    futures = panel[panel["ticker"] < 10_003].rename(columns={"ticker": "instrument"})
    later = futures.assign(date=(pd.PeriodIndex(futures["date"], freq="M") + 48).astype(str))
    pd.concat([futures, later]).to_parquet(folder / "futures.parquet")
    crsp = panel.rename(columns={"ticker": "PERMNO", "ret": "RET"})
    crsp.to_csv(folder / "crsp.csv", index=False)
    jkp = panel.rename(columns={"date": "eom", "ticker": "id", "ret": "ret_exc_lead1m"})
    jkp.to_parquet(folder / "usa.parquet")
    moves = noise(*(f"S{stock}" for stock in stocks), index=months.astype(str))
    (100 * np.exp(moves.cumsum())).to_excel(folder / "prices.xlsx")

    noise("price", "area", "age", index=range(60)).to_csv(folder / "houses.csv", index=False)
    for label in ("cat", "dog"):
        (folder / "photos" / label).mkdir(parents=True)
        for number in range(15):
            pixels = rng.integers(0, 256, (12, 12), np.uint8)
            Image.fromarray(pixels).save(folder / "photos" / label / f"{number}.png")

    published = asset_files.write(folder / "files", asset_files.tables())
    days = pd.bdate_range("2000-01-01", "2009-12-31", name="observation_date")
    (4 + noise("DGS10", index=days)).to_csv(published / "DGS10.csv")
    goyal = goyal_files.old_layout("2001-01", months=120)
    goyal_files.write_xlsx(published / "PredictorData2020.xlsx", Monthly=goyal)
    for name in ("DGS10.csv", "F-F_Research_Data_Factors_CSV.zip", "PredictorData2020.xlsx"):
        shutil.copy(published / name, folder)
    return folder


@pytest.fixture
def readers_folder(example_files, tmp_path, monkeypatch):
    """Work among the example files, with a local server in place of every publisher."""
    folder = shutil.copytree(example_files, tmp_path / "work")
    monkeypatch.chdir(folder)
    look_up = socket.getaddrinfo

    def local_only(host, *rest, **options):
        assert host == "127.0.0.1", f"An example would download from {host}."
        return look_up(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", local_only)
    with asset_files.served(folder / "files", tmp_path / "cache", monkeypatch):
        address = os.environ["RIDGELESS_FRENCH_URL"].format("PredictorData2020.xlsx")
        monkeypatch.setenv("RIDGELESS_WELCH_GOYAL_URL", address)
        yield folder


def without_charts(section, *fields, build=Section.__init__, **named):
    build(section, *fields, **named)
    vars(section)["blocks"] = [block for block in section.blocks if not isinstance(block, Chart)]


@each([page for page in PAGES if FENCE.search(text_of(page)) and page not in GENERATED])
def test_examples_run(page, readers_folder, monkeypatch, capsys):
    is_tutorial = "tutorials" in page.parts
    if not is_tutorial:  # Drawing would take most of the time, and has tests of its own.
        monkeypatch.setattr(Section, "__init__", without_charts)
    text, namespace, output = text_of(page), {}, ""
    for block in FENCE.finditer(text):
        mark, language, body = block.groups()
        if language == "python":
            # The blank lines make a traceback name the page's own line.
            source = "\n" * text.count("\n", 0, block.start(3)) + body
            if mark:
                bind_calls(source)
            else:
                exec(compile(source, page, "exec"), namespace)
        elif language == "sh":
            for line in body.replace("\\\n", " ").splitlines():
                run_line(line, only_check=bool(mark), small=not is_tutorial)
        elif language == "toml":
            Path("own").mkdir()
            Path("own/settings.toml").write_text(body, encoding="utf-8")
            run_line("ridgeless backtest --settings own/settings.toml")
        else:
            assert language == "text", f"No check knows a block of {language!r}."
            if is_tutorial:
                for quoted in body.split("..."):
                    assert " ".join(quoted.split()) in output
            continue
        output = " ".join("\n".join(capsys.readouterr()).split())


def bind_calls(source):
    calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    for call in calls:
        if re.fullmatch(r"rl(\.\w+)+", name := ast.unparse(call.func)):
            keywords = {keyword.arg: None for keyword in call.keywords if keyword.arg}
            inspect.signature(public(name)).bind(*call.args, **keywords)


def run_line(line, only_check=False, small=True):
    match shlex.split(line, comments=True):
        case ["ridgeless", command, *words]:
            arguments = cli._parse([command, *words])
            is_large = {"cuda", "--scheduler", "--full"} & set(words)
            has_no_file = command == "deep" and arguments.data is None
            is_in_a_tutorial = small and command == "replicate"
            if only_check or is_large or has_no_file or is_in_a_tutorial:
                return
            for word in SMALL.keys() & {command, *words} if small else ():
                for option, values in SMALL[word].items():
                    words += [] if option in words else [option, *values]
            assert cli.main([command, *words]) == 0, line
        case ["make", target]:
            assert target in make_targets()
        case ["python", script, *words]:
            source = text_of(ROOT / script)
            assert not [word for word in words if word[:2] == "--" and f'"{word}"' not in source]
        case ["pip", "install", wanted]:
            project = tomllib.loads(text_of(ROOT / "pyproject.toml"))["project"]
            assert wanted in (".", *(f".[{extra}]" for extra in project["optional-dependencies"]))
        case ["echo", *_]:
            subprocess.run(line, shell=True, check=True)
        case words:
            assert not words, f"No check knows the command {line!r}."


def make_targets():
    return re.search(r"^\.PHONY:(.*)", text_of(ROOT / "Makefile"), re.MULTILINE)[1].split()


def test_examples_that_do_not_run_are_still_checked():
    with pytest.raises(TypeError, match="windows"):
        bind_calls("rl.backtest(returns, predictors, windows=12)")
    with pytest.raises(SystemExit):
        run_line("ridgeless replicate --device cuda --fuller", only_check=True)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for target in re.findall(r"\]\(([^)\s]+)\)", prose(page)):
        if "://" not in target:
            file, _, anchor = target.partition("#")
            yield (page.parent / file).resolve() if file else page, anchor


@each(PAGES)
def test_links_resolve(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file), f"{file.name} has no heading #{anchor}."


def test_readme_lists_every_page():
    linked = {file for file, _ in links(ROOT / "README.md")}
    assert {page.resolve() for page in PAGES[1:]} <= linked


@each(PAGES)
def test_names_in_the_text_exist(page):
    text = prose(page)
    for name in re.findall(r"`(rl(?:\.\w+)+)", text):
        public(name)
    assert set(re.findall(r"`make ([\w-]+)", text)) <= set(make_targets())
    folders = "benchmarks|tests|src|cli|data|engine|estimators|machine|options|report|stats|tables"
    for path in re.findall(rf"[` ]((?:{folders}|studies)/[\w/]*\.py)\b", text):
        assert (ROOT / path).exists() or (ROOT / "src/ridgeless" / path).exists(), path


def test_the_written_manual_is_short():
    words = {page.name: len(text_of(page).split()) for page in WRITTEN}
    assert sum(words.values()) <= MOST_WORDS, words


# The page on performance names the flags of benchmarks.
@each([page for page in WRITTEN if page.name != "performance.md"])
def test_flags_in_the_text_exist(page):
    declared = {option.flag for command in load_commands() for option in command.flags}
    shared = {"--help", "--json", "--out", "--scheduler", "--settings"}
    for code in re.findall(r"`((?:--|ridgeless )[^`]*)`", prose(page)):
        flags = re.findall(r"--[\w-]+", code.replace("--no-", "--"))
        assert set(flags) <= declared | shared, code


@pytest.fixture(scope="module")
def reference():
    """The generated pages, by name, as the source now gives them."""
    pages = runpy.run_path(ROOT / "scripts/reference.py")["PAGES"]
    return {name: page() for name, page in pages.items()}


@each(GENERATED)
def test_the_reference_is_current(page, reference):
    is_current = text_of(page) == reference[page.name]  # A comparison of the texts would be slow.
    assert is_current, "Run `make reference`."


def names_in(text):
    """The names that open an item of a list or a row of a table."""
    openings = re.findall(r"^[-|] ((?:`[^`]+`(?:, )?)+)", text, re.MULTILINE)
    return {name for opening in openings for name in re.findall(r"`(\w+)", opening)}


def is_method_or_property(value):
    return inspect.isroutine(value) or isinstance(value, property)


def test_the_reference_describes_every_name_member_and_option(reference):
    entries = dict(part.split("\n", 1) for part in reference["api.md"].split("\n### "))
    options = names_in(reference["options.md"])
    for prefix, module in (("rl", rl), ("rl.datasets", rl.datasets), ("rl.theory", rl.theory)):
        for name in module.__all__:
            thing = getattr(module, name)
            if inspect.ismodule(thing):
                continue
            described = names_in(entries[f"`{prefix}.{name}`"])
            if inspect.isfunction(thing):
                wanted = set(inspect.signature(thing).parameters) - options
            elif dataclasses.is_dataclass(thing) and not issubclass(thing, Options):
                members = {field.name for field in dataclasses.fields(thing)}
                members |= {each for each, _ in inspect.getmembers(thing, is_method_or_property)}
                wanted = {member for member in members if member[0] != "_"}
                wanted -= names_in(entries["Every result"])
            else:
                continue
            assert not wanted - described, f"The docstring of {name} lacks {wanted - described}."


def test_the_site_builds_and_loads_nothing_from_other_hosts(tmp_path):
    pytest.importorskip("mkdocs")
    command = [sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True)
    assert (tmp_path / "search/search_index.json").exists()
    pages = list(tmp_path.rglob("*.html"))
    assert len(pages) > len(MANUAL)
    for page in pages:
        assert not re.findall(r'<(?:link|script|img)\b[^>]*="(?:https?:)?//', text_of(page)), page


def test_every_public_name_has_a_docstring():
    for module in (rl, rl.datasets, rl.theory):
        for name in module.__all__:
            # A dataclass without a docstring gets its signature for one.
            first_line = (getattr(module, name).__doc__ or "").strip().splitlines()[0]
            assert first_line.endswith("."), name
