"""Metadata and taxonomy, joined to the counts by ID."""
