"""Metadata columns: their names, types, dates and levels."""
