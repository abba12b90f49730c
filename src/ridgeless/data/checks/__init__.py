"""The checks that every study makes of its target and its predictors."""
