"""The CountTable, its preparation and its metadata types. Nothing here knows a file format."""
