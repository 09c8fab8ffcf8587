"""Each kind of file, opened as the tables that it holds."""
