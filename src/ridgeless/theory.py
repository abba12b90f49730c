"""Exact large-sample curves for when complexity is a virtue, a simulator, and a planner."""

from ridgeless.studies.theory.formulas import infeasible, limits
from ridgeless.studies.theory.planner import plan
from ridgeless.studies.theory.result import Figures, Plan
from ridgeless.studies.theory.run import figures
from ridgeless.studies.theory.simulation import simulate

__all__ = ["Figures", "Plan", "figures", "infeasible", "limits", "plan", "simulate"]
