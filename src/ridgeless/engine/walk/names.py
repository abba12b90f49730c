"""The names of the standard rivals. Options check them, so this imports no heavy library."""

from collections.abc import Mapping, Sequence
from typing import Any

from ridgeless.errors import OptionError
from ridgeless.options.kinds import Kind, Several

# Each rival, and its other spellings.
RIVALS = {
    "historical_mean": ("mean", "historical_average", "historical"),
    "ols": ("least_squares", "ordinary_least_squares", "linear_regression"),
    "ridge": ("ridge_regression",),
    "elastic_net": ("elasticnet", "enet"),
    "lasso": (),
    "pcr": ("principal_components", "pca", "pc"),
    "pls": ("partial_least_squares",),
    "combination": ("mean_combination", "forecast_combination", "mean_of_forecasts", "univariate"),
    "random_forest": ("forest", "rf"),
    "boosted_trees": ("gradient_boosting", "boosting", "boosted", "gbrt", "gbm", "gbt"),
}
_BY_SPELLING = {each: name for name, others in RIVALS.items() for each in (name, *others)}


def rival_name(spelling: str) -> str | None:
    """The rival that a word names, if any."""
    return _BY_SPELLING.get(spelling.strip().lower().replace("-", "_").replace(" ", "_"))


def model_name(model: object) -> str:
    """What tables call a model: its name as given, or the class that makes its forecasts."""
    if isinstance(model, str):
        return model
    steps = getattr(model, "steps", None)
    return model_name(steps[-1][1]) if steps else type(model).__name__


class AnyModel(Kind):
    """One of a study's own models, a rival's name or, in Python, a scikit-learn regressor."""

    metavar = "NAME"

    def __init__(self, *own: str) -> None:
        self.own = own

    def check(self, name: str, value: object) -> object:
        if isinstance(value, str):
            if value in self.own or rival_name(value):
                return value
        elif isinstance(value, type):
            raise OptionError(f"{name} must be an instance: write {value.__name__}().")
        elif all(hasattr(value, method) for method in ("fit", "predict")):
            return _regressor(name, value)
        raise OptionError(
            f"{name} must be one of {self._names()} or, in Python, a scikit-learn regressor; "
            f"got {value!r}."
        )

    def parse(self, word: str) -> str:
        if word not in self.own and not rival_name(word):
            raise ValueError(f"one of {self._names()}")
        return word

    def to_words(self, value: Any) -> list[str]:
        return [model_name(value)]

    def _names(self) -> str:
        return ", ".join([*self.own, *RIVALS])


class Rivals(Several):
    """Rivals' names, or "all". Python may add regressors, or map names of its own to either."""

    def __init__(self, *own: str) -> None:
        super().__init__(AnyModel(*own, "all"), may_be_empty=True)
        self._one = AnyModel(*own)

    def check(self, name: str, value: object) -> object:
        if isinstance(value, Mapping):
            return {str(key): self._one.check(f"{name}[{key!r}]", value[key]) for key in value}
        # A pipeline or a forest can be indexed, and would pass for a list.
        return super().check(name, [value] if hasattr(value, "fit") else value)


def named_rivals(rivals: Mapping[str, object] | Sequence[object]) -> dict[str, object]:
    """The checked value of `Rivals`, by the name that each has in tables."""
    if isinstance(rivals, Mapping):
        return dict(rivals)
    named: dict[str, object] = {}
    for rival in rivals:
        if isinstance(rival, str):
            named |= {name: name for name in (RIVALS if rival == "all" else [rival])}
            continue
        name = model_name(rival)
        number = 1
        while name in named:
            number += 1
            name = f"{model_name(rival)}_{number}"
        named[name] = rival
    return named


def _regressor(name: str, model: object) -> object:
    from sklearn.base import is_classifier

    if hasattr(model, "__sklearn_tags__") and is_classifier(model):
        raise OptionError(f"{name} must be a regressor, and {model_name(model)} is a classifier.")
    return model
