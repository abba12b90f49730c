"""The options that name other models, and what a result remembers of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ridgeless.engine.walk.names import AnyModel, Rivals, model_name, named_rivals
from ridgeless.errors import OptionError
from ridgeless.options import Options, option

OWN_METHODS = ("sdf", "pooled")
_OWN_ROWS = ("headline", "linear", "market")


@dataclass(frozen=True, kw_only=True)
class OtherModels(Options):
    """Regressors that are walked forward on the ranked characteristics."""

    title = "other models"

    model: object = option(
        None,
        AnyModel(*OWN_METHODS),
        "forecast each stock's return with this standard model, in place of ours",
        details="Python may pass any scikit-learn regressor or pipeline.",
    )
    rivals: Sequence[object] | Mapping[str, object] = option(
        (),
        Rivals(),
        "standard models, or all of them, to trade beside the headline",
        details="Python may pass regressors too, or a mapping from names to them.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        taken = [name for name in named_rivals(self.rivals) if name in _OWN_ROWS]
        if taken:
            raise OptionError(f"The result already has a row {taken[0]!r}. Rename that rival.")


@dataclass(frozen=True)
class Entrants:
    """The names of what a study judged besides its own models.

    Attributes
    ----------
    scores, model : str
        What stands in the headline's place, if anything does.
    rivals : tuple of str
    in_memory : tuple of str
        The options that Python passed as objects.
    doubt : str
        Why the scores cannot be trusted, if they cannot.
    """

    scores: str = ""
    model: str = ""
    rivals: tuple[str, ...] = ()
    in_memory: tuple[str, ...] = ()
    doubt: str = ""

    @classmethod
    def of(cls, others: OtherModels) -> "Entrants":
        """The names of these models."""
        rivals = named_rivals(others.rivals)
        is_object = {
            "model": not isinstance(others.model, str | None),
            "rivals": any(name != rival for name, rival in rivals.items()),
        }
        return cls(
            model="" if others.model is None else model_name(others.model),
            rivals=tuple(rivals),
            in_memory=tuple(name for name in is_object if is_object[name]),
        )

    @property
    def is_outside(self) -> bool:
        """Whether the headline is not one of our models."""
        return bool(self.scores or self.model)

    def options(self) -> OtherModels:
        """The options that give these models again, as far as names can."""
        values = {"model": self.model or None, "rivals": self.rivals}
        return OtherModels(**{n: v for n, v in values.items() if n not in self.in_memory})  # type: ignore[arg-type]
