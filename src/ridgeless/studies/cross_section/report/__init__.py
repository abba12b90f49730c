"""The report on a cross-sectional study."""

from ridgeless.studies.cross_section.report.charts import plot_cross_section
from ridgeless.studies.cross_section.report.page import cross_section_page, write_report

__all__ = ["cross_section_page", "plot_cross_section", "write_report"]
