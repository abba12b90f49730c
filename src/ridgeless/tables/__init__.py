"""The one reader of tables: it opens a file and finds its header, dates and numbers.

A file's first bytes tell its format, so its extension does not matter. The notes of a run state
each choice that the reader made.

Rules
-----
Formats
    Text may be separated by commas, semicolons, tabs, bars or spaces. Workbooks are xlsx, xlsb, xls
    or ods. Parquet, Feather, Stata's dta, SAS's sas7bdat and xpt, and R's rds and RData are read
    too, also inside zip, gzip, bzip2 or xz. SPSS, HDF5, SQLite, MATLAB, JSON and pickle files are
    not. Stata's value labels are not applied.
Layout
    The header may stand under titles, within the first 100 rows. Two rows of headings are joined,
    as in `Close SPY`. Empty rows, totals and remarks are skipped. An unreadable cell in a column
    that is used stops the reading, unless it lies outside `start` and `end`.
Names
    They match without regard to case or punctuation. A name that two files share is written
    `spy:Close`, and one that a file repeats is written `High#3`, after its column's number.
Sheets
    The first sheet with the target is read. Another is joined to it by date if it has a column that
    the options name, or if the first has only the target.
Dates
    Most ways of writing a date are understood, such as `202012`, `2020Q4`, `31.12.2020` and `Dec
    2020`, and so are spreadsheets' counts of days. If the order of day and month is in doubt, the
    reading stops and asks for `day_first`.
Times
    A time stamp keeps the day that is written, unless it is a local midnight saved in UTC. In a
    market that trades every day, a UTC stamp from 11:00 on that falls on a quarter of an hour
    counts as the next day. Save plain dates if that is not what you mean.
Numbers
    Forms such as `4.766,18`, `$4,766.18`, `4.71%`, `(0.5)` and `2.95M` are understood. `TRUE` and
    `FALSE` are read as 1 and 0.
Gaps
    Empty cells, `NA`, `ND`, `.`, `-` and errors such as `#N/A` are missing. So are the codes -99,
    -99.99, -999 and -9999, unless the column's other values come near them.
"""
