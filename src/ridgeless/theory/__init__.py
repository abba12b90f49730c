"""Exact large-sample curves for when complexity is a virtue, a simulator, and a planner."""

from ridgeless.theory.formulas import infeasible, limits
from ridgeless.theory.planner import Plan, plan
from ridgeless.theory.simulation import simulate

__all__ = ["Plan", "infeasible", "limits", "plan", "simulate"]
