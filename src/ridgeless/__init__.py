"""High-complexity return prediction: ridge regression on random features, out of sample."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ridgeless.errors import InputError, RidgelessError, RidgelessWarning

if TYPE_CHECKING:
    from ridgeless import datasets, theory
    from ridgeless.data.own_past import own_past
    from ridgeless.estimators.convolution import RandomConvolutionFeatures
    from ridgeless.estimators.deep import DeepEnsembleClassifier, DeepEnsembleRegressor
    from ridgeless.estimators.fourier import RandomFourierFeatures
    from ridgeless.estimators.ridge import RandomFeatureRidge
    from ridgeless.evaluation.trading import TradingRule
    from ridgeless.loading import load
    from ridgeless.studies.audit import audit
    from ridgeless.studies.comparisons import evaluate
    from ridgeless.studies.cross_section import CrossSection, cross_section
    from ridgeless.studies.evaluation import Evaluation
    from ridgeless.studies.everywhere import everywhere
    from ridgeless.studies.forecasting import Forecast, forecast
    from ridgeless.studies.pooling import PanelEvaluation
    from ridgeless.studies.presets import preset
    from ridgeless.studies.replication import replicate
    from ridgeless.studies.result import Study
    from ridgeless.studies.settings import paper_sizes
    from ridgeless.studies.timing import backtest

__version__ = "0.1.0"
__all__ = [
    "CrossSection",
    "DeepEnsembleClassifier",
    "DeepEnsembleRegressor",
    "Evaluation",
    "Forecast",
    "InputError",
    "PanelEvaluation",
    "RandomConvolutionFeatures",
    "RandomFeatureRidge",
    "RandomFourierFeatures",
    "ReadOptions",
    "Reading",
    "RidgelessError",
    "RidgelessWarning",
    "Study",
    "TradingRule",
    "audit",
    "backtest",
    "cross_section",
    "datasets",
    "evaluate",
    "everywhere",
    "forecast",
    "load",
    "own_past",
    "paper_sizes",
    "preset",
    "read",
    "replicate",
    "theory",
]

# Loaded on first use, so that `ridgeless --help` does not wait for pandas and Numba.
_HOMES = {
    "CrossSection": "studies.cross_section",
    "DeepEnsembleClassifier": "estimators.deep",
    "DeepEnsembleRegressor": "estimators.deep",
    "Evaluation": "studies.evaluation",
    "Forecast": "studies.forecasting",
    "PanelEvaluation": "studies.pooling",
    "ReadOptions": "data.options",
    "Reading": "data.reading",
    "RandomConvolutionFeatures": "estimators.convolution",
    "RandomFeatureRidge": "estimators.ridge",
    "RandomFourierFeatures": "estimators.fourier",
    "Study": "studies.result",
    "TradingRule": "evaluation.trading",
    "audit": "studies.audit",
    "backtest": "studies.timing",
    "cross_section": "studies.cross_section",
    "evaluate": "studies.comparisons",
    "everywhere": "studies.everywhere",
    "forecast": "studies.forecasting",
    "load": "loading",
    "own_past": "data.own_past",
    "paper_sizes": "studies.settings",
    "preset": "studies.presets",
    "read": "data.reading",
    "replicate": "studies.replication",
}


def __getattr__(name: str) -> Any:
    if name in ("datasets", "theory"):
        return import_module(f"ridgeless.{name}")
    if name in _HOMES:
        return getattr(import_module(f"ridgeless.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'ridgeless' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
