"""Find which rows and columns of a sheet are counts, and which are names, metadata or totals."""
