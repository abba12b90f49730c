"""The walk forward of any scikit-learn regressor, and the standard rivals."""
