"""Complexity in the cross section: a ridge stochastic discount factor, or pooled forecasts."""

from ridgeless.studies.cross_section.result import CrossSection
from ridgeless.studies.cross_section.run import cross_section

__all__ = ["CrossSection", "cross_section"]
