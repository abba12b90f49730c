"""The shape that every study's result has."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ridgeless.files import REPORT_FILE
from ridgeless.folders import output_folder
from ridgeless.options.settings import SETTINGS_FILE, settings_file
from ridgeless.report.findings import Finding
from ridgeless.report.screens import json_ready, notebook_html, terminal_text

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from ridgeless.report.page import Page, Saveable
    from ridgeless.report.tables import Table
    from ridgeless.studies.compare.league import League
    from ridgeless.studies.compare.record import TrackRecord
    from ridgeless.studies.compare.result import Comparison
    from ridgeless.studies.recipe import Recipe

PathLike = str | os.PathLike[str]
# The stem of the file in ``studies`` that a comparison reads.
TRACK_RECORD = "track_record"


class Output(ABC):
    """What a command can publish."""

    @property
    def cautions(self) -> Sequence[str]:
        """Sentences of the printed text that the JSON lacks, which a command adds as notes."""
        return ()

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`, less the paths of its files."""

    @abstractmethod
    def to_text(self) -> str:
        """What the command prints."""

    @abstractmethod
    def write(
        self, folder: PathLike, *, threads: int | None = None, settings: PathLike | None = None
    ) -> Path:
        """Write the command's output folder, and return the path of its main file."""


# A study supplies the abstract members. It imports its report only inside them, since drawing
# libraries are slow to load.
class Result(Output):
    """A study's numbers, with a verdict, a summary, a plot, a report and an output folder.

    Fields that most results have
    -----------------------------
    settings
        The value of each option that the model used.
    provenance
        The device, the SHA-256 of each input, and the versions of the libraries.
    recipe
        How to repeat the run.

    JSON keys
    ---------
    verdict, evidence
        The report's first paragraph, and whether it claims evidence.
    report
        The path of the report, which only a command adds.
    """

    # A result that can have rivals declares this as a field.
    _league: League | None = None

    @property
    @abstractmethod
    def has_evidence(self) -> bool:
        """Whether the verdict claims evidence."""

    @abstractmethod
    def summary(self) -> pd.DataFrame:
        """The main statistics."""

    @abstractmethod
    def plot(self) -> Figure:
        """Draw the main picture."""

    @abstractmethod
    def _findings(self) -> Sequence[Finding]:
        """The conclusions, of which the first is the verdict."""

    @abstractmethod
    def _page(self) -> Page:
        """The report. The command that repeats the run is added to its last section."""

    @abstractmethod
    def _main_tables(self) -> Sequence[Table]:
        """The tables that a terminal and a notebook show."""

    @abstractmethod
    def _json(self) -> Mapping[str, object]:
        """The JSON's values other than the verdict. They may be pandas or NumPy objects."""

    @abstractmethod
    def _recipe(self) -> Recipe:
        """How to repeat the run."""

    def _saved_studies(self) -> Mapping[str, Saveable | None]:
        """What the folder keeps under ``studies``, by the stem of its file."""
        return {}

    def _track_record(self) -> TrackRecord | None:
        """What `ridgeless.compare` needs, if this is the result of one strategy."""
        return None

    def _write_own_files(self, folder: Path) -> None:
        """Write any further files of the output folder, through `ridgeless.files`."""

    def _settings_name(self, folder: Path) -> str:
        """The name of the settings file in this folder."""
        return SETTINGS_FILE

    @property
    def verdict(self) -> str:
        """The report's first paragraph."""
        return str(self._shown_findings()[0])

    @property
    def rivals(self) -> Mapping[str, Result]:
        """Each rival's own result, by name."""
        return {} if self._league is None else self._league.rivals

    @property
    def league(self) -> Comparison | None:
        """The comparison with the rivals on their common dates, if there is one."""
        return None if self._league is None else self._league.comparison

    def _shown_findings(self) -> Sequence[Finding]:
        return self._findings() if self._league is None else self._league.findings()

    def _shown_tables(self) -> Sequence[Table]:
        return self._main_tables() if self._league is None else self._league.tables()

    def _shown_page(self) -> Page:
        return self._page() if self._league is None else self._league.page()

    def _whole_recipe(self) -> Recipe:
        return self._recipe() if self._league is None else self._league.recipe

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`, less the paths of its files."""
        values = self._json() if self._league is None else self._league.json()
        return json_ready({"verdict": self.verdict, "evidence": self.has_evidence, **values})

    def to_text(self) -> str:
        """What the command prints: the main tables and the findings."""
        return terminal_text(self._shown_tables(), self._shown_findings())

    def report(self, path: PathLike) -> Path:
        """Write a self-contained HTML report, and return its path."""
        from ridgeless.report.page import write_html

        page = self._shown_page().with_fact("Command", self._whole_recipe().with_flags())
        return write_html(page, path)

    def write(
        self, folder: PathLike, *, threads: int | None = None, settings: PathLike | None = None
    ) -> Path:
        """Write the command's whole output folder, and return the path of the report.

        Only files that an earlier run wrote, and that nobody has edited, are replaced.

        Parameters
        ----------
        folder : str or path
        threads : int, optional
            The CPU cores that draw the figures. Default: all.
        settings : str or path, optional
            The settings file that the run was read from, which is then left as it is.
        """
        from ridgeless.report.page import write_folder

        recipe = self._whole_recipe()
        source = None if settings is None else settings_file(settings)
        inputs = recipe.inputs if source is None else [*recipe.inputs, os.fspath(source)]
        with output_folder(folder, recipe.command, inputs=inputs, writes=[REPORT_FILE]) as path:
            written = recipe.write(path / self._settings_name(path), source)
            self._write_own_files(path)
            page = self._shown_page().with_fact("Command", recipe.with_settings(written))
            studies = {**self._saved_studies(), TRACK_RECORD: self._track_record()}
            return write_folder(page, path, threads, studies)

    def _settings_path(self, folder: Path, source: Path | None) -> Path:
        """The file in which `write` leaves the settings."""
        return self._whole_recipe().place(folder / self._settings_name(folder), source)

    def _repr_html_(self) -> str:
        return notebook_html(self._shown_findings(), self._shown_tables())
