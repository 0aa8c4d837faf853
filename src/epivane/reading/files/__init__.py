"""Stage 1: files, workbooks and frames become tables with a header."""
