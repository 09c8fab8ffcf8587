"""The `alto` command."""
