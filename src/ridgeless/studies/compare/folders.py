"""The result in an output folder or a saved file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ridgeless.errors import FileError, warn
from ridgeless.options import declared
from ridgeless.options.settings import SETTINGS_FILE, TIMING, read_settings
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.studies import storage
from ridgeless.studies.backtest import result as backtest
from ridgeless.studies.compare import record
from ridgeless.studies.result import TRACK_RECORD


def open_result(path: Path) -> object:
    """A folder's track record, or the result in a file."""
    if not path.is_dir():
        return _load(path)
    kept = path / "studies" / f"{TRACK_RECORD}.nc"
    return _load(kept) if kept.exists() else _from_studies(path)


def _load(path: Path) -> object:
    from ridgeless.studies.adaptive import result as adaptive
    from ridgeless.studies.cross_section import result as cross_section

    formats: list[storage.Format[object]] = [
        record.FILE_FORMAT,
        backtest.FILE_FORMAT,
        adaptive.file_format(),
        cross_section.FILE_FORMAT,
    ]
    return storage.load(path, formats)


def _from_studies(folder: Path) -> object:
    """The result in a folder of release 0.1.0, which kept the studies but not their trades."""
    from ridgeless.studies.many_assets.classes import Group
    from ridgeless.studies.many_assets.result import PanelEvaluation

    files = {file.stem: file for file in sorted((folder / "studies").glob("*.nc"))}
    classes = [stem for stem in files if f"{stem}_shifted" in files]
    if not (classes or "study" in files):
        raise FileError(
            f"{folder} holds no result to compare. Pass a folder that ridgeless backtest, "
            "cross-section or everywhere wrote with --out."
        )
    if not classes:
        study = _load(files["study"])
        if not isinstance(study, backtest.Study) or study.history is None:
            return study
        return study._traded(_rule(folder, ""))
    groups = {}
    for name in classes:
        study, shifted = (
            storage.load(files[stem], [backtest.FILE_FORMAT]) for stem in (name, f"{name}_shifted")
        )
        groups[name] = Group(study, shifted, _rule(folder, name))
    return PanelEvaluation(groups)


def _rule(folder: Path, asset_class: str) -> TradingRule:
    """The trading rule in the folder's settings. That release's `everywhere` wrote none."""
    from ridgeless.studies.evaluate.command import COMMAND
    from ridgeless.studies.everywhere.run import CLASS_RULES

    if (folder / SETTINGS_FILE).exists():
        stored = read_settings(folder, TIMING, COMMAND.storable).values
        given: dict[str, Any] = {key: stored[key] for key in declared(TradingRule) if key in stored}
        return TradingRule(**given)
    warn("model", f"{folder} has no {SETTINGS_FILE}, so it is traded at the default costs.")
    return CLASS_RULES.get(asset_class, TradingRule())
