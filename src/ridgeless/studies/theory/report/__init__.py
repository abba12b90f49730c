"""The reports of the theory's figures and of a plan."""
