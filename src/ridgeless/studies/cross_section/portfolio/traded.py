"""One model's scores, traded with and without regard to costs."""

from dataclasses import dataclass

import numpy as np

from ridgeless.studies.cross_section.portfolio.manager import Manager, Portfolio
from ridgeless.studies.cross_section.scores import Period


@dataclass(frozen=True, eq=False)
class Traded:
    """The portfolio that is held, and the one that takes no notice of costs. They may be one."""

    manager: Manager
    held: Portfolio
    blind: Portfolio

    @classmethod
    def by(cls, manager: Manager, is_cost_aware: bool) -> "Traded":
        """Follow the manager's scores through every period."""
        blind = manager.blind()
        return cls(manager, manager.aware() if is_cost_aware else blind, blind)

    @property
    def eligible(self) -> list[Period]:
        """The periods that have returns, each with the stocks that may be held."""
        return self.manager.eligible[: len(self.held.series["net"])]

    def series(self) -> dict[str, np.ndarray]:
        """The held portfolio's series, with the blind one's beside them."""
        series = dict(self.held.series)
        if self.held is not self.blind:
            series |= {f"blind_{key}": self.blind.series[key] for key in ("gross", "net", "traded")}
        return series
