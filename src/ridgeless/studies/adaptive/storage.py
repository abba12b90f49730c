"""An adaptive study as the arrays and the record of a file. See `studies.storage`."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import pandas as pd
import xarray as xr

from ridgeless.data.checks.smoothing import Echo
from ridgeless.studies.adaptive.evidence import Evidence
from ridgeless.studies.adaptive.explanation import Explanation
from ridgeless.studies.adaptive.paths import FORECAST_COLUMNS, AdaptiveSettings, Paths
from ridgeless.studies.provenance import Provenance
from ridgeless.studies.storage import Record, with_tuples

if TYPE_CHECKING:
    from ridgeless.studies.adaptive.result import AdaptiveStudy

_TABLES = (*FORECAST_COLUMNS, "returns")


@dataclass(frozen=True, eq=False)
class Arrays:
    """The groups of the file. `rows` gives each of the user's dates its row in `paths`."""

    paths: xr.Dataset
    rows: xr.DataArray
    weights: xr.DataArray
    provenance: Provenance


def encode(study: AdaptiveStudy) -> tuple[Arrays, Record]:
    """The study's arrays, and the rest of it as plain values."""
    paths = study.paths
    calendar = paths.returns.index
    assets = pd.Index(list(paths.returns.columns), tupleize_cols=False)
    variables = {name: (("time", "asset"), getattr(paths, name).to_numpy()) for name in _TABLES}
    variables["latest_parts"] = (("asset", "predictor"), study.latest_parts.to_numpy())
    weights = study.weights
    arrays = Arrays(
        paths=xr.Dataset(variables, {"time": calendar.rename("time"), "asset": assets}),
        rows=xr.DataArray(
            calendar.get_indexer(paths.labels.index), [pd.Index(paths.labels, name="time")]
        ),
        weights=xr.DataArray(weights.rename_axis(index="time", columns="model")),
        provenance=study.provenance,
    )
    record = {
        "settings": asdict(study.settings),
        "evidence": asdict(study.evidence),
        "suspects": study.suspects,
        "importance": study.importance.to_dict(),
        "curves": study.curves.to_dict("list"),
        "pairs": study.pairs.to_dict("list"),
    }
    return arrays, record


def decode(fields: Record, record: Record) -> Record:
    """The fields of the study that `encode` was given."""
    settings = AdaptiveSettings(**with_tuples(record["settings"]))
    stored = fields["paths"]
    calendar = stored.indexes["time"].rename(None)
    assets = stored.indexes["asset"].rename(None)
    tables = {name: pd.DataFrame(stored[name].to_numpy(), calendar, assets) for name in _TABLES}
    rows = fields["rows"]
    labels = pd.Series(rows.indexes["time"].rename(None), calendar[rows.to_numpy()])
    names = pd.Index(settings.predictors, name="predictor")
    explanation = Explanation(
        importance=pd.Series(record["importance"], name="importance").rename_axis("predictor"),
        curves=pd.DataFrame(record["curves"]),
        pairs=pd.DataFrame(record["pairs"]),
        latest_parts=pd.DataFrame(stored["latest_parts"].to_numpy(), assets, names),
    )
    return {
        "paths": Paths(**tables, labels=labels),
        "settings": settings,
        "weights": fields["weights"].to_pandas().rename_axis(index="period", columns="kind"),
        "evidence": Evidence(**record["evidence"] | {"echo": Echo(**record["evidence"]["echo"])}),
        "suspects": tuple(record["suspects"]),
        "provenance": fields["provenance"],
        "_loaded_explanation": explanation,
    }
