"""Figures, tables and HTML pages, made from results alone."""
