"""Files and objects to a CountTable: formats, the layout of a sheet, and joins."""
