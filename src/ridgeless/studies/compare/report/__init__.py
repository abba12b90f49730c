"""The report of a comparison, and the league table that other reports can embed."""
