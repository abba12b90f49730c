"""Random features of a panel of stocks, a period at a time, and the fits made from them."""
