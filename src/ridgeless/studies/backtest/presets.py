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


def preset_options(name: object) -> dict[str, Any]:
    """The options that a preset sets."""
    if not isinstance(name, str) or name not in PRESETS:
        raise OptionError(f"There is no preset {name!r}. The presets: {', '.join(PRESETS)}.")
    return dict(PRESETS[name])
