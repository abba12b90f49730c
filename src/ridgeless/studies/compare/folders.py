"""The result in an output folder or a saved file."""

from __future__ import annotations

from pathlib import Path

from ridgeless.errors import FileError
from ridgeless.options import declared
from ridgeless.options.settings import SETTINGS_FILE, read_settings, stored_study
from ridgeless.stats.trading_rule import TradingRule
from ridgeless.studies import storage
from ridgeless.studies.compare import record


def open_result(path: Path) -> object:
    """A folder's track record, or the result in a file. Release 0.1.0 kept only the studies."""
    if not path.is_dir():
        return _load(path)
    kept = path / "studies" / f"{record.STEM}.nc"
    return _load(kept) if kept.exists() else _from_studies(path)


def _load(path: Path) -> object:
    from ridgeless.studies.adaptive import result as adaptive
    from ridgeless.studies.backtest import result as backtest
    from ridgeless.studies.cross_section import result as cross_section

    formats: list[storage.Format[object]] = [
        record.FILE_FORMAT,
        backtest.FILE_FORMAT,
        adaptive.file_format(),
        cross_section.FILE_FORMAT,
    ]
    return storage.load(path, formats)


def _from_studies(folder: Path) -> object:
    return _load(folder / "studies" / "study.nc")
