"""Recognises a run's files in a folder that has no manifest.

Names, companions and times cannot prove that nobody edited a file. So what is recognised here is
moved aside when a run replaces it, and never deleted.
"""

import json
import re
import tomllib
from pathlib import Path

import tomli_w

from ridgeless.files import REPORT_FILE
from ridgeless.folders.locks import LOCK_FILE

_REPORT_END = re.compile(r"<footer>Made with ridgeless [^<]*</footer>\s*</body>\s*</html>\s*\Z")
# A run writes its report last, but copying a folder reorders the times a little.
_COPYING_SECONDS = 1.0


def recognise_outputs(folder: Path) -> list[Path]:
    """The files that look as a run left them."""
    report = folder / REPORT_FILE
    html = _text(report)
    has_report = _REPORT_END.search(html) is not None
    if not has_report and not (folder / LOCK_FILE).exists():
        return []
    found = _charts_and_tables(folder, set(re.findall(r'<figure id="([^"]+)">', html)))
    found += folder.glob("studies/*.nc")
    if _is_written_settings(folder / "settings.toml"):
        found.append(folder / "settings.toml")
    if (folder / "studies/study.nc").exists():
        found.append(folder / "next_weights.csv")
    of_deep = [folder / "model.npz", folder / "tables/predictions.csv"]
    if all(path.exists() for path in of_deep):
        found += of_deep
    found = [path for path in found if path.is_file()]
    if has_report:
        finished = report.stat().st_mtime + _COPYING_SECONDS
        found = [report, *(path for path in found if path.stat().st_mtime <= finished)]
    if _is_written_forecast(folder / "forecast.json"):
        found.append(folder / "forecast.json")
    return found


def _charts_and_tables(folder: Path, in_report: set[str]) -> list[Path]:
    """Those of the last report, and the pairs of files that earlier reports left."""
    charts = {path.stem for path in folder.glob("figures/*.svg")}
    charts &= {path.stem for path in folder.glob("figures/*.pdf")}
    tables = {path.stem for path in folder.glob("tables/*.tex") if r"\toprule" in _text(path)}
    patterns = ("figures/{}.pdf", "figures/{}.svg", "tables/{}.csv", "tables/{}.tex")
    names = in_report | charts | tables
    return [folder / pattern.format(name) for name in names for pattern in patterns]


def _is_written_settings(path: Path) -> bool:
    text = _text(path)
    try:
        stored = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    return stored.keys() >= {"files", "read", "model", "trading"} and tomli_w.dumps(stored) == text


def _is_written_forecast(path: Path) -> bool:
    text = _text(path)
    try:
        stored = json.loads(text)
    except ValueError:
        return False
    return '"period_has_begun"' in text and json.dumps(stored, indent=2) + "\n" == text


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
