"""The large-sample limits, their simulation, and the planner."""
