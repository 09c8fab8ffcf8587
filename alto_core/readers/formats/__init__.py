"""Readers for each file format, which give the tables that a file holds."""
