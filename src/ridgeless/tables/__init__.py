"""The one reader of tables: it opens a file and finds its header, dates and numbers."""
