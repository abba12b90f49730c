"""Rolling ridge regression on nested blocks of columns. Arrays in, arrays out."""
