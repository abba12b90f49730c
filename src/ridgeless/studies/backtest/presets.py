"""Named sets of a backtest's options."""

from typing import Any

from ridgeless.errors import OptionError

PRESETS: dict[str, dict[str, Any]] = {
    "everywhere": {
        "sizes": (2, 4, 12, 24, 60, 120, 400, 1200, 4000, 12_000),
        # Low and high alternate, so that a few draws or features are not all of one kind.
        "gamma": (2.0, 0.1, 8.0, 0.5, 16.0, 1.0, 4.0),
        "scale_predictors": "rms",
        "scale_features": False,
        "volatility_floor": 0.25,
    }
}


def preset(name: str, **changes: Any) -> dict[str, Any]:
    """A named set of keywords, for `ridgeless.backtest`, `evaluate` or `forecast`.

    Parameters
    ----------
    name : {"everywhere"}
        After Kelly, Malamud and Zhou, "The Virtue of Complexity Everywhere": predictors divided
        by their root mean square and clipped, seven gammas, and features that are not rescaled.
    **changes
        Keywords to add or replace.

    Examples
    --------
    >>> preset("everywhere", draws=10)["scale_features"]
    False
    """
    if not isinstance(name, str) or name not in PRESETS:
        raise OptionError(f"There is no preset {name!r}. The presets: {', '.join(PRESETS)}.")
    return PRESETS[name] | changes
