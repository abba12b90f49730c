"""Exact large-sample curves for when complexity is a virtue, a simulator, and a planner."""

from ridgeless.studies.theory.formulas import infeasible, limits
from ridgeless.studies.theory.planner import Plan, plan
from ridgeless.studies.theory.simulation import simulate

__all__ = ["Plan", "infeasible", "limits", "plan", "simulate"]
