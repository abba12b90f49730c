"""The replication's report, figures and tables."""

from ridgeless.studies.replication.report.page import replication_page, write_replication

__all__ = ["replication_page", "write_replication"]
