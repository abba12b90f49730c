"""Where work runs: threads, a GPU or a cluster, and how much memory there is for it."""
