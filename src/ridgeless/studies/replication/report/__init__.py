"""The replication's report, figures and tables."""
