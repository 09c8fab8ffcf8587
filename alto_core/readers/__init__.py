"""Read files and objects into a CountTable: open the format, find the counts, join the rest."""
