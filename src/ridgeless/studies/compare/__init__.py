"""Any results on their common dates: which is best, once the search is paid for."""
