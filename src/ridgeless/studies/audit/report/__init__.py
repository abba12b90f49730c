"""The report of an audit, or of several audits of the same data side by side."""

from ridgeless.studies.audit.report.page import audit_page, write_audit_report

__all__ = ["audit_page", "write_audit_report"]
