"""What a backtest of one asset may claim. The verdict's words and `has_evidence` both follow it."""

import math
from enum import Enum, auto
from typing import TYPE_CHECKING

from ridgeless.studies.settings import FEWEST_FORECASTS

if TYPE_CHECKING:
    from ridgeless.studies.result import Study

SIGNIFICANT_T = 1.96
# Half the chance that SIGNIFICANT_T allows, because it is the second of two looks.
SECOND_LOOK_T = 2.24


class Claim(Enum):
    """The kinds of verdict."""

    UNTRUSTED = auto()
    NO_VERDICT = auto()
    NO_EVIDENCE = auto()
    LONGER_WINDOW = auto()
    EVIDENCE = auto()

    @property
    def is_evidence(self) -> bool:
        return self in (Claim.LONGER_WINDOW, Claim.EVIDENCE)


def decide(study: "Study", longer: "Study | None" = None) -> Claim:
    """The verdict on one asset, given any second look with a longer window."""
    if study.suspects:
        return Claim.UNTRUSTED
    t = float(study.headline["alpha_t_hac"])
    if len(study.returns) < FEWEST_FORECASTS or not math.isfinite(t):
        return Claim.NO_VERDICT
    if t >= SIGNIFICANT_T:
        return Claim.EVIDENCE
    if longer is not None and float(longer.headline["alpha_t_hac"]) >= SECOND_LOOK_T:
        return Claim.LONGER_WINDOW
    return Claim.NO_EVIDENCE
