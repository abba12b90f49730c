"""The report on a cross-sectional study."""

from ridgeless.report.cross_section.charts import plot_cross_section
from ridgeless.report.cross_section.page import cross_section_page, write_report

__all__ = ["cross_section_page", "plot_cross_section", "write_report"]
